/* Check. It forks and judges each test itself, and the agent passes its verdicts on. */
#include "adapter/handover.h"
#include "adapter/records.h"
#include "base/path.h"
#include "base/text.h"
#include "base/text_file.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum {
    LARGEST_SOURCE = 64 << 20
};

extern const struct adapter plain_adapter;

static bool recognise(const struct candidate *file, struct program *program)
{
    if (!file->is_program || !(candidate_imports(file, "srunner_run") ||
                               candidate_holds_text(file, "Bad fork status ", "in SRunner")))
        return false;
    handover_require_agent(program, NULL);
    return true;
}

static void make_request(const struct job *job, struct request *request)
{
    handover_request(job, request);
    if (request->is_for_debugger)
        string_list_add(&request->environment, "CK_FORK=no");
}

/* Check enforces a case's own limit on the test alone, so harness only has to outlast it. */
static bool read_listing(const struct job *job, const struct evidence *evidence,
                         struct error *error)
{
    const struct test_list *tests = &job->program->listed.tests;
    if (!handover_read_listing(job, evidence, error))
        return false;
    for (size_t i = 0; i < tests->count; i++)
        if (tests->items[i]->timeout_us > 0)
            tests->items[i]->timeout_us += job->settings->timeout_us;
    return true;
}

/* The compiler ran in the test's folder, in the program's, or in one above that. */
static bool read_source(const struct job *job, const char *file, struct buffer *text)
{
    AUTO_FREE char *path =
        path_join(job->settings->directory ? job->settings->directory : ".", file);
    AUTO_FREE char *folder = path_folder(job->program->found.path);
    while (!text_file_read(path, LARGEST_SOURCE, text, NULL)) {
        if (!*folder)
            return false;
        free(path);
        path = path_join(folder, file);
        *strrchr(folder, '/') = '\0';
    }
    return true;
}

static bool is_in_name(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_';
}

static bool has_word(const char *start, const char *end, const char *word)
{
    for (const char *at = start; (at = memmem(at, (size_t)(end - at), word, strlen(word))); at++)
        if (!is_in_name(at[-1]) && !is_in_name(at[strlen(word)]))
            return true;
    return false;
}

enum intent {
    UNKNOWN,
    MEANT,
    NOT_MEANT
};

static bool is_in_directive(const char *source, const char *at)
{
    while (at > source && (at[-1] != '\n' || (at > source + 1 && at[-2] == '\\')))
        at--;
    return at[strspn(at, " \t")] == '#';
}

static enum intent intent_in(const char *source, const char *function)
{
    enum intent intent = strstr(source, "check_waitpid_and_exit") ? MEANT : NOT_MEANT;
    for (const char *call = source;
         intent != MEANT && (call = text_after_mark(call, "_exit_test"));)
        if (is_in_directive(source, call))
            intent = UNKNOWN;
        else if (has_word(call, strchrnul(call, ';'), function))
            intent = MEANT;
    return intent;
}

/* To Check, every test is one that may exit with status 0. Only the source tells which were added
 * for that purpose. */
static enum intent intent_to_exit(const struct job *job, const struct test *test)
{
    const char *name = strrchr(test->key, '/') + 1, *place = test->location ? test->location : "";
    AUTO_FREE char *function = xstrndup(name, strcspn(name, "["));
    AUTO_FREE char *file =
        xstrndup(place, strrchr(place, ':') ? (size_t)(strrchr(place, ':') - place) : 0);
    AUTO_BUFFER source = {0};
    if (!*function || !read_source(job, file, &source) || !strstr(buffer_text(&source), function))
        return UNKNOWN;
    return intent_in(source.data, function);
}

static void judge_early_exit(const struct job *job, const struct test *test,
                             struct completion *completion)
{
    enum intent intent = intent_to_exit(job, test);
    if (intent == UNKNOWN) {
        AUTO_FREE char *text =
            xformat("%s exited with status 0 before its end, which Check counts as a pass; "
                    "harness cannot tell from its source if it was meant to",
                    test->name);
        program_add_caveat(job->program, text);
    } else if (intent == NOT_MEANT) {
        completion->status = STATUS_CRASHED;
        buffer_add_text(&completion->message,
                        "exited with status 0 before the test finished; if it is meant to, add it "
                        "with tcase_add_exit_test");
    }
}

static void read_run(const struct job *job, const struct evidence *evidence,
                     struct completion *completions)
{
    const struct buffer *records = &evidence->records;
    size_t offset = 0;
    handover_read_run(job, evidence, completions);
    if (!evidence->end)
        return;
    for (const struct wire_record *record;
         (record = wire_next_record(records->data, records->length, &offset));)
        if (record->kind == RECORD_CHECK_EARLY_EXIT && record->position < job->tests.count)
            judge_early_exit(job, job->tests.items[record->position],
                             &completions[record->position]);
    /* Where Check does not fork, such a test takes the process with it. */
    for (size_t i = 0; i < job->tests.count && process_end_is_clean(evidence->end); i++) {
        if (completions[i].begun && !completions[i].ended &&
            intent_to_exit(job, job->tests.items[i]) == MEANT) {
            completions[i].expects_end = true;
            completions[i].expected_end = *evidence->end;
        }
    }
}

static const char *const own_symbols[] = {
    "current_test_name", "error_jmp_buffer", "send_file*", "_fstat", "alarm_received",
    "group_pid",         "ck_mutex_lock",    "clockid.*",  NULL};

const struct adapter check_adapter = {
    .name = "check",
    .whole = &plain_adapter,
    .agent = {.stops_at = CHECK_FORK_POINT, .substitute = &plain_adapter},
    .ordering = HANDOVER_ORDERING,
    .build = {.prints_tap = true},
    .own_symbols = own_symbols,
    .recognise = recognise,
    .request = make_request,
    .read_listing = read_listing,
    .read_run = read_run,
};
