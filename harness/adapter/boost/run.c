/* The verdicts come from the report, which is written last. The log on standard output has the
 * messages, and in a shared process it tells how far the run got. */
#include "adapter/boost/boost.h"

#include "adapter/messages.h"
#include "adapter/records.h"
#include "agent/boost/protocol.h"
#include "base/file.h"
#include "base/text.h"
#include "base/xml.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

struct tested {
    struct completion *completion;
    const struct test *test;
    char *path, *first_line;
    char *reported_key, *reported_path; /* As they come out of the report. */
    unsigned errors;
    bool was_aborted, has_timed_out, is_reported;
    struct completion of_suites; /* The errors of the fixtures around it. */
};

struct reading {
    struct tested *tests;
    size_t count, begun;
    struct map by_path, by_first_line, by_reported_path;
    struct buffer path; /* Of the unit that is open. */

    /* In the log. */
    struct tested *running;
    struct completion *explained; /* The last line was an error of this one. */
    struct completion outside;    /* Errors of suites, and of tests that are not the job's. */

    /* In the report. */
    size_t depth;
    bool has_failed_case, has_failed_suite;
};

static void enter(struct reading *reading, const char *name, size_t length)
{
    buffer_format(&reading->path, "%s%.*s", reading->path.length > 0 ? "/" : "", (int)length, name);
}

static void leave(struct reading *reading)
{
    const char *text = buffer_text(&reading->path), *slash = strrchr(text, '/');
    if (*text)
        buffer_set_length(&reading->path, slash ? (size_t)(slash - text) : 0);
}

static void begin(struct reading *reading, struct tested *tested, int64_t offset)
{
    if (tested->completion->begun)
        return;
    tested->completion->begun = true;
    tested->completion->sequence = reading->begun++;
    tested->completion->output_offset = offset;
}

static void skip(struct tested *tested, const char *reason)
{
    tested->completion->ended = true;
    tested->completion->status = STATUS_SKIPPED;
    if (tested->completion->message.length == 0)
        buffer_add_text(&tested->completion->message, reason);
}

static bool is_within(const char *suite, const char *path)
{
    const char *rest = text_after(path, suite);
    return rest && (!*suite || !*rest || *rest == '/');
}

/* The log. */

/* It catches a signal, and describes it in one of these ways. */
static int signal_in(const char *text)
{
    static const struct {
        const char *glob;
        int number;
    } descriptions[] = {{"memory access violation*", SIGSEGV},
                        {"signal: SIGSEGV*", SIGSEGV},
                        {"signal: SIGABRT*", SIGABRT},
                        {"signal: integer *", SIGFPE},
                        {"signal: floating point *", SIGFPE},
                        {"signal: SIGFPE*", SIGFPE},
                        {"signal: illegal *", SIGILL},
                        {"signal: SIGILL*", SIGILL},
                        {"signal: SIGBUS*", SIGBUS}};
    for (size_t i = 0; i < ARRAY_SIZE(descriptions); i++)
        if (text_matches_glob(text, descriptions[i].glob))
            return descriptions[i].number;
    return 0;
}

/* Adds "FILE:LINE: TEXT" for a line that starts with "FILE(LINE)". */
static void add_message(struct completion *completion, const char *line, const char *place_end,
                        const char *text)
{
    const char *number = memrchr(line, '(', (size_t)(place_end - line));
    bool has_place = number && !text_starts_with(line, "unknown location");
    AUTO_FREE char *message = has_place ? xformat("%.*s:%ld: %s", (int)(number - line), line,
                                                  strtol(number + 1, NULL, 10), text)
                                        : xstrdup(text);
    messages_add_line(completion, message);
}

static bool read_error(struct reading *reading, const char *line)
{
    const char *fatal = strstr(line, "): fatal error: in \"");
    const char *mark = fatal ? fatal : strstr(line, "): error: in \"");
    const char *path = mark ? strchr(mark, '"') + 1 : NULL,
               *end = path ? strstr(path, "\": ") : NULL;
    if (!end)
        return false;
    AUTO_FREE char *name = xstrndup(path, (size_t)(end - path));
    struct tested *tested = map_get(&reading->by_path, name);
    const char *text = end + strlen("\": ");
    reading->explained = tested ? tested->completion : &reading->outside;
    add_message(reading->explained, line, mark, text);
    for (size_t i = 0; !tested && reading->count > 1 && i < reading->count; i++)
        if (is_within(name, reading->tests[i].path))
            add_message(&reading->tests[i].of_suites, line, mark, text);
    if (!tested)
        return true;
    tested->errors++;
    tested->was_aborted |= fatal != NULL;
    tested->has_timed_out |= fatal && text_starts_with(text, "signal: SIGALRM");
    if (fatal && signal_in(text))
        tested->completion->signal = signal_in(text);
    return true;
}

static void read_detail(struct reading *reading, const char *line)
{
    const char *checkpoint = strstr(line, "): last checkpoint");
    if (checkpoint)
        add_message(reading->explained, line, checkpoint, checkpoint + strlen("): "));
    else if (*line == ' ' || text_starts_with(line, "Failure occurred in ") ||
             text_starts_with(line, "Mismatch at ") || text_starts_with(line, "Collections size "))
        messages_add_line(reading->explained, line);
    else
        reading->explained = NULL;
}

static enum status status_of_failure(const struct tested *tested)
{
    return tested->has_timed_out        ? STATUS_TIMEOUT
           : tested->completion->signal ? STATUS_CRASHED
                                        : STATUS_FAILED;
}

static void end_from_log(struct tested *tested, const char *line)
{
    struct completion *completion = tested->completion;
    const char *time = text_after_mark(line, "\"; testing time: ");
    completion->ended = true;
    if (time)
        completion->duration_us = strtol(time, NULL, 10) * (text_ends_with(time, "ms") ? 1000 : 1);
    if (tested->was_aborted || tested->errors > tested->test->allowed_failures)
        completion->status = status_of_failure(tested);
    else if (tested->errors > 0)
        completion->status = STATUS_XFAILED;
}

static void read_skip(struct reading *reading, const char *quoted, int64_t offset)
{
    static const char mark[] = "\" is skipped because ";
    const char *end = strstr(quoted, mark);
    if (!end || strcmp(end + strlen(mark), "disabled") == 0)
        return;
    AUTO_FREE char *path = xstrndup(quoted, (size_t)(end - quoted));
    for (struct tested *each = reading->tests; each < reading->tests + reading->count; each++) {
        if (each->completion->begun || !is_within(path, each->path))
            continue;
        begin(reading, each, offset);
        skip(each, end + strlen(mark));
    }
}

/* Returns the quoted text that follows "LEAD case" or "LEAD suite", or NULL. */
static const char *unit_after(const char *line, const char *lead)
{
    const char *rest = text_after_mark(line, lead);
    const char *name = rest ? text_after(rest, " case \"") : NULL;
    return name || !rest ? name : text_after(rest, " suite \"");
}

static void read_progress(struct reading *reading, const char *line, int64_t offset)
{
    const char *name;
    if ((name = unit_after(line, "Entering test"))) {
        enter(reading, name, strlen(name) - text_ends_with(name, "\""));
        if ((reading->running = map_get(&reading->by_first_line, buffer_text(&reading->path))))
            begin(reading, reading->running, offset);
    } else if (unit_after(line, "Leaving test")) {
        if (reading->running)
            end_from_log(reading->running, line);
        reading->running = NULL;
        leave(reading);
    } else if ((name = unit_after(line, "Test"))) {
        read_skip(reading, name, offset);
    }
}

static void read_log_line(void *context, const char *line, int64_t offset)
{
    struct reading *reading = context;
    if (read_error(reading, line))
        return;
    if (reading->explained)
        read_detail(reading, line);
    if (reading->count > 1)
        read_progress(reading, line, offset);
}

/* The report. It calls a test passed that never ran, so the suites and the log have a say. */

static void read_case(struct tested *tested, const char *result, bool has_failures)
{
    struct completion *completion = tested->completion;
    completion->ended = tested->is_reported = true;
    tested->has_timed_out |= strcmp(result, "timed-out") == 0;
    if (strcmp(result, "skipped") == 0)
        skip(tested, "its precondition does not hold");
    else if (strcmp(result, "passed") == 0)
        completion->status = has_failures ? STATUS_XFAILED : STATUS_PASSED;
    else
        completion->status = status_of_failure(tested);
}

static bool depends_on(const struct tested *tested, const char *path)
{
    AUTO_FREE char *key = xstrdup(tested->reported_key + strlen(tested->reported_path));
    for (char *rest = key, *needed; (needed = strsep(&rest, ":"));)
        if (*needed && is_within(needed, path))
            return true;
    return false;
}

/* What a unit that did not pass means for other tests. */
static void read_consequences(struct reading *reading, bool is_case, bool is_skipped)
{
    const char *path = buffer_text(&reading->path);
    for (struct tested *each = reading->tests; each < reading->tests + reading->count; each++) {
        if (!is_case && is_skipped && is_within(path, each->reported_path)) {
            skip(each, "the precondition of its suite does not hold");
        } else if (is_case && depends_on(each, path) && each->completion->begun) {
            AUTO_FREE char *reason = xformat("it depends on %s, which did not pass", path);
            if (reading->count == 1)
                buffer_release(&each->completion->message);
            skip(each, reason);
        } else {
            continue;
        }
        each->is_reported = true;
    }
}

static void open_element(void *context, const struct xml_element *element)
{
    struct reading *reading = context;
    AUTO_FREE char *name = xml_attribute(element, "name");
    AUTO_FREE char *result = xml_attribute(element, "result");
    bool is_case = strcmp(element->name, "TestCase") == 0;
    if (!name || !result)
        return;
    if (reading->depth++ > 0)
        enter(reading, name, strlen(name));
    struct tested *tested =
        is_case ? map_get(&reading->by_reported_path, buffer_text(&reading->path)) : NULL;
    if (tested && tested->completion->begun && !tested->is_reported)
        read_case(tested, result, !xml_attribute_is(element, "assertions_failed", "0"));
    if (strcmp(result, "passed") == 0)
        return;
    bool is_skipped = strcmp(result, "skipped") == 0;
    *(is_case ? &reading->has_failed_case : &reading->has_failed_suite) |= !is_skipped;
    read_consequences(reading, is_case, is_skipped);
}

static void close_element(void *context, const char *name)
{
    (void)name;
    leave(context);
}

/* A suite that failed although none of its tests did has a fixture that failed. */
static void blame_fixtures(struct reading *reading)
{
    struct completion *last = NULL;
    for (size_t i = 0; i < reading->count; i++)
        if (reading->tests[i].completion->begun &&
            (!last || reading->tests[i].completion->sequence > last->sequence))
            last = reading->tests[i].completion;
    if (!last) {
        begin(reading, &reading->tests[0], 0);
        last = reading->tests[0].completion;
    }
    last->ended = true;
    last->status = STATUS_FAILED;
    messages_add_line(last, "a global fixture or a fixture of its suite failed");
    messages_add_line(last, buffer_text(&reading->outside.message));
}

/* In a shared process, the log tells which suite it was. Returns whether it told of any. */
static bool blame_suites(struct reading *reading)
{
    bool has_blamed = false;
    for (struct tested *each = reading->tests; each < reading->tests + reading->count; each++) {
        if (each->of_suites.message.length == 0)
            continue;
        begin(reading, each, 0);
        has_blamed = each->completion->ended = true;
        if (!status_is_failure(each->completion->status))
            each->completion->status = STATUS_FAILED;
        messages_add_line(each->completion, "a fixture of its suite failed");
        messages_add_line(each->completion, each->of_suites.message.data);
    }
    return has_blamed;
}

/* The log and the exit status then give the verdict. */
static void do_without_report(struct tested *tested, const struct evidence *evidence)
{
    if (records_find(evidence, RECORD_BOOST_TEST_ENDED))
        end_from_log(tested, "");
    else if (records_find(evidence, RECORD_BOOST_UNIT_SKIPPED))
        skip(tested, "a precondition or a test that it depends on did not pass");
}

static void read_report(struct reading *reading, const struct evidence *evidence)
{
    static const struct xml_visitor visitor = {.open = open_element, .close = close_element};
    buffer_release(&reading->path);
    /* If a global fixture fails, a message follows the report. */
    bool is_whole = xml_read(evidence->report_path, &visitor, reading, NULL);
    bool has_failures = blame_suites(reading) || reading->has_failed_case;
    if (reading->depth > 0 && !has_failures && (reading->has_failed_suite || !is_whole))
        blame_fixtures(reading);
    if (reading->count == 1 && reading->depth == 0)
        do_without_report(reading->tests, evidence);
    for (size_t i = 0; reading->depth == 0 && i < reading->count; i++)
        has_failures |= reading->tests[i].completion->status != STATUS_PASSED;
    for (size_t i = 0; i < reading->count; i++)
        reading->tests[i].completion->explains_exit = has_failures;
}

static void add_tested(struct reading *reading, const struct test *test,
                       struct completion *completion)
{
    struct tested *tested = &reading->tests[reading->count++];
    char *reported = xml_as_attribute(test->key);
    *tested = (struct tested){completion,
                              test,
                              xstrndup(test->key, strcspn(test->key, ":")),
                              xstrndup(test->key, strcspn(test->key, ":\n")),
                              reported,
                              xstrndup(reported, strcspn(reported, ":"))};
    map_put(&reading->by_path, tested->path, tested);
    map_put(&reading->by_reported_path, tested->reported_path, tested);
    if (!map_get(&reading->by_first_line, tested->first_line) || !strchr(tested->path, '\n'))
        map_put(&reading->by_first_line, tested->first_line, tested);
}

void boost_read_run(const struct job *job, const struct evidence *evidence,
                    struct completion *completions)
{
    struct reading reading = {xcalloc(job->tests.count, sizeof(struct tested))};
    for (size_t i = 0; i < job->tests.count; i++)
        add_tested(&reading, job->tests.items[i], &completions[i]);
    if (reading.count == 1)
        begin(&reading, &reading.tests[0], 0);
    file_each_line(evidence->output_fd, read_log_line, &reading);
    if (evidence->end)
        read_report(&reading, evidence);
    for (size_t i = 0; i < reading.count; i++) {
        if (completions[i].status == STATUS_PASSED && completions[i].ended)
            buffer_release(&completions[i].message); /* The test printed that itself. */
        completion_release(&reading.tests[i].of_suites);
        free(reading.tests[i].path);
        free(reading.tests[i].first_line);
        free(reading.tests[i].reported_key);
        free(reading.tests[i].reported_path);
    }
    completion_release(&reading.outside);
    buffer_release(&reading.path);
    map_release(&reading.by_path);
    map_release(&reading.by_first_line);
    map_release(&reading.by_reported_path);
    free(reading.tests);
}
