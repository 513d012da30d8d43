#include "order/algorithm/hunt.h"

#include "order/algorithm/cover.h"
#include "order/algorithm/evidence.h"
#include "order/algorithm/whole_orders.h"

void hunt_open(struct hunt *hunt, struct lab *lab, struct shard shard, struct hunt_hooks hooks)
{
    *hunt =
        (struct hunt){.suspects = {&hunt->ledger, hooks, INT64_MAX},
                      .shortfall = {.whole_orders = lab->count > 1, .evidence = lab->count > 1}};
    ledger_open(&hunt->ledger, lab, shard);
    for (size_t test = 0; test < lab->count; test++)
        hunt->shortfall.alone += shard_owns(&shard, test);
    hunt->shortfall.twice = lab->can_repeat ? hunt->shortfall.alone : 0;
}

void hunt_excuse(struct hunt *hunt, size_t test)
{
    hunt->ledger.tests[test].is_settled = true;
}

/* Returns how many were not reached. */
static size_t run_each(struct ledger *ledger, bool twice)
{
    AUTO_TRIALS trials = {0};
    size_t unreached = 0;
    for (size_t test = 0; test < ledger->lab->count; test++) {
        const struct hunted *known = &ledger->tests[test];
        bool is_due = known->alone == STATUS_NOT_RUN;
        if (twice)
            is_due = (is_due || known->alone == STATUS_PASSED) && !known->is_settled &&
                     !known->ran_twice;
        if (is_due && shard_owns(&ledger->shard, test))
            trial_list_add(&trials,
                           order_copy(&(struct order){.items = &test, .count = 1, .twice = twice}));
    }
    ledger_run(ledger, &trials);
    for (size_t i = 0; i < trials.count; i++) {
        unreached += trials.items[i].steps.count == 0;
        ledger->tests[trials.items[i].order.items[0]].ran_twice |=
            twice && trials.items[i].steps.count > 0;
    }
    return unreached;
}

/* The whole orders come first, since two trials find most of what there is. They may not take all
 * of the time, or nothing that they find could be confirmed. */
void hunt_first_steps(struct hunt *hunt, int64_t deadline_us)
{
    struct ledger *ledger = &hunt->ledger;
    int64_t now_us = ledger->lab->now_us(ledger->lab);
    ledger->deadline_us = now_us + (deadline_us - now_us) / 3 * 2;
    hunt->shortfall.whole_orders = hunt->shortfall.whole_orders && !whole_orders_run(ledger);
    ledger->deadline_us = deadline_us;
    suspects_settle(&hunt->suspects);
    hunt->shortfall.alone = run_each(ledger, false);
    ledger_fix_members(ledger);
    suspects_settle(&hunt->suspects);
}

struct order hunt_finished_alone(const struct hunt *hunt)
{
    const struct ledger *ledger = &hunt->ledger;
    struct order tests = order_declared(ledger->lab->count);
    ARRAY_KEEP(&tests, shard_owns(&ledger->shard, item) &&
                           ledger->tests[item].alone != STATUS_NOT_RUN &&
                           ledger->tests[item].alone != STATUS_CRASHED &&
                           ledger->tests[item].alone != STATUS_TIMEOUT);
    return tests;
}

static void settle(void *context)
{
    suspects_settle(&((struct hunt *)context)->suspects);
}

static void settle_and_extend(void *context)
{
    struct hunt *hunt = context;
    int64_t allowance_us = hunt->suspects.allowance_us;
    suspects_settle(&hunt->suspects);
    hunt->ledger.deadline_us += allowance_us - hunt->suspects.allowance_us;
}

void hunt_follow_evidence(struct hunt *hunt, const struct order *leavers, int64_t deadline_us,
                          bool excludes_confirming)
{
    hunt->ledger.deadline_us = deadline_us;
    hunt->shortfall.evidence = !evidence_follow(
        &hunt->ledger, leavers, excludes_confirming ? settle_and_extend : settle, hunt);
}

void hunt_twice(struct hunt *hunt, int64_t deadline_us)
{
    hunt->ledger.deadline_us = deadline_us;
    if (hunt->ledger.lab->can_repeat)
        hunt->shortfall.twice = run_each(&hunt->ledger, true);
    suspects_settle(&hunt->suspects);
}

void hunt_settle(struct hunt *hunt)
{
    hunt->ledger.deadline_us = hunt->suspects.allowance_us = INT64_MAX;
    suspects_settle(&hunt->suspects);
    suspects_check_failing(&hunt->suspects);
}

void hunt_cover_pairs(struct hunt *hunt, int64_t deadline_us)
{
    CLEANUP(cover_release) struct cover cover = {&hunt->ledger};
    hunt->ledger.deadline_us = deadline_us;
    ledger_fix_members(&hunt->ledger);
    while (!ledger_is_late(&hunt->ledger) && cover_more(&cover))
        suspects_settle(&hunt->suspects);
}

struct order hunt_conclude(struct hunt *hunt)
{
    struct ledger *ledger = &hunt->ledger;
    const struct hunt_hooks *hooks = &hunt->suspects.hooks;
    struct order unsettled = {0};
    ledger_fix_members(ledger);
    for (size_t test = 0; test < ledger->lab->count; test++) {
        const struct hunted *known = &ledger->tests[test];
        if (known->is_settled)
            continue;
        if (known->always_fails && !known->passed.ran)
            hooks->found(
                hooks->context,
                &(struct conclusion){FINDING_ALWAYS_FAILS, test, .evidence = {known->failures}}, 1);
        else if (status_is_failure(known->alone) || ledger_suspicion(ledger, test))
            ARRAY_PUSH(&unsettled, test);
    }
    return unsettled;
}

void hunt_release(struct hunt *hunt)
{
    suspects_release(&hunt->suspects);
    ledger_release(&hunt->ledger);
}
