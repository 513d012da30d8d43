/* `harness run` and `harness list`, which is a run that stops after the listings. */
#include "base/clock.h"
#include "base/hash.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/debugging.h"
#include "cli/reports.h"
#include "cli/workspace.h"
#include "plan/schedule.h"
#include "report/console.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    MOST_REPEATS = 1000000,
    LARGEST_SEED = 99999 /* As in GoogleTest. */
};

struct run {
    struct reporter reporter;
    bool list_only;
    const char *isolate, *shuffle;
    unsigned repeat, fail_fast;
    bool verbose;
    struct debugging debugging;
    struct workspace workspace;
    struct reports reports;

    struct run_summary summary;
    struct console console;
    struct results results;
    bool *exact_found; /* For each --test. */
};

#define AT(field) .offset = offsetof(struct run, field)

static const struct option run_options[] = {
    {"isolate", "HOW", "fork (default), exec: a process per test, none: one per suite", OPTION_TEXT,
     AT(isolate)},
    {"shuffle", "SEED", "run in a random order", OPTION_TEXT, AT(shuffle), .implied = ""},
    {"repeat", "N", "run each test N times", OPTION_COUNT, AT(repeat), 1, MOST_REPEATS},
    {"fail-fast", "N", "stop at the first failure, or the Nth", OPTION_COUNT, AT(fail_fast), 1,
     MAX_TESTS, .implied = "1"},
    {0},
};

static const struct option console_options[] = {
    {"verbose", NULL, "print a line for each test", OPTION_FLAG, AT(verbose), .letter = 'v'},
    {0},
};

static const char run_usage[] =
    "Usage: harness [run] [OPTION...] [PATH...] [-- SUITE-ARG...]\n"
    "Finds the test suites under each PATH and runs every test in a process of its own.\n";

static const char list_usage[] = "Usage: harness list [OPTION...] [PATH...] [-- SUITE-ARG...]\n"
                                 "Prints the id of each test that a run would select.\n";

static void add_rerun_command(void *context, const struct test *test, struct buffer *out)
{
    const struct run *run = context;
    workspace_add_command(&run->workspace, NULL, out);
    debugging_add_options(&run->debugging, out);
    if (run->isolate)
        buffer_format(out, " --isolate %s", run->isolate);
    if (test->settings->isolate != ISOLATE_NONE) {
        text_add_shell_word(out, "--test");
        text_add_shell_word(out, test->id);
    } else if (run->summary.shuffled) { /* In a shared process, the tests before it matter. */
        buffer_format(out, " --shuffle=%u", run->summary.seed);
    }
    workspace_add_operands(&run->workspace, test->suite, out);
}

static void note_exact_matches(struct run *run, const struct test_list *tests)
{
    const struct string_list *exact = &run->workspace.selection.exact;
    for (size_t i = 0; i < exact->count; i++)
        for (size_t j = 0; !run->exact_found[i] && j < tests->count; j++)
            run->exact_found[i] = test_is_called(tests->items[j], exact->items[i]);
}

static void report(struct reporter *reporter, const struct event *event)
{
    struct run *run = (struct run *)reporter;
    if (run->list_only || reports_wanted(&run->reports))
        results_follow(&run->results, event);
    if (!run->list_only || event->kind == EVENT_SUITE_ERROR)
        console_follow(&run->console, event);
}

static void notify(struct run *run, const char *text)
{
    report(&run->reporter, &(struct event){EVENT_NOTICE, .text = text});
}

static bool read_run_options(struct run *run, struct error *error)
{
    struct settings *settings = &run->workspace.rules.command_line;
    if (run->isolate && !isolation_parse(run->isolate, &settings->isolate))
        return error_set(error, "--isolate takes fork, exec or none, not '%s'", run->isolate);
    settings->given |= run->isolate ? SETTING_ISOLATE : 0;
    run->summary.isolate = settings->isolate;
    run->summary.shuffled = run->shuffle != NULL;
    uint64_t entropy = (uint64_t)clock_now_us() ^ (uint64_t)getpid() << 32;
    run->summary.seed = (uint32_t)random_below(&entropy, LARGEST_SEED) + 1;
    if (run->shuffle && *run->shuffle &&
        !parse_count(run->shuffle, 1, UINT32_MAX, &run->summary.seed))
        return error_set(error, "--shuffle takes a whole number from 1, not '%s'", run->shuffle);
    return true;
}

static void start(struct run *run, const struct runner *runner)
{
    time_t now = time(NULL);
    struct tm parts;
    strftime(run->summary.started, sizeof run->summary.started, "%FT%TZ", gmtime_r(&now, &parts));
    run->summary.jobs = runner_slots(runner);
    report(&run->reporter, &(struct event){EVENT_RUN_STARTED, .run = &run->summary,
                                           .count = run->workspace.programs.count});
    for (size_t i = 0; i < run->workspace.notices.count; i++) {
        if (run->list_only)
            command_warn("%s", run->workspace.notices.items[i]);
        notify(run, run->workspace.notices.items[i]);
    }
    if (run->summary.shuffled) {
        AUTO_FREE char *text = xformat("the order was --shuffle=%u", run->summary.seed);
        notify(run, text);
    }
}

static struct schedule_outcome run_schedule(struct run *run, struct runner *runner)
{
    struct schedule_options options = {.selection = &run->workspace.selection,
                                       .rules = &run->workspace.rules,
                                       .reporter = &run->reporter,
                                       .list_only = run->list_only,
                                       .shuffled = run->summary.shuffled,
                                       .seed = run->summary.seed,
                                       .repeat = LARGER(run->repeat, 1),
                                       .fail_fast = run->fail_fast};
    struct schedule *schedule = schedule_new(&options, &run->workspace.programs);
    runner_run(runner, schedule_source(schedule));
    schedule_wind_up(schedule);
    runner_run(runner, schedule_source(schedule));
    return schedule_finish(schedule);
}

/* Says what, if anything, keeps the run from being an answer to what was asked. */
static bool is_trustworthy(struct run *run, const struct schedule_outcome *outcome)
{
    const struct workspace *workspace = &run->workspace;
    bool trustworthy = !outcome->listing_failed && !outcome->too_many_tests;
    if (outcome->too_many_tests)
        command_warn("there are more tests than the limit of 2,000,000 in a run");
    if (!trustworthy || outcome->stopped_early)
        return trustworthy;
    for (size_t i = 0; i < workspace->programs.count; i++)
        note_exact_matches(run, &workspace->programs.items[i]->tests);
    for (size_t i = 0; i < workspace->selection.exact.count; i++) {
        if (!run->exact_found[i])
            command_warn("no test is called '%s'; `harness list` prints the ids",
                         workspace->selection.exact.items[i]);
        trustworthy &= run->exact_found[i];
    }
    if (trustworthy && outcome->selected == 0)
        command_warn("no test matched; `harness list` prints the ids");
    return trustworthy && outcome->selected > 0;
}

static bool print_list(struct run *run)
{
    AUTO_BUFFER line = {0};
    for (size_t i = 0; i < run->results.tests.count; i++) {
        buffer_set_length(&line, 0);
        text_add_printable(&line, run->results.tests.items[i].id);
        puts(line.data);
    }
    return fflush(stdout) == 0;
}

static int run_workspace(struct run *run)
{
    struct error error;
    struct runner *runner = workspace_new_runner(&run->workspace, &error);
    if (!runner)
        return command_fail(&error);
    start(run, runner);
    struct schedule_outcome outcome = run_schedule(run, runner);
    int signal_number = runner_signal(runner);
    run->summary.duration_us = clock_now_us() - runner_start_us(runner);
    run->summary.finished =
        !outcome.stopped_early && !outcome.listing_failed && !outcome.too_many_tests;
    report(&run->reporter, &(struct event){EVENT_RUN_FINISHED, .run = &run->summary});
    bool trustworthy = is_trustworthy(run, &outcome);
    trustworthy &= reports_write(&run->reports, &run->results);
    runner_free(runner); /* Until here, a second signal cannot cost the reports. */
    if (signal_number || outcome.stopped_early) {
        AUTO_BUFFER text = {0};
        buffer_add_text(&text, "stopped early by ");
        if (signal_number)
            text_add_signal(&text, signal_number);
        else
            buffer_add_text(&text, outcome.too_many_tests ? "the limit on tests" : "--fail-fast");
        notify(run, text.data);
    }
    if (!run->list_only)
        console_summarise(&run->console, run->summary.duration_us);
    else if (reports_console_stream(&run->reports) == stdout)
        trustworthy &= print_list(run);
    if (signal_number)
        return EXIT_SIGNAL_BASE + signal_number;
    if (!trustworthy)
        return EXIT_NO_ANSWER;
    return tally_failed(&run->console.tally) > 0 ? EXIT_RED : EXIT_GREEN;
}

static int run_line(struct run *run, const struct command_line *line)
{
    struct error error;
    if (!read_run_options(run, &error) || !reports_check(&run->reports, &error) ||
        !debugging_apply(&run->debugging, &run->workspace,
                         fileno(reports_console_stream(&run->reports)), &error) ||
        !workspace_open(&run->workspace, line, &error))
        return command_fail(&error);
    if (run->debugging.debug)
        return debug_selected_test(&run->workspace);
    run->reporter.report = report;
    run->results.is_list = run->list_only;
    run->exact_found = xcalloc(run->workspace.selection.exact.count, sizeof *run->exact_found);
    console_open(&run->console, run->list_only ? stderr : reports_console_stream(&run->reports),
                 &(struct console_options){.verbose = run->verbose,
                                           .live_output = run->debugging.no_capture,
                                           .add_rerun_command = add_rerun_command,
                                           .context = run});
    return run_workspace(run);
}

static int parse_and_run(struct run *run, struct command_line *line, int argc, char **argv)
{
    int status;
    if (command_line_parse(line, argc, argv, &status))
        status = run_line(run, line);
    free(run->exact_found);
    debugging_release(&run->debugging);
    console_release(&run->console);
    results_release(&run->results);
    workspace_release(&run->workspace);
    command_line_release(line);
    return status;
}

int run_command(int argc, char **argv)
{
    struct run run = {0};
    const struct option_group groups[] = {
        {"Selecting", selection_options, &run.workspace},
        {"Running", process_options, &run.workspace},
        {NULL, run_options, &run},
        {"Reporting", report_options, &run.reports},
        {NULL, console_options, &run},
        {"Debugging", debugging_options, &run.debugging},
        {"Finding suites", suite_options, &run.workspace},
        {0},
    };
    return parse_and_run(&run, &(struct command_line){.usage = run_usage, .groups = groups}, argc,
                         argv);
}

int list_command(int argc, char **argv)
{
    struct run run = {.list_only = true};
    const struct option_group groups[] = {
        {"Selecting", selection_options, &run.workspace},
        {"Listing", process_options, &run.workspace},
        {NULL, json_report_options, &run.reports},
        {"Finding suites", suite_options, &run.workspace},
        {0},
    };
    return parse_and_run(&run, &(struct command_line){.usage = list_usage, .groups = groups}, argc,
                         argv);
}
