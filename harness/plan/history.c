#include "plan/history.h"

#include "base/clock.h"
#include "base/text.h"
#include "model/family.h"
#include "model/order.h"
#include "plan/entry.h"

#include <stdlib.h>
#include <string.h>

/* Shorter times are mostly noise, and such tests keep their declared order. */
#define NOTABLE_US (50 * MILLISECOND_US)

struct past_program {
    int64_t priority, startup_us, setup_us;
    bool is_due, is_in_doubt;
};

static void note_setup(struct timed_suite *suite, const struct step_time_list *steps)
{
    int64_t setup_us = 0;
    for (size_t i = 0; i < steps->count; i++)
        setup_us += steps->items[i].is_shared ? steps->items[i].duration_us : 0;
    suite->noted_setup_us = LARGER(suite->noted_setup_us, setup_us);
}

static struct timed_test *note_listed(struct history *history, const char *suite, const char *id)
{
    const struct timed_test *past = map_get(&history->timings.tests_by_id, id);
    struct timed_test *test = timings_test(&history->timings, suite, id);
    test->is_new = !past || past->is_gone;
    test->is_listed = true;
    test->is_gone = false;
    return test;
}

static bool is_due(const struct timed_test *test)
{
    return status_is_failure(test->status) || test->status == STATUS_NOT_RUN;
}

void history_note_left_out(struct history *history, const char *suite, const char *id)
{
    note_listed(history, suite, id)->is_left_out = true;
}

void history_note_result(struct history *history, const struct run_summary *run,
                         const struct result *result)
{
    struct timed_test *test = note_listed(history, result->suite, result->id);
    const struct attempt *attempt = result_main_attempt(result);
    if (attempt) {
        test->duration_us = attempt->duration_us;
        note_setup(timings_suite(&history->timings, result->suite), &attempt->steps);
    }
    if (result->status == STATUS_SKIPPED && attempt && attempt->message &&
        text_ends_with(attempt->message, RESULT_NOT_CALLED) && is_due(test))
        return;
    if (result->status == STATUS_FLAKY && run->fail_flaky)
        test->status = STATUS_FAILED;
    else if (result->status != STATUS_NOT_RUN || !status_is_failure(test->status))
        test->status = result->status;
}

/* Moves a program's is_unfinished mark to its suites, so that each can be cleared separately. */
static void hand_down_unfinished(struct history *history, const char *program_id)
{
    struct timed_suite *program = map_get(&history->timings.suites_by_id, program_id);
    if (!program || !program->is_unfinished)
        return;
    for (size_t i = 0; i < history->timings.suites.count; i++) {
        struct timed_suite *suite = history->timings.suites.items[i];
        suite->is_unfinished |= strcmp(timed_suite_program(suite), program_id) == 0;
    }
    program->is_unfinished = false;
}

static bool is_in_doubt(const struct history *history, const struct timed_suite *suite)
{
    return history->has_gap && !(suite && suite->is_sure);
}

static void forget(struct timed_test *test)
{
    *test = (struct timed_test){.id = test->id, .is_gone = true};
}

/* A filter of the framework's own also takes tests out of a listing. So a due test counts as gone
 * only if --failed looked for it, or a new one may have taken its place. */
static bool loses_due_test(const struct timed_suite *suite, const struct run_summary *run)
{
    bool has_new = false, misses_due = false;
    for (size_t i = 0; i < suite->tests.count; i++) {
        has_new |= suite->tests.items[i]->is_new;
        misses_due |= !suite->tests.items[i]->is_listed && is_due(suite->tests.items[i]);
    }
    return misses_due && !run->has_suite_arguments && (has_new || run->only_failed);
}

/* What was open about the whole suite is from now on open about each test that did not run. */
static void learn_listing(const struct history *history, struct timed_suite *suite,
                          const struct run_summary *run)
{
    bool was_open = suite->is_unfinished || is_in_doubt(history, suite);
    bool loses_due = loses_due_test(suite, run);
    for (size_t i = 0; i < suite->tests.count; i++) {
        struct timed_test *test = suite->tests.items[i];
        bool may_be_hidden = !test->is_listed && !test->is_gone && run->has_suite_arguments;
        if (!is_due(test) && (test->is_left_out || may_be_hidden) &&
            (was_open || (test->is_new && loses_due)))
            test->status = STATUS_NOT_RUN;
        else if (test->is_listed ? test->is_left_out && test->is_new : !is_due(test) || loses_due)
            forget(test);
    }
    suite->is_unfinished = false;
    suite->is_sure = history->has_gap;
}

static void end_lesson(struct timed_suite *suite)
{
    for (size_t i = 0; i < suite->tests.count; i++) {
        struct timed_test *test = suite->tests.items[i];
        test->is_listed = test->is_left_out = test->is_new = false;
    }
    suite->noted_setup_us = 0;
}

void history_note_suite(struct history *history, const struct run_summary *run,
                        const struct suite_summary *summary)
{
    struct timed_suite *suite = timings_note_suite(&history->timings, summary);
    size_t listed = 0, left_out = 0;
    for (size_t i = 0; i < suite->tests.count; i++) {
        listed += suite->tests.items[i]->is_listed;
        left_out += suite->tests.items[i]->is_left_out;
    }
    suite->startup_us = summary->startup_us;
    /* A run of only some tests may have left out those with the costly set-up. */
    suite->setup_us =
        LARGER(suite->noted_setup_us, listed - left_out == summary->listed ? 0 : suite->setup_us);
    if (summary->program)
        hand_down_unfinished(history, summary->program);
    if (listed == summary->listed)
        learn_listing(history, suite, run);
    end_lesson(suite);
}

void history_note_gap(struct history *history)
{
    history->has_gap = true;
    for (size_t i = 0; i < history->timings.suites.count; i++) {
        history->timings.suites.items[i]->is_sure = false;
        end_lesson(history->timings.suites.items[i]);
    }
}

void history_note_unfinished(struct history *history, const char *suite_or_program)
{
    timings_suite(&history->timings, suite_or_program)->is_unfinished = true;
}

static int64_t priority_of(const struct timed_test *test)
{
    return (status_is_failure(test->status) ? FAILURE_PRIORITY : 0) +
           (test->duration_us < NOTABLE_US ? 0 : test->duration_us);
}

bool history_suite_is_due(const struct timed_suite *suite)
{
    for (size_t i = 0; i < suite->tests.count; i++)
        if (is_due(suite->tests.items[i]))
            return true;
    return suite->is_unfinished;
}

void history_index(struct history *history, const struct program_list *programs)
{
    entry_update_timings(&history->timings, programs);
    for (size_t i = 0; i < history->timings.suites.count; i++) {
        const struct timed_suite *suite = history->timings.suites.items[i];
        struct past_program *program =
            map_get(&history->programs_by_id, timed_suite_program(suite));
        if (!program) {
            program = xcalloc(1, sizeof *program);
            map_put(&history->programs_by_id, timed_suite_program(suite), program);
        }
        program->is_due |= history_suite_is_due(suite);
        program->is_in_doubt |= is_in_doubt(history, suite);
        program->startup_us = LARGER(program->startup_us, suite->startup_us);
        program->setup_us = LARGER(program->setup_us, suite->setup_us);
        for (size_t j = 0; j < suite->tests.count; j++)
            program->priority = LARGER(program->priority, priority_of(suite->tests.items[j]));
    }
}

int64_t history_test_priority(const struct history *history, const struct test *test)
{
    const struct timed_test *past = map_get(&history->timings.tests_by_id, test->id);
    return past ? priority_of(past) : 0;
}

int64_t history_program_priority(const struct history *history, const struct program *program)
{
    const struct past_program *past = map_get(&history->programs_by_id, program->id);
    return past && program->settings.isolate != ISOLATE_NONE ? past->priority : 0;
}

void history_order_programs(const struct history *history, struct program_list *programs)
{
    AUTO_FREE int64_t *ranks = xcalloc(programs->count, sizeof *ranks);
    AUTO_FREE struct program **given = xcalloc(programs->count, sizeof *given);
    for (size_t i = 0; i < programs->count; i++) {
        given[i] = programs->items[i];
        const struct past_program *past = map_get(&history->programs_by_id, given[i]->id);
        int64_t rank = past ? past->priority + past->startup_us + past->setup_us : 0;
        ranks[i] = rank < NOTABLE_US ? 0 : rank;
    }
    AUTO_ORDER order = order_by_rank(ranks, programs->count);
    for (size_t i = 0; i < programs->count; i++)
        programs->items[i] = given[order.items[i]];
}

bool history_knows_program(const struct history *history, const struct program *program)
{
    return map_get(&history->programs_by_id, program->id) != NULL;
}

static bool is_unfinished(const struct history *history, const char *id)
{
    const struct timed_suite *suite = map_get(&history->timings.suites_by_id, id);
    return suite && suite->is_unfinished;
}

/* Adds the ids of the program's suites that had a due test which they no longer list. */
static void find_suites_that_lost_a_test(const struct history *history,
                                         const struct program *program, struct map *ids)
{
    for (size_t i = 0; i < program->listed.suites.count; i++) {
        struct timed_suite *suite =
            map_get(&history->timings.suites_by_id, program->listed.suites.items[i]->id);
        for (size_t j = 0; suite && j < suite->tests.count; j++)
            if (is_due(suite->tests.items[j]) &&
                !map_get(&program->listed.tests_by_id, suite->tests.items[j]->id))
                map_put(ids, suite->id, suite);
    }
}

static void find_due_families(const struct history *history, const struct program *program,
                              struct map *families)
{
    for (size_t i = 0; i < program->listed.suites.count; i++) {
        const struct timed_suite *suite =
            map_get(&history->timings.suites_by_id, program->listed.suites.items[i]->id);
        for (size_t j = 0; suite && j < suite->tests.count; j++)
            if (is_due(suite->tests.items[j]))
                families_add(families, suite->tests.items[j]->id);
    }
}

/* A new test may be a due one under another name. */
static bool test_is_due(const struct history *history, const struct test *test,
                        const struct map *suites_that_lost_one)
{
    const struct timed_test *past = map_get(&history->timings.tests_by_id, test->id);
    const char *suite = test->suite->id;
    return (past && !past->is_gone ? is_due(past) : map_get(suites_that_lost_one, suite) != NULL) ||
           is_in_doubt(history, map_get(&history->timings.suites_by_id, suite)) ||
           is_unfinished(history, suite) || is_unfinished(history, test->suite->program->id);
}

void history_keep_due(const struct history *history, const struct program *program,
                      struct test_list *tests)
{
    AUTO_MAP suites_that_lost_one = {0};
    find_suites_that_lost_a_test(history, program, &suites_that_lost_one);
    AUTO_FAMILIES due_families = {0};
    find_due_families(history, program, &due_families);
    ARRAY_KEEP(tests, test_is_due(history, item, &suites_that_lost_one) ||
                          (item->has_unsteady_id && families_have(&due_families, item->id)));
}

enum status history_last_status(const struct history *history, const struct test *test)
{
    const struct timed_test *past = map_get(&history->timings.tests_by_id, test->id);
    return past ? past->status : STATUS_PASSED;
}

bool history_doubts_program(const struct history *history, const struct program *program)
{
    const struct past_program *past = map_get(&history->programs_by_id, program->id);
    return past ? past->is_in_doubt : history->has_gap;
}

bool history_program_is_due(const struct history *history, const struct program *program)
{
    const struct past_program *past = map_get(&history->programs_by_id, program->id);
    bool may_have_unknown_suites = history->has_gap && program->found.inputs.count > 0;
    return (past && past->is_due) || history_doubts_program(history, program) ||
           may_have_unknown_suites;
}

static void index_programs(const struct program_list *programs, struct map *by_id)
{
    for (size_t i = 0; i < programs->count; i++)
        map_put(by_id, programs->items[i]->id, programs->items[i]);
}

void history_add_due_but_unlisted(const struct history *history,
                                  const struct program_list *programs, struct string_list *ids)
{
    AUTO_MAP here = {0};
    index_programs(programs, &here);
    for (size_t i = 0; i < history->timings.suites.count; i++) {
        const struct timed_suite *suite = history->timings.suites.items[i];
        const struct program *program = map_get(&here, timed_suite_program(suite));
        for (size_t j = 0; program && j < suite->tests.count; j++)
            if (is_due(suite->tests.items[j]) &&
                !map_get(&program->listed.tests_by_id, suite->tests.items[j]->id) &&
                !entry_matches(entry_of_program(program), suite->tests.items[j]->id, text_equals))
                string_list_add(ids, suite->tests.items[j]->id);
    }
}

const char *history_due_elsewhere(const struct history *history,
                                  const struct program_list *programs)
{
    AUTO_MAP here = {0};
    index_programs(programs, &here);
    for (size_t i = 0; i < history->timings.suites.count; i++) {
        const char *id = timed_suite_program(history->timings.suites.items[i]);
        const struct past_program *past = map_get(&history->programs_by_id, id);
        if (past->is_due && !map_get(&here, id))
            return id;
    }
    return NULL;
}

void history_release(struct history *history)
{
    map_release_with_values(&history->programs_by_id);
    timings_release(&history->timings);
}
