#include "plan/program_run.h"

#include "adapter/adapter.h"
#include "base/hash.h"

#include <stdlib.h>
#include <string.h>

static void report(const struct program_run *run, struct event event)
{
    run->options->reporter->report(run->options->reporter, &event);
}

static struct suite_run *suite_of(const struct program_run *run, const struct test *test)
{
    return map_get(&run->suites_by_id, test->suite->id);
}

static void note_isolation(const struct program_run *run, struct suite_summary *summary)
{
    const struct program *program = run->program;
    summary->isolate = program->settings.isolate;
    if (summary->isolate != ISOLATE_FORK || program->launch.mode == LAUNCH_FORK)
        return;
    summary->isolate = ISOLATE_EXEC;
    if (!summary->fallback)
        summary->fallback = launch_explain(&program->launch);
}

static void make_suites(struct program_run *run, const struct job *listing)
{
    struct program *program = run->program;
    if (program->listed.suites.count == 0)
        program_suite(program, NULL);
    run->suite_count = program->listed.suites.count;
    run->suites = xcalloc(run->suite_count, sizeof *run->suites);
    for (size_t i = 0; i < run->suite_count; i++) {
        const char *id = program->listed.suites.items[i]->id;
        run->suites[i].summary = (struct suite_summary){
            .suite = xstrdup(id),
            .framework = xstrdup(program->adapter->name),
            .program = strcmp(id, program->id) == 0 ? NULL : xstrdup(program->id),
            .linked = program->declared.is_linked,
            .slot = listing->slot,
            .start_us = listing->start_us,
            .startup_us = i == 0 ? listing->duration_us : 0,
        };
        note_isolation(run, &run->suites[i].summary);
        map_put(&run->suites_by_id, id, &run->suites[i]);
    }
}

static struct test_list select_tests(struct program_run *run, const struct test_list *all)
{
    struct test_list tests = {0};
    for (size_t i = 0; i < all->count; i++) {
        struct test *test = all->items[i];
        struct suite_summary *summary = &suite_of(run, test)->summary;
        uint64_t digest = id_digest(test->id);
        summary->listed++;
        summary->list_digest += digest;
        if (!run->is_required && !selection_includes(run->options->selection, test))
            continue;
        summary->selected++;
        summary->selected_digest += digest;
        ARRAY_PUSH(&tests, test);
    }
    return tests;
}

static void report_listing(const struct program_run *run, const struct test_list *all,
                           const struct test_list *tests)
{
    AUTO_FREE struct test_list *to_run = xcalloc(run->suite_count, sizeof *to_run);
    AUTO_FREE struct test_list *others = xcalloc(run->suite_count, sizeof *others);
    AUTO_FREE bool *is_to_run = xcalloc(run->program->listed.tests.count, sizeof *is_to_run);
    for (size_t i = 0; i < tests->count; i++)
        is_to_run[tests->items[i]->index] = true;
    for (size_t i = 0; i < all->count; i++) {
        struct test *test = all->items[i];
        struct test_list *list =
            &(is_to_run[test->index] ? to_run : others)[suite_of(run, test) - run->suites];
        ARRAY_PUSH(list, test);
    }
    for (size_t i = 0; i < run->suite_count; i++) {
        report(run, (struct event){EVENT_SUITE_LISTED, .suite = &run->suites[i].summary,
                                   .tests = &to_run[i], .others = &others[i]});
        free(to_run[i].items);
        free(others[i].items);
    }
}

/* A shuffle ranks by a hash of the id, so any subset keeps its order under the same seed. */
static int64_t priority_of(const struct schedule_options *options, const struct test *test)
{
    if (test->settings->isolate == ISOLATE_NONE && !options->shuffled)
        return 0;
    if (options->shuffled)
        return (int64_t)(hash_text(test->id, options->seed) >> 1);
    return options->urgent_first ? history_test_priority(options->history, test) : 0;
}

static void queue_tests(struct program_run *run, const struct test_list *tests)
{
    queue_open(&run->queue, run->program, run->options->shuffled);
    run->test_count = run->unfinished = tests->count;
    run->tests = xcalloc(tests->count, sizeof *run->tests);
    run->by_index = xcalloc(run->program->listed.tests.count, sizeof(struct test_run *));
    for (size_t i = 0; i < tests->count; i++) {
        struct test_run *test_run = &run->tests[i];
        test_run_init(test_run, tests->items[i], run->options->repeat);
        test_run->priority = priority_of(run->options, test_run->test);
        run->by_index[test_run->test->index] = test_run;
        const char *skip = test_run->test->settings->skip;
        if (skip)
            test_run_decide(test_run, STATUS_SKIPPED, skip);
        program_run_update(run, test_run);
    }
    queue_sort(&run->queue);
}

bool program_run_is_spared(const struct program_run *run)
{
    struct sparing *sparing = run->options->sparing;
    return sparing && sparing->spares(sparing, run->program);
}

static void count_as_unchanged(struct program_run *run, const struct test_list *tests, int sign)
{
    for (size_t i = 0; i < tests->count; i++) {
        struct suite_summary *summary = &suite_of(run, tests->items[i])->summary;
        summary->unchanged += (size_t)sign;
        summary->unchanged_digest += (uint64_t)sign * id_digest(tests->items[i]->id);
    }
}

static void leave_out_unchanged(struct program_run *run, struct test_list *tests)
{
    count_as_unchanged(run, tests, 1);
    run->options->sparing->keep_changed(run->options->sparing, run->program, tests);
    count_as_unchanged(run, tests, -1);
}

size_t program_run_fill(struct program_run *run, const struct job *listing)
{
    make_suites(run, listing);
    struct test_list all = {0};
    rules_apply_to_tests(run->options->rules, run->program, &all);
    struct test_list tests = select_tests(run, &all);
    size_t selected = tests.count;
    if (!run->is_required)
        schedule_options_narrow(run->options, run->program, &tests);
    if (run->options->sparing)
        leave_out_unchanged(run, &tests);
    report_listing(run, &all, &tests);
    free(all.items);
    if (!run->options->list_only)
        queue_tests(run, &tests);
    free(tests.items);
    return selected;
}

static bool report_test(struct program_run *run, struct test_run *test_run)
{
    struct suite_run *suite = suite_of(run, test_run->test);
    test_run_conclude(test_run);
    test_run->reported = true;
    run->unfinished--;
    suite->tally.tests[test_run->result.status]++;
    for (size_t i = 0; i < test_run->result.attempts.count; i++)
        suite->duration_us += test_run->result.attempts.items[i].duration_us +
                              test_run->result.attempts.items[i].shared_setup_us;
    report(run, (struct event){EVENT_TEST_FINISHED, .test = test_run->test,
                               .result = &test_run->result});
    result_release(&test_run->result);
    run->has_failure |= status_is_failure(test_run->result.status);
    return status_is_failure(test_run->result.status);
}

bool program_run_update(struct program_run *run, struct test_run *test_run)
{
    if (test_run->to_start > 0 && !test_run->queued)
        queue_add(&run->queue, test_run);
    return test_run_is_done(test_run) && !test_run->reported && report_test(run, test_run);
}

struct recheck *program_run_recheck_of(const struct program_run *run, const struct job *job)
{
    for (size_t i = 0; i < run->rechecks.count; i++)
        if (run->rechecks.items[i]->job == job)
            return run->rechecks.items[i];
    return NULL;
}

static void end_recheck(struct program_run *run, struct recheck *recheck, enum recheck_state state)
{
    if (state == RECHECK_FAILURE_IS_VOID)
        recheck->failure.status = STATUS_NOT_RUN;
    test_run_end_attempt(recheck->test_run, &recheck->failure);
    ARRAY_KEEP(&run->rechecks, item != recheck);
    recheck_free(recheck);
}

static void take_attempt(struct program_run *run, struct test_run *test_run, struct job *job,
                         size_t position)
{
    struct recheck *recheck = program_run_recheck_of(run, job);
    if (recheck) {
        enum recheck_state state = recheck_judge(recheck, job);
        if (state != RECHECK_OPEN)
            end_recheck(run, recheck, state);
    } else if ((recheck = recheck_new(test_run, job))) {
        ARRAY_PUSH(&run->rechecks, recheck);
    } else {
        test_run_end_attempt(test_run, &job->attempts[position]);
    }
}

unsigned program_run_take_attempts(struct program_run *run, struct job *job)
{
    unsigned failures = 0;
    for (size_t i = 0; i < job->tests.count; i++) {
        struct test_run *test_run = run->by_index[job->tests.items[i]->index];
        take_attempt(run, test_run, job, i);
        failures += program_run_update(run, test_run);
    }
    return failures;
}

void program_run_report_rest(struct program_run *run)
{
    while (run->rechecks.count > 0)
        end_recheck(run, run->rechecks.items[0], RECHECK_FAILURE_STANDS);
    while (queue_pop(&run->queue))
        continue;
    for (size_t i = 0; i < run->test_count; i++)
        if (!run->tests[i].reported)
            report_test(run, &run->tests[i]);
}

void program_run_report_error(struct program_run *run, const char *suite, const char *message)
{
    struct suite_run *own = map_get(&run->suites_by_id, suite);
    if (own)
        own->tally.errors++;
    run->has_failure = true;
    report(run, (struct event){EVENT_SUITE_ERROR,
                               .error = &(struct suite_error){(char *)suite, (char *)message}});
}

void program_run_finish(struct program_run *run, const char *output)
{
    run->state = PROGRAM_DONE;
    if (run->options->sparing)
        run->options->sparing->finish(run->options->sparing, run->program, run->has_job_error);
    for (size_t i = 0; i < run->suite_count; i++) {
        struct suite_run *suite = &run->suites[i];
        note_isolation(run, &suite->summary);
        suite->summary.output = i == 0 ? xstrdup_optional(output) : NULL;
        report(run, (struct event){EVENT_SUITE_FINISHED, .suite = &suite->summary,
                                   .tally = &suite->tally, .duration_us = suite->duration_us,
                                   .text = run->program->declared.folder_id});
        suite_summary_release(&suite->summary);
    }

    free(run->suites);
    free(run->tests);
    free(run->by_index);
    free(run->rechecks.items);
    queue_release(&run->queue);
    map_release(&run->suites_by_id);
    *run = (struct program_run){.program = run->program,
                                .options = run->options,
                                .state = run->state,
                                .has_started_test = run->has_started_test,
                                .has_failure = run->has_failure,
                                .is_required = run->is_required};
}
