/* `harness run` and `harness list`, which is a run that stops after the listings. */
#include "base/clock.h"
#include "base/hash.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/debugging.h"
#include "cli/portion.h"
#include "cli/reports.h"
#include "cli/state_folder.h"
#include "cli/workspace.h"
#include "plan/schedule.h"
#include "report/console.h"
#include "report/journal.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    MOST_REPEATS = 1000000,
    MOST_RETRIES = 1000,
    RETRIES_NOT_GIVEN = MOST_RETRIES + 1,
    LARGEST_SEED = 99999 /* As in GoogleTest. */
};

struct run {
    struct reporter reporter;
    bool list_only;
    const char *isolate, *shuffle;
    unsigned repeat, retries, fail_fast;
    bool verbose;
    struct debugging debugging;
    struct workspace workspace;
    struct portion portion;
    struct reports reports;

    struct run_summary summary;
    struct console console;
    struct results results;
    struct journal journal;
};

#define AT(field) .offset = offsetof(struct run, field)

static const struct option run_options[] = {
    {"isolate", "HOW", "fork (default), exec: a process per test, none: one per suite", OPTION_TEXT,
     AT(isolate)},
    {"shuffle", "SEED", "run in a random order", OPTION_TEXT, AT(shuffle), .implied = ""},
    {"repeat", "N", "run each test N times", OPTION_COUNT, AT(repeat), 1, MOST_REPEATS},
    {"retries", "N", "retry a failed test up to N times; a later pass is flaky", OPTION_COUNT,
     AT(retries), 0, MOST_RETRIES},
    {"fail-flaky", NULL, "fail if a test passed only on a retry", OPTION_FLAG,
     AT(summary.fail_flaky)},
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

static void report(struct reporter *reporter, const struct event *event)
{
    struct run *run = (struct run *)reporter;
    journal_follow(&run->journal, event);
    if (!run->list_only)
        reports_follow(&run->reports, event);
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
    if (run->retries != RETRIES_NOT_GIVEN) {
        settings->retries = run->retries;
        settings->given |= SETTING_RETRIES;
    }
    run->summary.isolate = settings->isolate;
    run->summary.shuffled = run->shuffle != NULL;
    uint64_t entropy = (uint64_t)clock_now_us() ^ (uint64_t)getpid() << 32;
    run->summary.seed = (uint32_t)random_below(&entropy, LARGEST_SEED) + 1;
    if (run->shuffle && *run->shuffle &&
        !parse_count(run->shuffle, 1, UINT32_MAX, &run->summary.seed))
        return error_set(error, "--shuffle takes a whole number from 1, not '%s'", run->shuffle);
    return true;
}

static void start_journal(struct run *run)
{
    struct error error;
    int fd = state_create_journal(run->workspace.root, &error);
    if (fd >= 0)
        journal_start(&run->journal, fd, &run->summary, &run->portion.programs);
    else
        string_list_add_owned(&run->workspace.notices,
                              xformat("this run has no journal: %s", error.message));
}

static void start(struct run *run, const struct runner *runner)
{
    time_t now = time(NULL);
    struct tm parts;
    strftime(run->summary.started, sizeof run->summary.started, "%FT%TZ", gmtime_r(&now, &parts));
    run->summary.jobs = runner_slots(runner);
    if (!run->list_only)
        start_journal(run);
    report(&run->reporter, &(struct event){EVENT_RUN_STARTED, .run = &run->summary,
                                           .count = run->portion.programs.count});
    for (size_t i = 0; i < run->workspace.notices.count; i++) {
        if (run->list_only)
            command_warn("%s", run->workspace.notices.items[i]);
        notify(run, run->workspace.notices.items[i]);
    }
    if (run->summary.shard.total > 0) {
        AUTO_FREE char *text =
            xformat("this was shard %u/%u", run->summary.shard.index, run->summary.shard.total);
        notify(run, text);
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
                                       .hooks = run->portion.hooks,
                                       .reporter = &run->reporter,
                                       .list_only = run->list_only,
                                       .shuffled = run->summary.shuffled,
                                       .seed = run->summary.seed,
                                       .repeat = LARGER(run->repeat, 1),
                                       .fail_fast = run->fail_fast};
    struct schedule *schedule = schedule_new(&options, &run->portion.programs);
    runner_run(runner, schedule_source(schedule));
    if (schedule_keep_only_clean_ups(schedule))
        runner_run_despite_interrupt(runner, schedule_source(schedule));
    schedule_wind_up(schedule);
    runner_run(runner, schedule_source(schedule));
    return schedule_finish(schedule);
}

/* Whether each --test names a test. Only a run that has listed every program can tell. */
static bool check_exact_names(const struct run *run)
{
    const struct string_list *exact = &run->workspace.selection.exact;
    const struct program_list *programs = &run->workspace.programs;
    bool all_found = true;
    for (size_t i = 0; i < exact->count; i++) {
        bool found = false;
        for (size_t j = 0; !found && j < programs->count; j++)
            for (size_t k = 0; !found && k < programs->items[j]->tests.count; k++)
                found = test_is_called(programs->items[j]->tests.items[k], exact->items[i]);
        if (!found)
            command_warn("no test is called '%s'; `harness list` prints the ids", exact->items[i]);
        all_found &= found;
    }
    return all_found;
}

/* Says what, if anything, keeps the run from being an answer to what was asked. */
static bool is_trustworthy(const struct run *run, const struct schedule_outcome *outcome)
{
    bool trustworthy = !outcome->listing_failed && !outcome->too_many_tests;
    bool listed_all = run->portion.programs.count == run->workspace.programs.count;
    if (outcome->too_many_tests)
        command_warn("there are more tests than the limit of 2,000,000 in a run");
    if (!trustworthy || outcome->stopped_early || !listed_all)
        return trustworthy;
    if (!check_exact_names(run))
        return false;
    if (outcome->selected == 0)
        command_warn("no test matched; `harness list` prints the ids");
    return outcome->selected > 0;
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

static void explain_ending(struct run *run, const struct schedule_outcome *outcome,
                           int signal_number)
{
    const struct tally *tally = &run->console.tally;
    if (signal_number || outcome->stopped_early) {
        AUTO_BUFFER text = {0};
        buffer_add_text(&text, "stopped early by ");
        if (signal_number)
            text_add_signal(&text, signal_number);
        else
            buffer_add_text(&text, outcome->too_many_tests ? "the limit on tests" : "--fail-fast");
        notify(run, text.data);
    } else if (run->summary.only_failed && tally_tests(tally) + tally->errors == 0) {
        notify(run, "--failed found nothing to run again");
    }
    if (run->summary.fail_flaky && tally->tests[STATUS_FLAKY] > 0)
        notify(run, FAIL_FLAKY_NOTICE);
    if (run->journal.error) {
        AUTO_FREE char *text =
            xformat("the journal is cut short: %s", strerror(run->journal.error));
        notify(run, text);
    }
}

static int write_reports(struct run *run, int status)
{
    if (!run->list_only)
        return reports_finish(&run->reports, &run->results, status);
    bool written = reports_write(&run->reports, &run->results);
    return written || status > EXIT_NO_ANSWER ? status : EXIT_NO_ANSWER;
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
    bool trustworthy = is_trustworthy(run, &outcome);
    run->summary.duration_us = clock_now_us() - runner_start_us(runner);
    run->summary.finished = trustworthy && !outcome.stopped_early;
    explain_ending(run, &outcome, signal_number);
    report(&run->reporter, &(struct event){EVENT_RUN_FINISHED, .run = &run->summary});
    int status = tally_is_red(&run->console.tally, run->summary.fail_flaky) ? EXIT_RED : EXIT_GREEN;
    if (signal_number || !trustworthy)
        status = signal_number ? EXIT_SIGNAL_BASE + signal_number : EXIT_NO_ANSWER;
    status = write_reports(run, status);
    runner_free(runner); /* Until here, a second signal cannot cost the reports. */
    if (!run->list_only)
        console_summarise(&run->console, run->summary.duration_us);
    else if (reports_console_stream(&run->reports) == stdout && !print_list(run))
        status = LARGER(status, EXIT_NO_ANSWER);
    return status;
}

static int run_line(struct run *run, const struct command_line *line)
{
    struct error error;
    if (!read_run_options(run, &error) ||
        !(run->list_only ? reports_check(&run->reports, &error)
                         : reports_open(&run->reports, &error)) ||
        !debugging_apply(&run->debugging, &run->workspace,
                         fileno(reports_console_stream(&run->reports)), &error) ||
        !workspace_open(&run->workspace, line, &error))
        return command_fail(&error);
    if (run->debugging.debug)
        return debug_selected_test(&run->workspace);
    if (!portion_open(&run->portion, &run->workspace, &run->summary, run->list_only, &error))
        return command_fail(&error);
    run->reporter.report = report;
    run->results.is_list = run->list_only;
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
    run->retries = RETRIES_NOT_GIVEN;
    if (command_line_parse(line, argc, argv, &status))
        status = run_line(run, line);
    journal_close(&run->journal);
    reports_close(&run->reports);
    portion_release(&run->portion);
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
        {NULL, portion_options, &run.portion},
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
        {NULL, portion_options, &run.portion},
        {"Listing", process_options, &run.workspace},
        {NULL, json_report_options, &run.reports},
        {"Finding suites", suite_options, &run.workspace},
        {0},
    };
    return parse_and_run(&run, &(struct command_line){.usage = list_usage, .groups = groups}, argc,
                         argv);
}
