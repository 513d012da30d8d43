#include "cli/debugging.h"

#include "base/path.h"
#include "base/text.h"
#include "cli/command.h"
#include "plan/schedule.h"

#include <stdlib.h>
#include <string.h>
#include <wordexp.h>

#define AT(field) .offset = offsetof(struct debugging, field)

const struct option debugging_options[] = {
    {"wrapper", "COMMAND", "run each test under a tool, such as valgrind", OPTION_TEXT,
     AT(wrapper)},
    {"debug", NULL, "open the one selected test in gdb, or pdb", OPTION_FLAG, AT(debug)},
    {"no-capture", NULL, "show the tests' output as it comes", OPTION_FLAG, AT(no_capture)},
    {"memory-limit", "SIZE", "fail a test that holds more, such as 2G", OPTION_BYTES,
     AT(memory_limit_bytes)},
    {0},
};

static bool split_wrapper(struct debugging *debugging, struct error *error)
{
    wordexp_t words;
    if (wordexp(debugging->wrapper, &words, WRDE_NOCMD) != 0)
        return error_set(error,
                         "--wrapper takes a command and its arguments, with closed quotes "
                         "and no shell operators, not '%s'",
                         debugging->wrapper);
    AUTO_FREE char *tool = words.we_wordc > 0 ? path_search(words.we_wordv[0]) : NULL;
    if (tool) /* Tests may run in another folder. */
        string_list_add_owned(&debugging->wrapper_words, path_absolute(tool));
    else
        error_set(error, "--wrapper: cannot find the program '%s'",
                  words.we_wordc > 0 ? words.we_wordv[0] : "");
    for (size_t i = 1; i < words.we_wordc; i++)
        string_list_add(&debugging->wrapper_words, words.we_wordv[i]);
    wordfree(&words);
    return tool != NULL;
}

bool debugging_apply(struct debugging *debugging, struct workspace *workspace, int console_fd,
                     struct error *error)
{
    struct runner_options *options = &workspace->runner_options;
    options->backtraces = true;
    options->memory_limit_bytes = debugging->memory_limit_bytes;
    options->wrapper = &debugging->wrapper_words;
    if (debugging->no_capture) {
        options->live_output_fd = console_fd;
        workspace->jobs = LARGER(workspace->jobs, 1); /* Unless asked for, tests do not mingle. */
    }
    if (!debugging->wrapper)
        return true;
    struct settings *settings = &workspace->rules.command_line;
    if (settings->isolate == ISOLATE_FORK) { /* A tool must start the process that it watches. */
        settings->isolate = ISOLATE_EXEC;
        settings->given |= SETTING_ISOLATE;
    }
    return split_wrapper(debugging, error);
}

void debugging_add_options(const struct debugging *debugging, struct buffer *out)
{
    if (debugging->wrapper) {
        text_add_shell_word(out, "--wrapper");
        text_add_shell_word(out, debugging->wrapper);
    }
    if (debugging->memory_limit_bytes > 0)
        buffer_format(out, " --memory-limit %gM",
                      (double)debugging->memory_limit_bytes / (1 << 20));
}

void debugging_release(struct debugging *debugging)
{
    string_list_release(&debugging->wrapper_words);
}

struct selected {
    struct reporter reporter;
    struct test_list tests;
};

static void collect(struct reporter *reporter, const struct event *event)
{
    struct selected *selected = (struct selected *)reporter;
    for (size_t i = 0; event->kind == EVENT_SUITE_LISTED && i < event->tests->count; i++)
        ARRAY_PUSH(&selected->tests, event->tests->items[i]);
    if (event->kind == EVENT_SUITE_ERROR)
        command_warn("%s: %s", event->error->suite, event->error->message);
}

static int debug_test(struct runner *runner, struct test *test)
{
    struct error error;
    struct job *job = job_new(JOB_TESTS, test->suite->program);
    job->settings = test->settings;
    ARRAY_PUSH(&job->tests, test);
    command_warn("debugging %s", test->id);
    int status = EXIT_RED;
    if (!runner_debug(runner, job, &error))
        status = command_fail(&error);
    else if (job->attempts[0].status == STATUS_PASSED)
        status = EXIT_GREEN;
    job_free(job);
    return status;
}

int debug_selected_test(struct workspace *workspace)
{
    struct error error;
    struct selected selected = {.reporter = {collect}};
    struct runner *runner = workspace_new_runner(workspace, &error);
    if (!runner)
        return command_fail(&error);
    struct schedule *schedule =
        schedule_new(&(struct schedule_options){.selection = &workspace->selection,
                                                .rules = &workspace->rules,
                                                .reporter = &selected.reporter,
                                                .list_only = true},
                     &workspace->programs);
    runner_run(runner, schedule_source(schedule));
    schedule_finish(schedule);
    int status = EXIT_NO_ANSWER;
    if (runner_signal(runner))
        status = EXIT_SIGNAL_BASE + runner_signal(runner);
    else if (selected.tests.count == 1)
        status = debug_test(runner, selected.tests.items[0]);
    else
        command_warn("--debug needs exactly one test, and %zu are selected; choose one with --test",
                     selected.tests.count);
    runner_free(runner);
    free(selected.tests.items);
    return status;
}
