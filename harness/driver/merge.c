/* `harness merge`: joins results, proves that they are one whole run, and reports them. */
#include "base/command.h"
#include "base/text.h"
#include "driver/commands.h"
#include "driver/merge_proof.h"
#include "report/console.h"
#include "report/reports.h"
#include "store/results_reader.h"

#include <string.h>

enum {
    SHOWN_PROBLEMS = 20
};

struct merge {
    bool fail_flaky;
    struct reports reports;
    struct results results;
    struct console console;
    struct string_list files; /* The file that each run came from. */
    struct string_list problems;
    const char *path;   /* The file being read. */
    unsigned first_run; /* The index of its first run in results.runs. */
    json_t *findings;   /* An array of the documents of that kind. */
};

static void take_run(void *context, const struct run_summary *run)
{
    struct merge *merge = context;
    ARRAY_PUSH(&merge->results.runs, *run);
    string_list_add(&merge->files, merge->path);
    merge->fail_flaky |= run->fail_flaky;
}

static void take_test(void *context, const struct result *result)
{
    struct merge *merge = context;
    struct result moved = *result;
    moved.run += merge->first_run;
    results_add(&merge->results, &moved);
}

static void take_suite(void *context, const struct suite_summary *suite)
{
    struct merge *merge = context;
    struct suite_summary moved = suite_summary_copy(suite);
    moved.run += merge->first_run;
    ARRAY_PUSH(&merge->results.suites, moved);
}

static void take_error(void *context, const char *suite, const char *message)
{
    results_add_error(&((struct merge *)context)->results, suite, message);
}

static void take_note(void *context, const char *text)
{
    results_add_note(&((struct merge *)context)->results, text);
}

static void take_unreached(void *context, const char *program)
{
    struct merge *merge = context;
    if (!string_list_has(&merge->results.unlisted, program))
        string_list_add(&merge->results.unlisted, program);
    string_list_format(&merge->problems, "%s: the run ended before it listed %s", merge->path,
                       program);
}

static void take_findings(void *context, json_t *document)
{
    json_array_append(((struct merge *)context)->findings, document);
}

/* An earlier merge of several shards may have lacked shards that are here now, so its own verdict
 * of "incomplete" is ignored. */
static void take_ending(struct merge *merge, const struct results_ending *ending)
{
    struct run_summary *run = &merge->results.runs.items[merge->first_run];
    size_t runs = merge->results.runs.count - merge->first_run;
    if (ending->is_journal)
        *run = ending->journal_run;
    if (!ending->complete && (run->shard.total == 0 || runs == 1))
        run->finished = false;
    if (ending->summary_differs)
        string_list_format(&merge->problems, "%s: its summary does not agree with its tests",
                           merge->path);
}

static bool read_files(struct merge *merge, const struct string_list *paths, struct error *error)
{
    static const struct results_visitor visitor = {take_run,
                                                   take_test,
                                                   take_suite,
                                                   take_error,
                                                   take_unreached,
                                                   .note = take_note,
                                                   .findings = take_findings};
    for (size_t i = 0; i < paths->count; i++) {
        struct results_ending ending;
        merge->path = paths->items[i];
        merge->first_run = (unsigned)merge->results.runs.count;
        if (!results_read(merge->path, &visitor, merge, &ending, error))
            return false;
        size_t hunts = json_array_size(merge->findings);
        if (hunts > 0 && hunts <= i)
            return error_set(error,
                             "%s and %s cannot be joined: one has findings, the other results",
                             paths->items[0], merge->path);
        if (hunts == 0)
            take_ending(merge, &ending);
    }
    return paths->count > 0 ||
           error_set(error, "merge needs at least one results file; see --help");
}

static void prove(struct merge *merge)
{
    struct results *results = &merge->results;
    AUTO_STRING_LIST details = merge->problems;
    merge->problems = (struct string_list){0};
    results_prove_whole(results, &merge->files, &merge->problems);
    string_list_add_all(&merge->problems, &details);
    size_t not_run = results->tally.tests[STATUS_NOT_RUN];
    if (merge->problems.count == 0 && not_run > 0)
        string_list_format(&merge->problems, "%zu test%s did not run", not_run,
                           text_plural(not_run));
    results->complete = merge->problems.count == 0;
    size_t unchanged = 0;
    for (size_t i = 0; i < results->runs.count; i++)
        unchanged += results->runs.items[i].unchanged;
    if (results->complete && results->tests.count + unchanged == 0 &&
        !results->runs.items[0].only_failed)
        string_list_add(&merge->problems, "no test matched: the results hold none");
}

static void report(struct merge *merge, const struct event *event)
{
    console_follow(&merge->console, event);
    reports_follow(&merge->reports, event);
}

static void report_test(void *context, const struct result *result)
{
    report(context, &(struct event){EVENT_TEST_FINISHED, .result = result});
}

static void report_tests(struct merge *merge)
{
    const struct results *results = &merge->results;
    AUTO_MAP suites = {0};
    struct tally tally = {0};
    int64_t duration_us = 0;
    for (size_t i = 0; i < results->suites.count; i++)
        map_put(&suites, results->suites.items[i].suite, &results->suites.items[i]);
    for (size_t i = 0; i < results->tests.count; i++) {
        const struct result_row *row = &results->tests.items[i];
        results_visit(results, row, report_test, merge);
        tally.tests[row->status]++;
        duration_us += row->duration_us + row->shared_setup_us;
        if (i + 1 < results->tests.count && row[1].suite == row->suite)
            continue;
        for (size_t j = 0; j < results->errors.count; j++)
            tally.errors += strcmp(results->errors.items[j].suite, row->suite) == 0;
        const struct suite_summary unlisted = {.suite = (char *)row->suite, .framework = ""};
        const struct suite_summary *suite = map_get(&suites, row->suite);
        report(merge, &(struct event){EVENT_SUITE_FINISHED, .suite = suite ? suite : &unlisted,
                                      .tally = &tally, .duration_us = duration_us});
        tally = (struct tally){0};
        duration_us = 0;
    }
    for (size_t i = 0; i < results->errors.count; i++)
        report(merge, &(struct event){EVENT_SUITE_ERROR, .error = &results->errors.items[i]});
}

static void announce_problem(struct merge *merge, const char *problem)
{
    command_warn("%s", problem);
    reports_follow(&merge->reports, &(struct event){EVENT_NOTICE, .text = problem});
}

static int judge(struct merge *merge)
{
    const struct string_list *problems = &merge->problems;
    const struct tally *tally = &merge->results.tally;
    for (size_t i = 0; i < SMALLER(problems->count, SHOWN_PROBLEMS); i++)
        announce_problem(merge, problems->items[i]);
    if (problems->count > SHOWN_PROBLEMS) {
        AUTO_FREE char *rest = xformat("and %zu more", problems->count - SHOWN_PROBLEMS);
        announce_problem(merge, rest);
    }
    if (merge->fail_flaky && tally->tests[STATUS_FLAKY] > 0)
        report(merge,
               &(struct event){EVENT_NOTICE, .text = FAIL_FLAKY_NOTICE, .is_restated = true});
    for (size_t i = 0; i < merge->results.notes.count; i++)
        report(merge, &(struct event){EVENT_NOTICE, .text = merge->results.notes.items[i]});
    if (problems->count > 0)
        return EXIT_NO_ANSWER;
    return tally_is_red(tally, merge->fail_flaky) ? EXIT_RED : EXIT_GREEN;
}

static int merge_files(struct merge *merge, const struct options *options)
{
    struct error error;
    if (!reports_open(&merge->reports, &error) || !read_files(merge, &options->operands, &error))
        return command_fail(&error);
    if (json_array_size(merge->findings) > 0)
        return merge_findings(options, merge->findings, &merge->results.errors);
    prove(merge);
    console_open(&merge->console, reports_console_stream(&options->reports),
                 &(struct console_options){.verbose = options->verbose});
    report_tests(merge);
    int status = reports_finish(&merge->reports, &merge->results, judge(merge));
    if (!merge->results.complete)
        console_follow(&merge->console,
                       &(struct event){EVENT_NOTICE, .text = "these results are incomplete"});
    console_summarise(&merge->console, &merge->results.tally, results_duration_us(&merge->results));
    return status;
}

int merge_command(const struct options *options)
{
    struct merge merge = {options->fail_flaky, {&options->reports}, .findings = json_array()};
    int status = merge_files(&merge, options);
    json_decref(merge.findings);
    reports_close(&merge.reports);
    console_release(&merge.console);
    results_release(&merge.results);
    string_list_release(&merge.files);
    string_list_release(&merge.problems);
    return status;
}
