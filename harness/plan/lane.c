#include "plan/lane.h"

#include "base/hash.h"

#include <stdlib.h>
#include <string.h>

static void report(const struct lane *lane, struct event event)
{
    lane->options->reporter->report(lane->options->reporter, &event);
}

static struct lane_suite *suite_of(const struct lane *lane, const struct test *test)
{
    return map_get(&lane->suites_by_id, test->suite->id);
}

static void note_isolation(const struct lane *lane, struct suite_summary *summary)
{
    const struct program *program = lane->program;
    summary->isolate = program->settings.isolate;
    if (summary->isolate != ISOLATE_FORK || (program->takes_agent && !program->fallback))
        return;
    summary->isolate = ISOLATE_EXEC;
    if (!summary->fallback)
        summary->fallback = xstrdup_optional(program->fallback);
}

static void make_suites(struct lane *lane, const struct job *listing)
{
    struct program *program = lane->program;
    if (program->suites.count == 0)
        program_suite(program, NULL);
    lane->suite_count = program->suites.count;
    lane->suites = xcalloc(lane->suite_count, sizeof *lane->suites);
    for (size_t i = 0; i < lane->suite_count; i++) {
        const char *id = program->suites.items[i]->id;
        lane->suites[i].summary = (struct suite_summary){
            .suite = xstrdup(id),
            .framework = xstrdup(program->framework),
            .program = strcmp(id, program->id) == 0 ? NULL : xstrdup(program->id),
            .linked = program->declared.is_linked,
            .slot = listing->slot,
            .start_us = listing->start_us,
            .startup_us = i == 0 ? listing->duration_us : 0,
        };
        note_isolation(lane, &lane->suites[i].summary);
        map_put(&lane->suites_by_id, id, &lane->suites[i]);
    }
}

static struct test_list select_tests(struct lane *lane)
{
    struct test_list tests = {0};
    size_t kept = 0;
    rules_apply_to_tests(lane->options->rules, lane->program, &tests);
    for (size_t i = 0; i < tests.count; i++) {
        struct test *test = tests.items[i];
        struct suite_summary *summary = &suite_of(lane, test)->summary;
        uint64_t digest = id_digest(test->id);
        summary->listed++;
        summary->list_digest += digest;
        if (!lane->is_required && !selection_includes(lane->options->selection, test))
            continue;
        summary->selected++;
        summary->selected_digest += digest;
        tests.items[kept++] = test;
    }
    tests.count = kept;
    return tests;
}

static void report_listing(const struct lane *lane, const struct test_list *tests)
{
    AUTO_FREE struct test_list *by_suite = xcalloc(lane->suite_count, sizeof *by_suite);
    for (size_t i = 0; i < tests->count; i++) {
        struct test_list *list = &by_suite[suite_of(lane, tests->items[i]) - lane->suites];
        ARRAY_PUSH(list, tests->items[i]);
    }
    for (size_t i = 0; i < lane->suite_count; i++) {
        report(lane, (struct event){EVENT_SUITE_LISTED, .suite = &lane->suites[i].summary,
                                    .tests = &by_suite[i]});
        free(by_suite[i].items);
    }
}

/* A shuffle ranks by a hash of the id, so any subset keeps its order under the same seed. */
static int64_t priority_of(const struct schedule_options *options, const struct test *test)
{
    if (test->settings->isolate == ISOLATE_NONE && !options->shuffled)
        return 0;
    if (options->shuffled)
        return (int64_t)(hash_text(test->id, options->seed) >> 1);
    return options->hooks.priority ? options->hooks.priority(options->hooks.context, test) : 0;
}

static int compare_last_to_first(const void *left, const void *right)
{
    const struct entry *a = *(struct entry *const *)left, *b = *(struct entry *const *)right;
    if (a->priority != b->priority)
        return a->priority > b->priority ? 1 : -1;
    return (a < b) - (a > b);
}

static void queue_tests(struct lane *lane, const struct test_list *tests)
{
    lane->entry_count = lane->unfinished = tests->count;
    lane->entries = xcalloc(tests->count, sizeof *lane->entries);
    lane->entry_of_test = xcalloc(lane->program->tests.count, sizeof(struct entry *));
    for (size_t i = 0; i < tests->count; i++) {
        struct entry *entry = &lane->entries[i];
        entry_init(entry, tests->items[i], lane->options->repeat);
        entry->priority = priority_of(lane->options, entry->test);
        lane->entry_of_test[entry->test->index] = entry;
        const char *skip = entry->test->settings->skip;
        if (skip)
            entry_decide(entry, STATUS_SKIPPED, skip);
        lane_update(lane, entry);
    }
    ARRAY_SORT(&lane->queue, compare_last_to_first);
}

size_t lane_fill(struct lane *lane, const struct job *listing)
{
    const struct schedule_hooks *hooks = &lane->options->hooks;
    make_suites(lane, listing);
    struct test_list tests = select_tests(lane);
    size_t selected = tests.count;
    if (hooks->narrow && !lane->is_required)
        hooks->narrow(hooks->context, lane->program, &tests);
    report_listing(lane, &tests);
    if (!lane->options->list_only)
        queue_tests(lane, &tests);
    free(tests.items);
    return selected;
}

static bool report_entry(struct lane *lane, struct entry *entry)
{
    struct lane_suite *suite = suite_of(lane, entry->test);
    entry_conclude(entry);
    entry->reported = true;
    lane->unfinished--;
    suite->tally.tests[entry->result.status]++;
    for (size_t i = 0; i < entry->result.attempts.count; i++)
        suite->duration_us += entry->result.attempts.items[i].duration_us;
    report(lane,
           (struct event){EVENT_TEST_FINISHED, .test = entry->test, .result = &entry->result});
    result_release(&entry->result);
    lane->has_failure |= status_is_failure(entry->result.status);
    return status_is_failure(entry->result.status);
}

bool lane_update(struct lane *lane, struct entry *entry)
{
    if (entry->to_start > 0 && !entry->queued) {
        entry->queued = true;
        ARRAY_PUSH(&lane->queue, entry);
    }
    return entry_is_done(entry) && !entry->reported && report_entry(lane, entry);
}

void lane_report_rest(struct lane *lane)
{
    lane->queue.count = 0;
    for (size_t i = 0; i < lane->entry_count; i++)
        if (!lane->entries[i].reported)
            report_entry(lane, &lane->entries[i]);
}

void lane_report_error(struct lane *lane, const char *suite, const char *message)
{
    struct lane_suite *own = map_get(&lane->suites_by_id, suite);
    if (own)
        own->tally.errors++;
    lane->has_failure = true;
    report(lane, (struct event){EVENT_SUITE_ERROR,
                                .error = &(struct suite_error){(char *)suite, (char *)message}});
}

void lane_finish(struct lane *lane, const char *output)
{
    lane->state = LANE_DONE;
    for (size_t i = 0; i < lane->suite_count; i++) {
        struct lane_suite *suite = &lane->suites[i];
        note_isolation(lane, &suite->summary);
        suite->summary.output = i == 0 ? xstrdup_optional(output) : NULL;
        report(lane, (struct event){EVENT_SUITE_FINISHED, .suite = &suite->summary,
                                    .tally = &suite->tally, .duration_us = suite->duration_us});
    }
    lane_release(lane);
}

void lane_release(struct lane *lane)
{
    for (size_t i = 0; i < lane->suite_count; i++)
        suite_summary_release(&lane->suites[i].summary);
    free(lane->suites);
    free(lane->entries);
    free(lane->entry_of_test);
    free(lane->queue.items);
    map_release(&lane->suites_by_id);
    *lane = (struct lane){.program = lane->program,
                          .options = lane->options,
                          .state = lane->state,
                          .has_started_test = lane->has_started_test,
                          .has_failure = lane->has_failure,
                          .is_required = lane->is_required};
}
