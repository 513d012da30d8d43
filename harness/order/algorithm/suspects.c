#include "order/algorithm/suspects.h"

#include "base/clock.h"
#include "order/algorithm/evidence.h"
#include "order/algorithm/reduce.h"

#include <stdlib.h>

enum {
    RUNS_OF_INQUIRY = 3 * CONFIRMING_RUNS,
    MOST_INQUIRIES = 3, /* For a test whose odd verdicts never come again. */
    LEAST_FAILING_RUNS = 2,
};

#define LONGEST_SWEEP_US (5 * SECOND_US)
#define QUICK_FAILURE_US (50 * MILLISECOND_US)

struct conclusion_list {
    ARRAY_OF(struct conclusion);
};

static bool fails_alone(const struct ledger *ledger, size_t test)
{
    return status_is_failure(ledger->tests[test].alone);
}

static void run_new_suspects_alone(struct ledger *ledger)
{
    AUTO_TRIALS trials = {0};
    int64_t deadline_us = ledger->deadline_us;
    for (size_t test = 0; test < ledger->lab->count; test++)
        if (ledger->tests[test].alone == STATUS_NOT_RUN && ledger_suspicion(ledger, test))
            trial_list_add(&trials, order_copy(&ORDER_OF(test)));
    ledger->deadline_us = INT64_MAX;
    ledger_run(ledger, &trials);
    ledger->deadline_us = deadline_us;
}

static int64_t cost_of(const struct ledger *ledger, size_t test, const struct witness *witness)
{
    int64_t cost_us = RUNS_OF_INQUIRY * ledger->tests[test].duration_us / ledger->lab->width;
    for (size_t i = 0; i < witness->position; i++)
        cost_us += 2 * ledger->tests[witness->ran->items[i]].duration_us;
    return cost_us;
}

/* Returns the lab's count if no suspect fits the allowance. */
static size_t cheapest_suspect(const struct suspects *suspects)
{
    const struct ledger *ledger = suspects->ledger;
    size_t cheapest = ledger->lab->count;
    int64_t least_us = suspects->allowance_us;
    for (size_t test = 0; test < ledger->lab->count; test++) {
        const struct witness *witness = ledger_suspicion(ledger, test);
        int64_t cost_us = witness ? cost_of(ledger, test, witness) : INT64_MAX;
        if (cost_us < least_us) {
            least_us = cost_us;
            cheapest = test;
        }
    }
    return cheapest;
}

/* The culprits as they ran before the test. Empty unless all of them did. */
static struct order culprits_before(const struct witness *witness, const struct order *culprits)
{
    struct order before = order_slice(witness->ran, 0, witness->position);
    ARRAY_KEEP(&before, order_find(culprits, item) < culprits->count);
    if (before.count < culprits->count || before.twice)
        order_release(&before);
    return before;
}

/* Adds each suspect that shows the effect directly after the culprits. */
static void find_fellows(struct ledger *ledger, const struct conclusion *model,
                         struct conclusion_list *fellows)
{
    AUTO_TRIALS trials = {0};
    struct inquiry inquiry = {.lab = ledger->lab, .fails_alone = model->kind == FINDING_BRITTLE};
    for (inquiry.test = 0; inquiry.test < ledger->lab->count; inquiry.test++) {
        const struct witness *witness = ledger_suspicion(ledger, inquiry.test);
        if (!witness || fails_alone(ledger, inquiry.test) != inquiry.fails_alone ||
            ledger->tests[inquiry.test].alone == STATUS_NOT_RUN)
            continue;
        AUTO_ORDER before = culprits_before(witness, &model->culprits);
        if (before.count > 0)
            inquiry_add_trial(&inquiry, &before, &trials);
    }
    ledger->lab->run(ledger->lab, &trials);
    for (size_t i = 0; i < trials.count; i++) {
        const struct order *order = &trials.items[i].order;
        inquiry.test = order->items[order->count - 1];
        if (inquiry_sees_effect(&inquiry, &trials.items[i]))
            ARRAY_PUSH(fellows, (struct conclusion){model->kind, inquiry.test,
                                                    order_slice(order, 0, order->count - 1)});
    }
}

static bool have_same_order(const struct order *one, const struct order *other)
{
    bool is_same = one->seed == other->seed;
    for (size_t i = 0; is_same && i < one->count; i++)
        is_same = one->items[i] == other->items[i];
    return is_same;
}

/* Runs all of the cohort after the culprits, and again with each culprit left out. Keeps those that
 * always show the effect with the culprits, and never without. */
static void confirm_together(struct lab *lab, const struct conclusion *model, struct order *cohort)
{
    struct inquiry inquiry = {.lab = lab, .fails_alone = model->kind == FINDING_BRITTLE};
    for (size_t left_out = 0; left_out <= model->culprits.count && cohort->count > 0; left_out++) {
        AUTO_TRIALS trials = {0};
        AUTO_ORDER order =
            left_out ? order_without(&model->culprits, left_out - 1) : order_copy(&model->culprits);
        order_append(&order, cohort, 0, cohort->count);
        for (int run = 0; run < CONFIRMING_RUNS; run++)
            trial_list_add(&trials, order_copy(&order));
        lab->run(lab, &trials);
        for (size_t i = 0; i < trials.count; i++)
            ARRAY_KEEP(cohort, (inquiry.test = item,
                                trial_status(&trials.items[i], item) != STATUS_NOT_RUN &&
                                    inquiry_sees_effect(&inquiry, &trials.items[i]) == !left_out));
    }
}

/* Moves the fellows that can be confirmed together into the group. */
static void confirm_cohorts(struct ledger *ledger, struct conclusion_list *fellows,
                            struct conclusion_list *group)
{
    AUTO_FREE bool *was_tried = xcalloc(fellows->count, sizeof *was_tried);
    for (size_t first = 0; first < fellows->count; first++) {
        const struct conclusion *model = &fellows->items[first];
        AUTO_ORDER cohort = {0};
        for (size_t i = first; i < fellows->count; i++) {
            if (!was_tried[i] && have_same_order(&model->culprits, &fellows->items[i].culprits)) {
                was_tried[i] = true;
                ARRAY_PUSH(&cohort, fellows->items[i].test);
            }
        }
        confirm_together(ledger->lab, model, &cohort);
        for (size_t i = 0; i < cohort.count && !ledger->lab->stopped; i++) {
            ledger->tests[cohort.items[i]].is_settled = true;
            ARRAY_PUSH(group,
                       (struct conclusion){model->kind,
                                           cohort.items[i],
                                           order_copy(&model->culprits),
                                           {.shown = CONFIRMING_RUNS, .runs = CONFIRMING_RUNS}});
        }
    }
}

static void release_conclusions(struct conclusion_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        order_release(&list->items[i].culprits);
    free(list->items);
}

static struct conclusion bisect_from(struct ledger *ledger, size_t test, const struct order *before)
{
    AUTO_ORDER start = order_copy(before);
    ARRAY_PUSH(&start, test);
    return bisect(ledger->lab,
                  &(struct bisect_request){.test = test,
                                           .start = &start,
                                           .alone_before = ledger->tests[test].alone,
                                           .start_failed_before = !fails_alone(ledger, test)});
}

/* A failing tear-down of a class or module counts against the last of its tests. */
static bool passes_when_followed(struct ledger *ledger, size_t test)
{
    const struct witness *witness = &ledger->tests[test].passed;
    if (!witness->ran || witness->position + 1 >= witness->ran->count)
        return false;
    AUTO_TRIALS trials = {0};
    trial_list_add(&trials, order_slice(witness->ran, 0, witness->position + 2));
    ledger->lab->run(ledger->lab, &trials);
    return trial_status(&trials.items[0], test) == STATUS_PASSED;
}

static struct conclusion inquire(struct ledger *ledger, size_t test)
{
    const struct witness *witness = ledger_suspicion(ledger, test);
    AUTO_ORDER before = order_slice(witness->ran, 0, witness->position);
    struct conclusion conclusion = bisect_from(ledger, test, &before);
    if (conclusion.kind != FINDING_ALWAYS_FAILS || !passes_when_followed(ledger, test))
        return conclusion;
    order_release(&conclusion.culprits);
    conclusion = bisect(ledger->lab, &(struct bisect_request){test, &ORDER_OF(test), STATUS_FAILED,
                                                              .thorough = true});
    conclusion.evidence.fails_only_last = conclusion.kind == FINDING_ALWAYS_FAILS;
    return conclusion;
}

/* Adds the other suspects that the model's culprits explain. A fellow that disturbs the others, as
 * by crashing or by cleaning up, is confirmed by itself. */
static void gather(struct ledger *ledger, const struct conclusion *model,
                   struct conclusion_list *group)
{
    CLEANUP(release_conclusions) struct conclusion_list fellows = {0};
    find_fellows(ledger, model, &fellows);
    confirm_cohorts(ledger, &fellows, group);
    for (size_t i = 0; i < fellows.count && !ledger->lab->stopped; i++) {
        const struct conclusion *fellow = &fellows.items[i];
        if (ledger->tests[fellow->test].is_settled)
            continue;
        struct conclusion own = bisect_from(ledger, fellow->test, &fellow->culprits);
        ledger->tests[own.test].is_settled =
            own.kind == model->kind && own.culprits.count == model->culprits.count;
        if (ledger->tests[own.test].is_settled)
            ARRAY_PUSH(group, own);
        else
            order_release(&own.culprits);
    }
}

static void report_group(struct suspects *suspects, struct conclusion_list *group,
                         size_t trials_before)
{
    if (group->count == 0)
        return;
    group->items[0].evidence.trials = suspects->ledger->lab->trials - trials_before;
    suspects->hooks.found(suspects->hooks.context, group->items, group->count);
}

/* Returns whether culprits that are known already explain the test. */
static bool join_known_group(struct suspects *suspects, size_t test)
{
    struct ledger *ledger = suspects->ledger;
    for (size_t i = 0; i < suspects->known.count && ledger_suspicion(ledger, test); i++) {
        const struct conclusion *model = &suspects->known.items[i];
        CLEANUP(release_conclusions) struct conclusion_list group = {0};
        AUTO_ORDER before = culprits_before(ledger_suspicion(ledger, test), &model->culprits);
        struct inquiry inquiry = {ledger->lab, test, fails_alone(ledger, test)};
        size_t trials_before = ledger->lab->trials;
        if (before.count > 0 && inquiry.fails_alone == (model->kind == FINDING_BRITTLE) &&
            inquiry_count(&inquiry, &before, 1) > 0)
            gather(ledger, model, &group);
        report_group(suspects, &group, trials_before);
    }
    return ledger->tests[test].is_settled;
}

static bool is_explained(const struct suspects *suspects, const struct conclusion *conclusion)
{
    return (conclusion->kind == FINDING_FLAKY || conclusion->kind == FINDING_ALWAYS_FAILS) &&
           suspects->hooks.explain && suspects->hooks.explain(suspects->hooks.context, conclusion);
}

/* A test that fails halfway may leave what it would have undone, and so have victims of its own. */
static void sweep_after_victims(const struct suspects *suspects,
                                const struct conclusion_list *group)
{
    AUTO_ORDER first = order_copy(&group->items[0].culprits);
    for (size_t i = 0; i < group->count && (i == 0 || suspects->ledger->lab->follows_any_order);
         i++)
        ARRAY_PUSH(&first, group->items[i].test);
    evidence_sweep(suspects->ledger, &first, SMALLER(suspects->allowance_us, LONGEST_SWEEP_US));
}

/* Takes over the conclusion. */
static void conclude(struct suspects *suspects, struct conclusion conclusion, size_t trials_before)
{
    struct ledger *ledger = suspects->ledger;
    struct hunted *known = &ledger->tests[conclusion.test];
    CLEANUP(release_conclusions) struct conclusion_list group = {0};
    ARRAY_PUSH(&group, conclusion);
    known->is_settled = conclusion.kind != FINDING_UNFINISHED &&
                        (conclusion.kind != FINDING_NONE || ++known->inquiries == MOST_INQUIRIES);
    if (conclusion.kind == FINDING_NONE) {
        known->alone = STATUS_PASSED;
        known->failed.ran = NULL;
    }
    if ((conclusion.kind == FINDING_NONE && !conclusion.evidence.only_side_by_side) ||
        is_explained(suspects, &conclusion))
        return;
    if (conclusion.kind == FINDING_ALWAYS_FAILS && !conclusion.evidence.fails_only_last) {
        group.items[0].kind = FINDING_FLAKY; /* It did pass once. */
        group.items[0].evidence.outlives_process = true;
    }
    if ((conclusion.kind == FINDING_VICTIM || conclusion.kind == FINDING_BRITTLE) &&
        conclusion.evidence.shown == conclusion.evidence.runs) {
        ARRAY_PUSH(&suspects->known, (struct conclusion){conclusion.kind, conclusion.test,
                                                         order_copy(&conclusion.culprits)});
        evidence_sweep(ledger, &conclusion.culprits,
                       SMALLER(suspects->allowance_us, LONGEST_SWEEP_US));
        run_new_suspects_alone(ledger);
        gather(ledger, &conclusion, &group);
        if (conclusion.kind == FINDING_VICTIM)
            sweep_after_victims(suspects, &group);
    }
    report_group(suspects, &group, trials_before);
}

void suspects_settle(struct suspects *suspects)
{
    struct ledger *ledger = suspects->ledger;
    struct lab *lab = ledger->lab;
    run_new_suspects_alone(ledger);
    for (size_t test; !lab->stopped && (test = cheapest_suspect(suspects)) < lab->count;) {
        int64_t start_us = lab->now_us(lab);
        if (!join_known_group(suspects, test)) {
            size_t trials_before = lab->trials;
            conclude(suspects, inquire(ledger, test), trials_before);
        }
        suspects->allowance_us -= lab->now_us(lab) - start_us;
    }
}

static bool has_never_passed(const struct ledger *ledger, size_t test)
{
    const struct hunted *known = &ledger->tests[test];
    return fails_alone(ledger, test) && !known->is_settled && !known->passed.ran;
}

/* Each failure so far is evidence too, which spares a slow test most of the runs. */
static void repeat_failing(struct ledger *ledger)
{
    AUTO_TRIALS trials = {0};
    for (size_t test = 0; test < ledger->lab->count; test++) {
        const struct hunted *known = &ledger->tests[test];
        unsigned wanted = CONFIRMING_RUNS * (known->duration_us < QUICK_FAILURE_US ? 2 : 1);
        wanted = LARGER(wanted, known->failures + LEAST_FAILING_RUNS);
        for (unsigned run = known->failures; has_never_passed(ledger, test) && run < wanted; run++)
            trial_list_add(&trials, order_copy(&ORDER_OF(test)));
    }
    ledger_run(ledger, &trials);
}

void suspects_check_failing(struct suspects *suspects)
{
    struct ledger *ledger = suspects->ledger;
    repeat_failing(ledger);
    suspects_settle(suspects);
    for (size_t test = 0; test < ledger->lab->count && !ledger->lab->stopped; test++) {
        struct hunted *known = &ledger->tests[test];
        if (!has_never_passed(ledger, test))
            continue;
        known->is_settled =
            is_explained(suspects, &(struct conclusion){FINDING_ALWAYS_FAILS, test});
        known->always_fails = !ledger->lab->stopped && known->failures > LEAST_FAILING_RUNS;
    }
}

void suspects_release(struct suspects *suspects)
{
    for (size_t i = 0; i < suspects->known.count; i++)
        order_release(&suspects->known.items[i].culprits);
    free(suspects->known.items);
}
