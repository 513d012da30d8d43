/* GLib's GTest. The agent gives the verdict of a test that returns. Most failures end the process
 * instead, and their messages are in the output. */
#include "adapter/handover.h"
#include "adapter/messages.h"
#include "base/text.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

extern const struct adapter plain_adapter;

static bool recognise(const struct candidate *file, struct program *program)
{
    bool is_shared = file->is_program && candidate_imports(file, "g_test_run");
    if (!is_shared && !(file->is_program && candidate_defines(file, "g_test_run") &&
                        candidate_holds_text(file, "--GTestSub", "process")))
        return false;
    handover_require_agent(program, is_shared ? NULL : "it links GLib statically");
    return true;
}

/* An assertion prints "[DOMAIN:]ERROR:FILE:LINE:FUNCTION: TEXT" on a line of its own. */
static const char *assertion_in(const char *line)
{
    const char *rest = text_after(line, "ERROR:");
    const char *domain_end = line + strcspn(line, ": ");
    return rest ? rest : text_after(domain_end, ":ERROR:");
}

/* A fatal warning is the reason of a "Bail out!", or from GLib 2.76 on of a last "not ok". */
static const char *fatal_warning_in(const char *line)
{
    const char *reason = text_after(line, "Bail out! ");
    if (!reason && text_starts_with(line, "not ok /"))
        reason = text_after_mark(line, " - ");
    return reason && strstr(reason, "FATAL-") ? reason : NULL;
}

static void read_line(struct completion *completion, const char *line)
{
    const char *reason = assertion_in(line) ? assertion_in(line) : fatal_warning_in(line);
    if (reason)
        messages_add_line(completion, reason);
}

static void read_run(const struct job *job, const struct evidence *evidence,
                     struct completion *completions)
{
    const struct process_end *end = evidence->end;
    handover_read_run(job, evidence, completions);
    if (!end)
        return;
    messages_read_output(job, evidence, completions, read_line);
    bool has_aborted =
        end->kind == END_SIGNALED && (end->value == SIGABRT || end->value == SIGTRAP);
    for (struct completion *each = completions; each < completions + job->tests.count; each++) {
        if (each->ended && each->status == STATUS_FAILED && each->message.length == 0)
            buffer_add_text(&each->message, "it called g_test_fail");
        if (each->ended || each->message.length == 0 || !has_aborted)
            continue;
        each->status = STATUS_FAILED;
        each->expects_end = true;
        each->expected_end = *end;
    }
}

/* GLib runs its paths in the order given, but a path also selects all tests below it. */
static bool native_command(const struct job *job, struct string_list *arguments)
{
    const struct test_list *all = &job->program->listed.tests;
    if (job->settings->arguments.count > 0)
        return false;
    request_add_program(arguments, job);
    for (size_t i = 0; i < job->tests.count * job->rounds; i++) {
        const struct test *test = job->tests.items[i % job->tests.count];
        const char *path = strchr(test->key, '/');
        AUTO_FREE char *below = xformat("%s/", path);
        for (size_t j = 0; j < all->count; j++)
            if (text_starts_with(strchr(all->items[j]->key, '/'), below))
                return false;
        string_list_add(arguments, "-p");
        string_list_add(arguments, path);
    }
    return true;
}

const struct adapter glib_adapter = {
    .name = "glib",
    .whole = &plain_adapter,
    .agent = {.stops_at = GLIB_FORK_POINT, .substitute = &plain_adapter},
    .ordering = HANDOVER_ORDERING,
    .build = {.prints_tap = true,
              .own_flags = "@(--tap|-k|--keep-going|--verbose|-q|--quiet|--g-fatal-warnings|"
                           "-[mprsx]=*|--seed=*|--run-prefix=*|--skip-prefix=*)",
              .flags_with_values = "@(-[mprsx]|--seed|--run-prefix|--skip-prefix)"},
    .recognise = recognise,
    .request = handover_request,
    .read_listing = handover_read_listing,
    .read_run = read_run,
    .native_command = native_command,
};
