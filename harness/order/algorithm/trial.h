/* Experiments with the order of tests. The searches know tests only as numbers in declared order,
 * and run them through a lab, which is real processes or a simulation. */
#pragma once

#include "model/order.h"
#include "model/result.h"

struct trial_step {
    size_t test;
    enum status status;
    int64_t duration_us;
    bool ran_apart; /* No later test can have seen what it did to its process. */
};

struct treatment;

struct trial {
    struct order order;
    struct {
        ARRAY_OF(struct trial_step);
    } steps; /* What really ran. A crash or a timeout is the last step. */
    int64_t duration_us;
    bool was_ended;              /* The time was up, so its steps stop short of its order. */
    struct treatment *treatment; /* NULL, or what else a lab of real processes is to do. */
};

struct trial_list {
    ARRAY_OF(struct trial);
};

#define AUTO_TRIALS CLEANUP(trial_list_release) struct trial_list

enum status trial_status(const struct trial *trial, size_t test);

/* The tests that ran before this one, or all that ran if it did not. */
struct order trial_before(const struct trial *trial, size_t test);

/* Takes over the order. */
void trial_list_add(struct trial_list *trials, struct order order);
void trial_list_release(struct trial_list *trials);

struct lab {
    size_t count;   /* The number of tests. */
    unsigned width; /* How many trials run at once. A search may lower it. */
    bool follows_any_order, can_shuffle, can_repeat;
    size_t trials;     /* How many it has run. */
    bool stopped;      /* No trial will run any more, and no conclusion may be drawn. */
    int64_t cutoff_us; /* If not 0, `run` leaves out what it has not done by then. */
    /* NULL, or for each test a number that it shares with the tests of its file or group. */
    const uint64_t *families;

    /* Fills the steps of each trial that has none. */
    void (*run)(struct lab *lab, struct trial_list *trials);
    int64_t (*now_us)(struct lab *lab);
    /* NULL, or whether the test uses a file that trials write. */
    bool (*shares_files)(struct lab *lab, size_t test);
    /* NULL, or fills `tests` with the order that a seed should give to all tests. */
    void (*predict)(struct lab *lab, uint32_t seed, size_t *tests);
    /* NULL, or called with each smaller set of tests that is known to change `test`'s verdict.
     * `suspects` is NULL when the work on a test begins. */
    void (*narrowed)(struct lab *lab, size_t test, const struct order *suspects);
};

/* Runs the trials. One that dies before it comes to `test` runs again without the test that ended
 * it. If `hung` is not NULL, it marks those that timed out. */
void lab_reach(struct lab *lab, size_t test, struct trial_list *trials, bool *hung);
