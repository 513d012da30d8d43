/* `harness run`, and `harness list`, which is a run that stops after the listings. */
#include "base/ci_log.h"
#include "base/command.h"
#include "base/limits.h"
#include "base/output.h"
#include "base/text.h"
#include "driver/commands.h"
#include "driver/debug.h"
#include "driver/left_out.h"
#include "driver/rerun.h"
#include "driver/scope.h"
#include "driver/split_families.h"
#include "driver/workspace.h"
#include "plan/schedule.h"
#include "report/console.h"
#include "report/report.h"
#include "report/reports.h"
#include "store/folder.h"
#include "store/journal.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

struct run {
    struct reporter reporter;
    bool list_only;
    const struct options *options;
    struct workspace workspace;
    struct scope scope;
    struct reports reports;

    struct run_summary summary;
    struct console console;
    struct results results;
    struct journal journal;
    struct left_out left_out;
    struct map unreached; /* By id, the programs with no listing and no error so far. */
};

static void add_rerun_command(void *context, const struct test *test, struct buffer *out)
{
    const struct run *run = context;
    if (run->options->driver.rerun_command)
        buffer_add_text(out, run->options->driver.rerun_command);
    else
        rerun_add_command(&run->workspace, &run->scope, test, out);
}

static void note_reached(struct run *run, const char *id)
{
    const struct program *program = map_get(&run->unreached, id);
    if (program)
        map_put(&run->unreached, program->id, NULL);
}

static void report(struct reporter *reporter, const struct event *event)
{
    struct run *run = (struct run *)reporter;
    journal_follow(&run->journal, event);
    if (!run->list_only)
        reports_follow(&run->reports, event);
    results_follow(&run->results, event);
    if (run->options->driver.observer)
        run->options->driver.observer->report(run->options->driver.observer, event);
    left_out_follow(&run->left_out, event);
    split_families_follow(&run->options->selection, event);
    if (run->scope.changes)
        changes_follow(run->scope.changes, event);
    run->summary.unchanged += event->kind == EVENT_SUITE_LISTED ? event->suite->unchanged : 0;
    if (event->kind == EVENT_SUITE_LISTED)
        note_reached(run, suite_summary_program(event->suite));
    else if (event->kind == EVENT_SUITE_ERROR)
        note_reached(run, event->error->suite);
    if (!run->list_only || event->kind == EVENT_SUITE_ERROR)
        console_follow(&run->console, event);
}

PRINTF_LIKE(2, 3) static void notify(struct run *run, const char *format, ...)
{
    FORMAT_ARGUMENTS(format);
    report(&run->reporter, &(struct event){EVENT_NOTICE, .text = formatted});
}

/* A listing has no summary, so it warns. */
static void notify_all(struct run *run, const struct string_list *notices)
{
    for (size_t i = 0; i < notices->count; i++) {
        if (run->list_only)
            command_warn("%s", notices->items[i]);
        notify(run, "%s", notices->items[i]);
    }
}

static bool is_recorded(const struct run *run)
{
    return !run->list_only && !run->options->driver.observer;
}

static void start_journal(struct run *run)
{
    struct error error;
    int fd = store_create_journal(run->workspace.root, &error);
    if (fd >= 0)
        journal_start(&run->journal, fd, &run->summary, &run->scope.programs);
    else
        string_list_format(&run->workspace.notices, "this run has no journal: %s", error.message);
}

static void start(struct run *run, const struct runner *runner)
{
    time_t now = time(NULL);
    struct tm parts;
    strftime(run->summary.started, sizeof run->summary.started, "%FT%TZ", gmtime_r(&now, &parts));
    run->summary.jobs = runner_slots(runner);
    run->left_out = (struct left_out){&run->workspace, &run->scope};
    for (size_t i = 0; i < run->scope.programs.count; i++)
        map_put(&run->unreached, run->scope.programs.items[i]->id, run->scope.programs.items[i]);
    if (is_recorded(run))
        start_journal(run);
    report(&run->reporter, &(struct event){EVENT_RUN_STARTED, .run = &run->summary,
                                           .count = run->scope.programs.count});
    notify_all(run, &run->workspace.notices);
    AUTO_FREE char *shard =
        xformat("this was shard %u/%u", run->summary.shard.index, run->summary.shard.total);
    if (run->summary.shard.total > 0)
        report(&run->reporter, &(struct event){EVENT_NOTICE, .text = shard, .is_restated = true});
    if (run->summary.shuffled)
        notify(run, "the order was --shuffle=%u", run->summary.seed);
}

static struct schedule_outcome run_schedule(struct run *run, struct runner *runner)
{
    struct schedule_options options = run->scope.schedule;
    options.reporter = &run->reporter;
    options.shuffled = run->summary.shuffled;
    options.seed = run->summary.seed;
    options.repeat = LARGER(run->options->repeat, 1);
    options.fail_fast = run->options->fail_fast;
    struct schedule *schedule = schedule_new(&options, &run->scope.programs);
    runner_run(runner, schedule_source(schedule));
    if (schedule_keep_only_clean_ups(schedule))
        runner_run_despite_interrupt(runner, schedule_source(schedule));
    schedule_wind_up(schedule);
    runner_run(runner, schedule_source(schedule));
    return schedule_finish(schedule);
}

/* Whether each of the names means a test. Only a run that has listed every program can tell. */
static bool check_names(const struct run *run, const struct string_list *names,
                        bool (*has_test)(const struct test_list *tests, const char *name))
{
    const struct program_list *programs = &run->workspace.programs;
    bool all_found = true;
    for (size_t i = 0; i < names->count; i++) {
        bool found = false;
        for (size_t j = 0; !found && j < programs->count; j++)
            found = has_test(&programs->items[j]->listed.tests, names->items[i]);
        if (!found)
            command_warn("no test is called '%s'; `harness list` prints the ids", names->items[i]);
        all_found &= found;
    }
    return all_found;
}

/* Says what, if anything, keeps the run from being an answer to what was asked. */
static bool is_trustworthy(const struct run *run, const struct schedule_outcome *outcome)
{
    bool trustworthy = !outcome->listing_failed && !outcome->too_many_tests;
    bool listed_all = run->scope.programs.count == run->workspace.programs.count;
    if (outcome->too_many_tests)
        command_warn(TOO_MANY_TESTS);
    if (!trustworthy || outcome->stopped_early || !listed_all)
        return trustworthy;
    const struct selection *selection = &run->options->selection;
    bool is_narrowed = selection->keywords || selection->marks; /* A listing may lack tests then. */
    if (!check_names(run, &selection->exact, any_test_is_called) ||
        (!is_narrowed && !check_names(run, &selection->nodes, any_test_is_in_node)))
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
        text_add_one_line(&line, run->results.tests.items[i].id);
        ci_log_disarm(&line, false);
        puts(line.data);
    }
    return fflush(stdout) == 0 && !ferror(stdout);
}

static void explain_unlisted(struct run *run)
{
    AUTO_BUFFER text = {0};
    for (size_t i = 0; i < run->scope.programs.count; i++)
        if (map_get(&run->unreached, run->scope.programs.items[i]->id))
            string_list_add(&run->results.unlisted, run->scope.programs.items[i]->id);
    if (run->results.unlisted.count == 0)
        return;
    report_add_unlisted(&text, &run->results);
    notify(run, "%s", text.data);
}

static void explain_only_failed(struct run *run)
{
    const struct tally *tally = &run->results.tally;
    AUTO_STRING_LIST notices = {0};
    left_out_explain(&run->left_out, &notices);
    notify_all(run, &notices);
    if (run->left_out.due.count + tally_tests(tally) + tally->errors == 0)
        notify(run, "--failed found nothing to run again");
}

static void finish_changes(struct run *run)
{
    AUTO_STRING_LIST notices = {0};
    size_t count = run->summary.unchanged;
    changes_finish(run->scope.changes, &notices);
    notify_all(run, &notices);
    if (count > 0)
        notify(run, "--changed left out %zu test%s, since nothing that %s has changed", count,
               text_plural(count), count == 1 ? "it uses" : "they use");
    else if (!run->options->watch.reason_for_all)
        notify(run, "--changed left out no test%s", run->options->verbose ? "" : "; -v says why");
    if (run->options->watch.after_run)
        run->options->watch.after_run(run->options->watch.context, run->scope.changes);
}

static void explain_ending(struct run *run, const struct schedule_outcome *outcome,
                           int signal_number)
{
    const struct tally *tally = &run->results.tally;
    if (signal_number || outcome->stopped_early) {
        AUTO_BUFFER text = {0};
        buffer_add_text(&text, "stopped early by ");
        if (signal_number)
            text_add_signal(&text, signal_number);
        else
            buffer_add_text(&text, outcome->too_many_tests ? "the limit on tests" : "--fail-fast");
        notify(run, "%s", text.data);
        explain_unlisted(run);
    } else if (run->summary.only_failed && !outcome->listing_failed) {
        explain_only_failed(run);
    }
    if (run->scope.changes)
        finish_changes(run);
    if (run->summary.fail_flaky && tally->tests[STATUS_FLAKY] > 0)
        report(&run->reporter,
               &(struct event){EVENT_NOTICE, .text = FAIL_FLAKY_NOTICE, .is_restated = true});
    if (run->journal.error) {
        AUTO_BUFFER cause = {0};
        limits_add_cause(&cause, run->journal.error);
        notify(run, "the journal is cut short: %s", cause.data);
    }
    AUTO_FREE char *limits = tally_failed(tally) > 0 ? limits_note() : NULL;
    if (limits && run->list_only)
        command_warn("%s", limits);
    if (limits)
        notify(run, "%s", limits);
}

static struct runner *new_runner(struct run *run, struct error *error)
{
    struct runner_options options = run->options->runner;
    options.backtraces = true;
    options.trace_reader = run->scope.changes ? changes_trace_reader(run->scope.changes) : NULL;
    if (run->options->no_capture) {
        options.live_output_fd = output_descriptor(reports_console_stream(&run->options->reports));
        options.slots = LARGER(options.slots, 1); /* One at a time, unless -j is given. */
    }
    return workspace_new_runner(&run->workspace, options, error);
}

static int run_workspace(struct run *run)
{
    struct error error;
    struct runner *runner = new_runner(run, &error);
    if (!runner)
        return command_fail(&error);
    start(run, runner);
    struct schedule_outcome outcome = run_schedule(run, runner);
    int signal_number = runner_signal(runner);
    bool trustworthy = is_trustworthy(run, &outcome);
    run->summary.duration_us = clock_now_us() - runner_start_us(runner);
    run->summary.finished = trustworthy && !outcome.stopped_early;
    explain_ending(run, &outcome, signal_number);
    int status = tally_is_red(&run->results.tally, run->summary.fail_flaky) ? EXIT_RED : EXIT_GREEN;
    if (signal_number || !trustworthy)
        status = signal_number ? EXIT_SIGNAL_BASE + signal_number : EXIT_NO_ANSWER;
    if (is_recorded(run) && !run->journal.is_open && status != EXIT_GREEN &&
        !store_note_unrecorded_failure(run->workspace.root))
        notify(run, "--failed will not know of this run's failures, since they could be recorded "
                    "neither in .harness nor in $XDG_STATE_HOME");
    report(&run->reporter, &(struct event){EVENT_RUN_FINISHED, .run = &run->summary});
    if (run->list_only) {
        results_sort(&run->results);
        status = reports_write_disarmed(run->options->reports.json, SPELL_IN_JSON,
                                        json_report_write, &(struct report){&run->results}, status);
    } else {
        status = reports_finish(&run->reports, &run->results, status);
    }
    runner_free(runner); /* Only now, so that a second signal cannot cut the reports short. */
    if (!run->list_only)
        console_summarise(&run->console, &run->results.tally, run->summary.duration_us);
    else if (reports_console_stream(&run->options->reports) == stdout && !print_list(run))
        status = LARGER(status, EXIT_NO_ANSWER);
    return status;
}

static int open_and_run(struct run *run)
{
    const struct options *options = run->options;
    struct error error;
    if (!(run->list_only ? reports_check(&options->reports, &error)
                         : reports_open(&run->reports, &error)) ||
        !workspace_open(&run->workspace, &options->selection, &error))
        return command_fail(&error);
    if (options->debug && options->only_changed)
        command_warn("--debug ignores --changed");
    if (options->debug && reports_wanted(&(struct reports){&options->reports}))
        command_warn("--debug writes no reports");
    if (options->debug)
        return debug_selected_test(&run->workspace);
    if (!scope_open(&run->scope, &run->workspace, &run->summary, run->list_only, &error))
        return command_fail(&error);
    run->results.is_list = run->list_only;
    run->results.only_counts = !run->list_only && !reports_wanted(&run->reports);
    console_open(&run->console, run->list_only ? stderr : reports_console_stream(&options->reports),
                 &(struct console_options){.verbose = options->verbose,
                                           .live_output = options->no_capture,
                                           .add_rerun_command = add_rerun_command,
                                           .context = run});
    return run_workspace(run);
}

static int run_or_list(const struct options *options, bool list_only)
{
    struct run run = {.reporter = {report},
                      .list_only = list_only,
                      .options = options,
                      .workspace = {options, &run.list_only},
                      .reports = {&options->reports},
                      .summary = {.isolate = options->settings.isolate,
                                  .shuffled = options->shuffle.seed != 0,
                                  .seed = options->shuffle.seed,
                                  .fail_flaky = options->fail_flaky,
                                  .has_suite_arguments = options->settings.arguments.count > 0 ||
                                                         options->selection.keywords ||
                                                         options->selection.marks}};
    int status = open_and_run(&run);
    journal_close(&run.journal);
    reports_close(&run.reports);
    left_out_release(&run.left_out);
    map_release(&run.unreached);
    scope_release(&run.scope);
    console_release(&run.console);
    results_release(&run.results);
    workspace_release(&run.workspace);
    return status;
}

int run_command(const struct options *options)
{
    return run_or_list(options, false);
}

int list_command(const struct options *options)
{
    return run_or_list(options, true);
}
