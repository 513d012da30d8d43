/* Runs a lab's tests in many orders, and finds out about each test whose verdict changes. Call the
 * steps in the order of this file. Each searches until its deadline, on the lab's clock. */
#pragma once

#include "order/algorithm/suspects.h"

/* What the time did not allow. */
struct hunt_shortfall {
    bool whole_orders, evidence;
    size_t alone, twice; /* Numbers of tests. */
};

struct hunt {
    struct ledger ledger;
    struct suspects suspects;
    struct hunt_shortfall shortfall;
};

/* Confirming may take any time until `suspects.allowance_us` is lowered. */
void hunt_open(struct hunt *hunt, struct lab *lab, struct shard shard, struct hunt_hooks hooks);

/* Reports no finding for this test, because it has one or is expected to fail. It still runs. */
void hunt_excuse(struct hunt *hunt, size_t test);

/* Runs all tests in both directions, and then each alone. A later call does what is left. */
void hunt_first_steps(struct hunt *hunt, int64_t deadline_us);

/* This shard's tests that come to an end when they run alone. */
struct order hunt_finished_alone(const struct hunt *hunt);

/* See evidence.h. With `excludes_confirming`, the time that takes is added to the deadline. */
void hunt_follow_evidence(struct hunt *hunt, const struct order *leavers, int64_t deadline_us,
                          bool excludes_confirming);

/* Runs each test twice in a row. It comes late, since a test's other culprits say more. */
void hunt_twice(struct hunt *hunt, int64_t deadline_us);

/* Settles the suspects that were put off, and the tests that have never passed. */
void hunt_settle(struct hunt *hunt);

/* Runs orders with new pairs in them, until no more can be had. */
void hunt_cover_pairs(struct hunt *hunt, int64_t deadline_us);

/* Reports the tests that always fail, and returns those that are left unsettled. It runs no trial.
 */
struct order hunt_conclude(struct hunt *hunt);
void hunt_release(struct hunt *hunt);
