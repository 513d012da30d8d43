#include "driver/log_driver.h"

#include "base/ci_log.h"
#include "base/command.h"
#include "base/path.h"
#include "base/text.h"
#include "discover/automake/driven.h"
#include "driver/commands.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* From the least to the most serious. */
enum verdict {
    SKIP,
    XFAIL,
    PASS,
    XPASS,
    FAIL,
    ERROR,
    VERDICT_COUNT
};

static const struct {
    const char *word, *colour;
} looks[] = {[SKIP] = {"SKIP", "1;34"},   [XFAIL] = {"XFAIL", "1;32"}, [PASS] = {"PASS", "0;32"},
             [XPASS] = {"XPASS", "0;31"}, [FAIL] = {"FAIL", "0;31"},   [ERROR] = {"ERROR", "0;35"}};

struct line {
    enum verdict verdict;
    char *detail; /* On one line, and empty for a program that is one test. */
};

struct collection {
    struct reporter reporter;
    const struct log_driver_options *driver;
    bool fails_flaky;
    ARRAY_OF(struct line);
    size_t counts[VERDICT_COUNT];
};

static void add_line(struct collection *collection, enum verdict verdict, const char *detail)
{
    struct buffer text = {0};
    text_add_one_line(&text, detail);
    ARRAY_PUSH(collection, (struct line){verdict, buffer_detach(&text)});
    collection->counts[verdict]++;
}

static enum verdict verdict_of(const struct collection *collection, enum status status,
                               bool is_hard_error)
{
    if (status == STATUS_SKIPPED || status == STATUS_NOT_RUN)
        return SKIP;
    if (status == STATUS_XFAILED)
        return XFAIL;
    if (!status_is_failure(status) && !(status == STATUS_FLAKY && collection->fails_flaky))
        return PASS;
    if (is_hard_error && collection->driver->has_hard_errors)
        return ERROR;
    return collection->driver->expects_failure ? XFAIL : FAIL;
}

/* A TAP program has a line for each point, and one of its own if they do not tell its verdict. */
static void add_result(struct collection *collection, const struct result *result, const char *name)
{
    const struct attempt *attempt = result_main_attempt(result);
    struct point_list points = attempt ? attempt->points : (struct point_list){0};
    enum verdict verdict =
        verdict_of(collection, result->status, attempt && attempt->is_hard_error);
    bool is_told = false;
    for (size_t i = 0; result->status != STATUS_XFAILED && i < points.count; i++) {
        add_line(collection, verdict_of(collection, points.items[i].status, false),
                 points.items[i].name);
        enum verdict of_point = collection->items[collection->count - 1].verdict;
        is_told |= of_point == verdict || verdict == PASS;
    }
    if (!is_told)
        add_line(collection, verdict, name);
}

static void follow(struct reporter *reporter, const struct event *event)
{
    struct collection *collection = (struct collection *)reporter;
    if (event->kind == EVENT_SUITE_ERROR)
        add_line(collection, ERROR, "(outside any test)");
    if (event->kind != EVENT_TEST_FINISHED)
        return;
    const struct program *program = event->test->suite->program;
    bool is_whole = strcmp(event->test->key, path_name(program->found.path)) == 0;
    add_result(collection, event->result, is_whole ? "" : event->result->name);
}

static enum verdict worst_of(const struct collection *collection)
{
    enum verdict worst = ERROR;
    while (worst > SKIP && collection->counts[worst] == 0)
        worst--;
    return worst;
}

/* A program in XFAIL_TESTS has to fail as a whole, not in each of its tests. */
static void conclude(struct collection *collection, int status)
{
    if (status > EXIT_RED && collection->counts[ERROR] == 0)
        add_line(collection, ERROR, "(harness could not run it; see its log)");
    if (!collection->driver->expects_failure || status != EXIT_GREEN ||
        collection->counts[PASS] == 0)
        return;
    for (size_t i = 0; i < collection->count; i++)
        if (collection->items[i].verdict == PASS)
            collection->items[i].verdict = XPASS;
    collection->counts[XPASS] = collection->counts[PASS];
    collection->counts[PASS] = 0;
}

static void write_results(const void *content, FILE *stream)
{
    const struct collection *collection = content;
    const size_t *counts = collection->counts;
    enum verdict worst = worst_of(collection);
    bool is_worth_reading = worst > PASS || counts[XFAIL] > 0 ||
                            (counts[SKIP] > 0 && collection->driver->collects_skipped_logs);
    for (const struct line *line = collection->items; line < collection->items + collection->count;
         line++)
        fprintf(stream, ":test-result: %s%s%s\n", looks[line->verdict].word,
                *line->detail ? " " : "", line->detail);
    fprintf(stream, ":global-test-result: %s\n:recheck: %s\n:copy-in-global-log: %s\n",
            looks[worst].word, worst > PASS ? "yes" : "no", is_worth_reading ? "yes" : "no");
}

static void print_results(const struct collection *collection)
{
    const struct log_driver_options *driver = collection->driver;
    for (size_t i = 0; i < collection->count; i++) {
        const struct line *line = &collection->items[i];
        AUTO_BUFFER text = {0};
        buffer_format(&text, driver->uses_colour ? "\033[%2$sm%1$s\033[m" : "%1$s",
                      looks[line->verdict].word, looks[line->verdict].colour);
        buffer_format(&text, ": %s%s%s", driver->test_name, *line->detail ? " " : "", line->detail);
        ci_log_disarm(&text, false);
        puts(text.data);
    }
}

/* Runs with both streams in the log. */
static int run_into_log(const struct options *options, int log)
{
    AUTO_CLOSE int output = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    AUTO_CLOSE int errors = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
    dup2(log, STDOUT_FILENO);
    dup2(log, STDERR_FILENO);
    int status = run_command(options);
    fflush(NULL);
    dup2(output, STDOUT_FILENO);
    dup2(errors, STDERR_FILENO);
    return status;
}

int log_driver_command(const struct log_driver_options *driver, const struct options *options)
{
    const struct string_list *command = &options->settings.arguments;
    struct collection *collection = &(struct collection){{follow}, driver, options->fail_flaky};
    struct error error;
    if (command->count == 0 || options->operands.count > 0) {
        error_set(&error, "as a LOG_DRIVER, harness takes the test's command after --");
        return command_fail(&error);
    }
    AUTO_CLOSE int log =
        open(driver->log_file, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0666);
    if (log < 0) {
        error_set_errno(&error, "cannot write %s", driver->log_file);
        return command_fail(&error);
    }
    /* A log compiler is the program, and runs whole. */
    AUTO_FREE char *found = path_search(command->items[0]);
    struct options run = *options;
    run.operands = (struct string_list){found ? &found : command->items, 1};
    run.settings.arguments = (struct string_list){command->items + 1, command->count - 1};
    run.verbose = true;
    AUTO_BUFFER redirections = {0};
    AUTO_BUFFER rerun = {0};
    AUTO_FREE char *selection = xformat("TESTS=%s", driver->test_name);
    driven_add_redirections(&redirections);
    buffer_add_text(&rerun, "make check");
    text_add_shell_word(&rerun, selection);
    run.driver.observer = &collection->reporter;
    run.driver.invocation = command->items[0];
    run.driver.redirections = buffer_text(&redirections);
    run.driver.rerun_command = rerun.data;
    int status = run_into_log(&run, log);
    conclude(collection, status);
    if (status < EXIT_SIGNAL_BASE) {
        print_results(collection);
        status = file_replace(driver->trs_file, write_results, collection, &error)
                     ? EXIT_GREEN
                     : command_fail(&error);
    }
    for (size_t i = 0; i < collection->count; i++)
        free(collection->items[i].detail);
    free(collection->items);
    return status;
}
