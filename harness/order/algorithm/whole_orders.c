#include "order/algorithm/whole_orders.h"

#include "base/clock.h"
#include "order/algorithm/seeds.h"

enum {
    LEAST_SHUFFLES = 3,
    MOST_WHOLE_RUNS = 4,
};

#define CHEAP_SHUFFLING_US (5 * SECOND_US)

struct whole_runs {
    struct ledger *ledger;
    bool *hangs;      /* For each test. */
    int64_t order_us; /* The average time of an order. */
    bool is_unfinished;
};

/* For each of the first `count` trials that was cut short, its order without any fatal test. */
static struct trial_list without_fatal_tests(struct whole_runs *runs,
                                             const struct trial_list *trials, size_t count)
{
    struct trial_list mended = {0};
    AUTO_FREE bool *is_fatal = xcalloc(runs->ledger->lab->count, sizeof *is_fatal);
    for (size_t i = 0; i < trials->count; i++) {
        const struct trial *trial = &trials->items[i];
        runs->is_unfinished |= trial->was_ended || trial->steps.count == 0;
        if (!trial_is_cut_short(trial))
            continue;
        struct trial_step last = trial->steps.items[trial->steps.count - 1];
        is_fatal[last.test] = true;
        runs->hangs[last.test] |= last.status == STATUS_TIMEOUT;
    }
    for (size_t i = 0; i < count; i++) {
        AUTO_ORDER order = order_copy(&trials->items[i].order);
        ARRAY_KEEP(&order, !is_fatal[item]);
        if (trial_is_cut_short(&trials->items[i]) && order.count > 1)
            trial_list_add(&mended, order_copy(&order));
    }
    return mended;
}

/* Tests after a crash never meet those before it, so an order that is cut short runs again without
 * the fatal tests. Takes over the trials. */
static void run_orders(struct whole_runs *runs, struct trial_list trials)
{
    for (int round = 0; round < MOST_WHOLE_RUNS && trials.count > 0; round++) {
        size_t planned = trials.count;
        ledger_run(runs->ledger, &trials);
        if (round == 0)
            ledger_learn(runs->ledger, &trials, planned);
        for (size_t i = 0; round == 0 && i < trials.count; i++)
            runs->order_us += trials.items[i].duration_us / (int64_t)planned;
        struct trial_list mended = without_fatal_tests(runs, &trials, planned);
        trial_list_release(&trials);
        trials = mended;
    }
    trial_list_release(&trials);
}

/* Each shuffle halves the pairs that have only run in declared order, so a quick suite is shuffled
 * until none should be left. */
static void run_shuffles(struct whole_runs *runs)
{
    struct ledger *ledger = runs->ledger;
    struct trial_list trials = {0};
    uint64_t pairs_left = (uint64_t)ledger->lab->count * ledger->lab->count << LEAST_SHUFFLES;
    for (int64_t count = 0; pairs_left > 1; count++, pairs_left /= 2) {
        if (count >= LEAST_SHUFFLES && count * runs->order_us >= CHEAP_SHUFFLING_US)
            break;
        struct order order = seed_random_order(ledger->lab, &ledger->random);
        ARRAY_KEEP(&order, !runs->hangs[item]);
        trial_list_add(&trials, order);
    }
    run_orders(runs, trials);
}

bool whole_orders_run(struct ledger *ledger)
{
    struct trial_list trials = {0};
    AUTO_FREE bool *hangs = xcalloc(ledger->lab->count, sizeof *hangs);
    struct whole_runs runs = {ledger, hangs};
    AUTO_ORDER order = order_declared(ledger->lab->count);
    bool needs_shuffles = false;
    if (order.count < 2)
        return true;
    if (shard_owns(&ledger->shard, 0))
        trial_list_add(&trials, order_copy(&order));
    if (shard_owns(&ledger->shard, 1)) {
        order_reverse(&order);
        needs_shuffles = !seed_fit(ledger->lab, &order);
        trial_list_add(&trials, order_copy(&order));
    }
    run_orders(&runs, trials);
    if (needs_shuffles)
        run_shuffles(&runs);
    return !runs.is_unfinished;
}
