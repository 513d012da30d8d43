#include "order/algorithm/evidence.h"

#include "base/clock.h"
#include "order/algorithm/seeds.h"

#include <stdlib.h>

enum {
    MOST_KNOWN_ORDERS = 32,
    SLOW_FACTOR = 10, /* A slow test takes this many times as long as the median one. */
    LEAVERS_PER_ROUND = 16,
    NEAR = 32,
    MOST_PAIRS_IN_TRIAL = 16,
    TRIALS_PER_SLOT = 4,
};

#define LONGEST_QUICK_US (100 * MILLISECOND_US)

/* An order that the lab can run, for one that cannot run them all. */
struct known_order {
    struct order order;
    size_t *places; /* For each test, its position from 1, or 0. */
};

struct evidence_search {
    struct ledger *ledger;
    void (*after_batch)(void *context);
    void *context;
    int64_t slow_us;
    struct {
        ARRAY_OF(struct known_order);
    } known;
    struct trial_list waiting;
    struct order packed; /* Pairs that will share a trial. */
};

static int compare_times(const void *left, const void *right)
{
    return COMPARE(*(const int64_t *)left, *(const int64_t *)right);
}

static void add_known(struct evidence_search *search, struct order order)
{
    size_t *places = xcalloc(search->ledger->lab->count, sizeof *places);
    for (size_t i = 0; i < order.count; i++)
        places[order.items[i]] = i + 1;
    ARRAY_PUSH(&search->known, (struct known_order){order, places});
}

static void open_search(struct evidence_search *search)
{
    struct ledger *ledger = search->ledger;
    struct lab *lab = ledger->lab;
    AUTO_FREE int64_t *times = xcalloc(lab->count, sizeof *times);
    for (size_t test = 0; test < lab->count; test++)
        times[test] = ledger->tests[test].duration_us;
    array_sort(times, lab->count, sizeof *times, compare_times);
    search->slow_us = LARGER(SLOW_FACTOR * times[lab->count / 2], LONGEST_QUICK_US);
    if (lab->follows_any_order)
        return;
    add_known(search, order_declared(lab->count));
    for (size_t i = 0;
         i < (lab->predict ? MOST_KNOWN_ORDERS : SMALLER(ledger->learnt.count, MOST_KNOWN_ORDERS));
         i++)
        add_known(search, lab->predict ? seed_order(lab, (uint32_t)i + 1)
                                       : order_copy(&ledger->learnt.items[i]));
}

static void close_search(struct evidence_search *search)
{
    for (size_t i = 0; i < search->known.count; i++) {
        order_release(&search->known.items[i].order);
        free(search->known.items[i].places);
    }
    free(search->known.items);
    trial_list_release(&search->waiting);
    order_release(&search->packed);
}

static void run_waiting(struct evidence_search *search)
{
    ledger_run(search->ledger, &search->waiting);
    trial_list_release(&search->waiting);
    if (search->after_batch)
        search->after_batch(search->context);
}

/* Takes over the order. */
static void add_trial(struct evidence_search *search, struct order order)
{
    if (order.count > 1)
        trial_list_add(&search->waiting, order);
    else
        order_release(&order);
    if (search->waiting.count >= (size_t)TRIALS_PER_SLOT * search->ledger->lab->width)
        run_waiting(search);
}

static void close_packed(struct evidence_search *search)
{
    struct order packed = search->packed;
    search->packed = (struct order){0};
    add_trial(search, packed);
}

static bool is_slow(const struct evidence_search *search, size_t test)
{
    return search->ledger->tests[test].duration_us > search->slow_us;
}

static bool may_suffer(const struct evidence_search *search, size_t test)
{
    const struct hunted *known = &search->ledger->tests[test];
    return !known->is_settled && !known->is_left_out && !ledger_suspicion(search->ledger, test);
}

static bool runs_in_turn(const struct known_order *known, const struct order *first, size_t test)
{
    size_t place = 0;
    for (size_t i = 0; i < first->count; i++) {
        if (known->places[first->items[i]] <= place)
            return false;
        place = known->places[first->items[i]];
    }
    return place < known->places[test];
}

/* The first known order with the test after those others, or NULL. */
static const struct known_order *order_for(const struct evidence_search *search,
                                           const struct order *first, size_t test)
{
    for (size_t i = 0; i < search->known.count; i++)
        if (runs_in_turn(&search->known.items[i], first, test))
            return &search->known.items[i];
    return NULL;
}

static bool is_swept(const struct evidence_search *search, const struct order *first, size_t test,
                     bool slow)
{
    return may_suffer(search, test) && is_slow(search, test) == slow &&
           order_find(first, test) == first->count;
}

/* With one cleaner, any victim comes before it in one of the two directions. */
static void sweep(struct evidence_search *search, const struct order *first, bool slow)
{
    struct lab *lab = search->ledger->lab;
    size_t leaver = first->items[first->count - 1];
    if (first->count == 1) {
        if (!slow && search->ledger->tests[leaver].was_swept)
            return;
        search->ledger->tests[leaver].was_swept = true;
    }
    for (int back = 0; lab->follows_any_order && back < (slow ? 1 : 2); back++) {
        AUTO_ORDER order = order_copy(first);
        for (size_t step = 1; step < lab->count; step++) {
            size_t test = (leaver + (back ? lab->count - step : step)) % lab->count;
            if (is_swept(search, first, test, slow))
                ARRAY_PUSH(&order, test);
        }
        if (order.count > first->count)
            add_trial(search, order_copy(&order));
    }
    for (size_t i = 0; i < search->known.count; i++) {
        const struct known_order *each = &search->known.items[i];
        AUTO_ORDER order = order_copy(&each->order);
        ARRAY_KEEP(&order, order_find(first, item) < first->count ||
                               (is_swept(search, first, item, slow) &&
                                order_for(search, first, item) == each));
        if (order.count > first->count)
            add_trial(search, order_copy(&order));
    }
}

static bool are_related(const struct lab *lab, size_t test, size_t other)
{
    return !lab->families || lab->families[test] == lab->families[other];
}

/* Pairs from different families hardly disturb one another, so they can save a process. */
static void add_pair(struct evidence_search *search, size_t leaver, size_t test)
{
    struct lab *lab = search->ledger->lab;
    const struct known_order *known = order_for(search, &ORDER_OF(leaver), test);
    if (!lab->follows_any_order && !known)
        return;
    bool fits = lab->follows_any_order && search->packed.count < (size_t)2 * MOST_PAIRS_IN_TRIAL;
    for (size_t i = 0; fits && i < search->packed.count; i++)
        fits = !are_related(lab, search->packed.items[i], leaver) &&
               !are_related(lab, search->packed.items[i], test);
    if (!fits)
        close_packed(search);
    search->packed.seed = known ? known->order.seed : 0;
    ARRAY_PUSH(&search->packed, leaver);
    ARRAY_PUSH(&search->packed, test);
}

static void run_pairs(struct evidence_search *search, const struct order *leavers, bool near,
                      bool slow)
{
    struct ledger *ledger = search->ledger;
    size_t count = ledger->lab->count;
    for (size_t distance = 1; distance < (near ? SMALLER(NEAR, count) : count); distance++) {
        for (size_t i = 0; i < 2 * leavers->count && !ledger_is_late(ledger); i++) {
            size_t leaver = leavers->items[i / 2];
            size_t test = i % 2 ? leaver - distance : leaver + distance;
            if (test < count && may_suffer(search, test) &&
                (distance < NEAR && are_related(ledger->lab, leaver, test)) == near &&
                (is_slow(search, leaver) || is_slow(search, test)) == slow &&
                !ledger_has_pair(ledger, leaver, test))
                add_pair(search, leaver, test);
        }
    }
}

static void run_sweeps(struct evidence_search *search, const struct order *leavers,
                       bool slow_leavers, bool slow_tests)
{
    for (size_t i = 0; i < leavers->count && !ledger_is_late(search->ledger); i++)
        if (is_slow(search, leavers->items[i]) == slow_leavers)
            sweep(search, &ORDER_OF(leavers->items[i]), slow_tests);
}

enum pass {
    QUICK_LEAVERS,
    SLOW_LEAVERS,
    FAR_PAIRS,
    SLOW_TESTS,
    PASS_COUNT
};

static void run_pass(struct evidence_search *search, const struct order *leavers, enum pass pass)
{
    bool is_first = pass == QUICK_LEAVERS || pass == SLOW_LEAVERS;
    if (is_first) {
        run_sweeps(search, leavers, pass == SLOW_LEAVERS, false);
    } else if (pass == SLOW_TESTS) {
        run_sweeps(search, leavers, false, true);
        run_sweeps(search, leavers, true, true);
    }
    run_waiting(search);
    if (pass != SLOW_TESTS)
        run_pairs(search, leavers, is_first, pass == SLOW_LEAVERS);
    close_packed(search);
    run_waiting(search);
}

bool evidence_follow(struct ledger *ledger, const struct order *leavers,
                     void (*after_batch)(void *context), void *context)
{
    CLEANUP(close_search) struct evidence_search search = {ledger, after_batch, context};
    open_search(&search);
    for (enum pass pass = 0; pass < PASS_COUNT; pass++) {
        for (size_t first = 0; first < leavers->count; first += LEAVERS_PER_ROUND) {
            AUTO_ORDER some =
                order_slice(leavers, first, SMALLER(first + LEAVERS_PER_ROUND, leavers->count));
            run_pass(&search, &some, pass);
            if (ledger_is_late(ledger))
                return false;
        }
    }
    return true;
}

void evidence_sweep(struct ledger *ledger, const struct order *first, int64_t most_us)
{
    CLEANUP(close_search) struct evidence_search search = {ledger};
    int64_t cost_us = 0;
    open_search(&search);
    for (size_t test = 0; test < ledger->lab->count; test++)
        if (is_swept(&search, first, test, false) || order_find(first, test) < first->count)
            cost_us += ledger->tests[test].duration_us;
    if (cost_us > most_us)
        return;
    sweep(&search, first, false);
    run_waiting(&search);
}
