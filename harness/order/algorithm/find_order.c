#include "order/algorithm/find_order.h"

#include "base/hash.h"
#include "order/algorithm/seeds.h"

#include <stdlib.h>

enum {
    FIRST_ORDERS = 6,
    FURTHER_ORDERS = 24,
    SEEDS_COMPARED = 16,
    PAIRS_PER_SLOT = 8
};

struct exploration {
    struct inquiry *inquiry;
    uint64_t random;
    unsigned orders;
    bool *hung, *paired;
    bool *can_precede; /* Whether each test has run before the inquiry's, under seeds[test]. */
    uint32_t *seeds;
};

static bool adopt_first_effective(struct inquiry *inquiry, struct trial_list *trials, bool *hung)
{
    lab_reach(inquiry->lab, inquiry->test, trials, hung);
    for (size_t i = 0; i < trials->count; i++) {
        if (inquiry_sees_effect(inquiry, &trials->items[i])) {
            inquiry_narrow(inquiry, trial_before(&trials->items[i], inquiry->test));
            return true;
        }
    }
    return false;
}

bool find_order_in(struct inquiry *inquiry, const struct order *order)
{
    AUTO_TRIALS trials = {0};
    size_t end = order_find(order, inquiry->test) + 1;
    trial_list_add(&trials, order_slice(order, 0, order->seed ? order->count : end));
    return adopt_first_effective(inquiry, &trials, NULL);
}

bool find_order_by_repeating(struct inquiry *inquiry)
{
    struct order twice = {.items = &inquiry->test, .count = 1, .twice = true};
    return inquiry->lab->can_repeat && !inquiry->fails_alone && find_order_in(inquiry, &twice);
}

/* All the other tests, or as many as a seed puts before the inquiry's. */
static struct order next_predecessors(struct exploration *exploration)
{
    struct lab *lab = exploration->inquiry->lab;
    size_t test = exploration->inquiry->test;
    struct order best = exploration->orders < 2 && lab->follows_any_order
                            ? order_declared(lab->count)
                            : seed_random_order(lab, &exploration->random);
    if (exploration->orders == 1 && lab->follows_any_order)
        order_reverse(&best);
    for (unsigned i = 1; best.seed && lab->predict && i < SEEDS_COMPARED; i++) {
        AUTO_ORDER other = seed_random_order(lab, &exploration->random);
        if (order_find(&other, test) > order_find(&best, test))
            order_replace(&best, order_copy(&other));
    }
    if (!lab->follows_any_order && (!best.seed || lab->predict))
        best.count = order_find(&best, test);
    return best;
}

static void add_next_order(struct exploration *exploration, struct trial_list *trials)
{
    AUTO_ORDER all = next_predecessors(exploration);
    AUTO_ORDER before = {.seed = all.seed};
    /* Leaving tests out at random gets past cleaners that a fixed order would always put last. */
    bool thinned = exploration->orders >= FIRST_ORDERS && exploration->orders % 2 == 1;
    for (size_t i = 0; i < all.count; i++)
        if (all.items[i] != exploration->inquiry->test && !exploration->hung[all.items[i]] &&
            !(thinned && random_below(&exploration->random, 2)))
            ARRAY_PUSH(&before, all.items[i]);
    inquiry_add_trial(exploration->inquiry, &before, trials);
    exploration->orders++;
}

static void note_predecessors(struct exploration *exploration, const struct trial *trial)
{
    AUTO_ORDER before = trial_before(trial, exploration->inquiry->test);
    for (size_t i = 0; i < before.count; i++) {
        exploration->can_precede[before.items[i]] = true;
        exploration->seeds[before.items[i]] = before.seed;
    }
}

static bool try_orders(struct exploration *exploration, unsigned total)
{
    struct lab *lab = exploration->inquiry->lab;
    while (exploration->orders < total && !lab->stopped) {
        AUTO_TRIALS trials = {0};
        while (trials.count < lab->width && exploration->orders < total)
            add_next_order(exploration, &trials);
        if (adopt_first_effective(exploration->inquiry, &trials, exploration->hung))
            return true;
        for (size_t i = 0; i < trials.count; i++)
            note_predecessors(exploration, &trials.items[i]);
    }
    return false;
}

/* The test's neighbours come first, since they share the most with it. */
static bool try_pairs(struct exploration *exploration)
{
    struct lab *lab = exploration->inquiry->lab;
    size_t test = exploration->inquiry->test;
    for (size_t step = 1; step < 2 * lab->count && !lab->stopped;) {
        AUTO_TRIALS trials = {0};
        for (; step < 2 * lab->count && trials.count < PAIRS_PER_SLOT * lab->width; step++) {
            size_t other = step % 2 ? test - (step + 1) / 2 : test + step / 2;
            if (other >= lab->count || !exploration->can_precede[other] ||
                exploration->paired[other])
                continue;
            struct order before = {.items = &other, .count = 1, .seed = exploration->seeds[other]};
            inquiry_add_trial(exploration->inquiry, &before, &trials);
            exploration->paired[other] = true;
        }
        if (adopt_first_effective(exploration->inquiry, &trials, NULL))
            return true;
    }
    return false;
}

bool find_order_by_searching(struct inquiry *inquiry, bool thorough)
{
    size_t count = inquiry->lab->count;
    AUTO_FREE bool *flags = xcalloc(3 * count, sizeof *flags);
    AUTO_FREE uint32_t *seeds = xcalloc(count, sizeof *seeds);
    struct exploration exploration = {.inquiry = inquiry,
                                      .hung = flags,
                                      .paired = flags + count,
                                      .can_precede = flags + 2 * count,
                                      .seeds = seeds};
    if (count < 2)
        return false;
    return try_orders(&exploration, FIRST_ORDERS) ||
           (thorough &&
            (try_pairs(&exploration) || try_orders(&exploration, FIRST_ORDERS + FURTHER_ORDERS) ||
             try_pairs(&exploration)));
}
