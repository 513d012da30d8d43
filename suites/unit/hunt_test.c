/* Seeded properties of a whole hunt, against simulated suites. */
#include "base/clock.h"
#include "order/algorithm/hunt.h"
#include "order/algorithm/leavers.h"
#include "simulated_suite.h"

#include <criterion/criterion.h>
#include <stdlib.h>

Test(pairs, rows_hold_each_pair_once_across_shards)
{
    for (size_t tests = 1; tests < 24; tests++) {
        uint64_t total = 0;
        for (unsigned index = 1; index <= 3; index++) {
            struct pairs pairs = {.tests = tests, .shard = {index, 3, 0}};
            for (size_t row = 0; row < pairs_row_count(&pairs); row++) {
                AUTO_ORDER order = pairs_row(&pairs, row);
                for (size_t i = 1; shard_owns(&pairs.shard, row) && i < order.count; i++)
                    pairs_add(&pairs, order.items[i - 1], order.items[i]);
            }
            cr_assert_eq(pairs.covered, pairs_total(&pairs), "%zu tests", tests);
            total += pairs.covered;
            pairs_release(&pairs);
        }
        cr_assert_eq(total, tests * (tests - 1));
    }
}

struct haul {
    const struct simulation *simulation;
    unsigned right, wrong, groups;
};

static void note_conclusions(void *context, const struct conclusion *conclusions, size_t count)
{
    struct haul *haul = context;
    haul->groups++;
    for (const struct conclusion *each = conclusions; each < conclusions + count; each++) {
        enum role role = haul->simulation->roles[each->test];
        if (role == ROLE_VICTIM &&
            simulation_is_exactly_polluters(haul->simulation, &each->culprits))
            haul->right++;
        else if (role != ROLE_CRASHER || each->kind != FINDING_ALWAYS_FAILS)
            haul->wrong++;
    }
}

#define AUTO_HUNT CLEANUP(hunt_release) struct hunt

static void start_hunt(struct hunt *hunt, struct simulation *simulation, struct shard shard,
                       struct haul *haul)
{
    hunt_open(hunt, &simulation->lab, shard, (struct hunt_hooks){haul, note_conclusions});
    hunt_first_steps(hunt, INT64_MAX);
}

/* Returns how many pairs stay uncovered. */
static uint64_t hunt_shard(struct simulation *simulation, struct shard shard, struct haul *haul)
{
    AUTO_HUNT hunt;
    start_hunt(&hunt, simulation, shard, haul);
    hunt_twice(&hunt, INT64_MAX);
    hunt_settle(&hunt);
    hunt_cover_pairs(&hunt, INT64_MAX);
    AUTO_ORDER unsettled = hunt_conclude(&hunt);
    cr_assert_eq(unsettled.count, 0);
    return pairs_total(&hunt.ledger.pairs) - hunt.ledger.pairs.covered;
}

Test(hunt, covers_all_pairs_and_so_finds_a_polluter_among_cleaners)
{
    for (unsigned seed = 0; seed < 96; seed++) {
        size_t count = 15 + seed % 10, crashers = seed % 5 == 0;
        unsigned shards = crashers ? 0 : seed % 7 / 2;
        struct simulation simulation = simulation_new(seed, count);
        struct haul haul = {.simulation = &simulation};
        uint64_t left = 0;
        simulation_cast(&simulation, ROLE_POLLUTER, 1);
        simulation_cast(&simulation, ROLE_CLEANER, count - 4);
        simulation_cast(&simulation, ROLE_CRASHER, crashers);
        for (unsigned index = 1; index <= LARGER(shards, 1); index++)
            left += hunt_shard(&simulation, (struct shard){index, shards, 0}, &haul);
        cr_assert(haul.right >= 1 && haul.wrong == 0, "seed %u", seed);
        cr_assert_eq(left, crashers * (count - 1), "seed %u leaves %d", seed, (int)left);
        simulation_release(&simulation);
    }
}

Test(hunt, puts_any_polluter_before_its_victim_in_the_first_steps)
{
    for (unsigned seed = 0; seed < 60; seed++) {
        struct simulation simulation = simulation_new(seed, 60);
        struct haul haul = {.simulation = &simulation};
        simulation_cast(&simulation, ROLE_POLLUTER, 1);
        simulation_cast(&simulation, ROLE_CRASHER, seed % 4);
        AUTO_HUNT hunt;
        start_hunt(&hunt, &simulation, (struct shard){0}, &haul);
        cr_assert(haul.right == 1 && haul.wrong == 0, "seed %u", seed);
        simulation_release(&simulation);
    }
}

static struct order tests_that_leave_something(const struct simulation *simulation)
{
    struct order tests = order_declared(simulation->lab.count);
    ARRAY_KEEP(&tests, simulation->roles[item] == ROLE_POLLUTER);
    return tests;
}

Test(hunt, finds_a_victim_behind_a_cleaner_in_a_few_runs_of_the_suite)
{
    for (unsigned seed = 0; seed < 60; seed++) {
        struct simulation simulation = simulation_new(seed * FRAMEWORK_COUNT + seed % 2, 2000);
        struct haul haul = {.simulation = &simulation};
        simulation_cast(&simulation, ROLE_POLLUTER, 1);
        simulation_cast(&simulation, ROLE_CLEANER, 1);
        AUTO_HUNT hunt;
        AUTO_ORDER leavers = tests_that_leave_something(&simulation);
        start_hunt(&hunt, &simulation, (struct shard){0}, &haul);
        size_t tests_before = simulation.tests_run;
        hunt_follow_evidence(&hunt, &leavers, INT64_MAX, false);
        cr_assert(haul.right == 1 && haul.wrong == 0, "seed %u", seed);
        cr_assert_leq(simulation.tests_run - tests_before, 8 * 2000, "seed %u", seed);
        simulation_release(&simulation);
    }
}

Test(hunt, confirms_the_victims_of_one_culprit_together)
{
    enum {
        VICTIMS = 30
    };
    for (unsigned seed = 0; seed < 40; seed++) {
        struct simulation simulation = simulation_new(seed * FRAMEWORK_COUNT, 100);
        struct haul haul = {.simulation = &simulation};
        simulation_cast(&simulation, ROLE_POLLUTER, 1);
        simulation_cast(&simulation, ROLE_VICTIM, VICTIMS - 1);
        AUTO_HUNT hunt;
        start_hunt(&hunt, &simulation, (struct shard){0}, &haul);
        cr_assert(haul.right == VICTIMS && haul.wrong == 0 && haul.groups == 1, "seed %u", seed);
        cr_assert_leq(simulation.lab.trials, 100 + 3 * VICTIMS + 40, "seed %u", seed);
        simulation_release(&simulation);
    }
}

Test(hunt, says_what_its_time_did_not_allow_and_goes_on_later)
{
    struct simulation simulation = simulation_new(ANY_ORDER, 100);
    struct haul haul = {.simulation = &simulation};
    AUTO_HUNT hunt;
    hunt_open(&hunt, &simulation.lab, (struct shard){0},
              (struct hunt_hooks){&haul, note_conclusions});
    hunt_first_steps(&hunt, 260 * SIMULATED_TEST_US);
    cr_assert(!hunt.shortfall.whole_orders);
    cr_assert_eq(hunt.shortfall.alone, 40);
    hunt_first_steps(&hunt, INT64_MAX);
    cr_assert_eq(hunt.shortfall.alone, 0);
    cr_assert_eq(simulation.tests_run, 300);
    simulation_release(&simulation);
}

Test(leavers, one_that_alone_changes_something_comes_before_those_that_all_do_alike)
{
    struct leaving_list leavings = {0};
    for (size_t test = 0; test < 50; test++)
        ARRAY_PUSH(&leavings, (struct leaving){test, .place = 1, .value = 7, .weight = 3});
    ARRAY_PUSH(&leavings, (struct leaving){20, .place = 2, .weight = 1});
    ARRAY_PUSH(&leavings, (struct leaving){30, .place = 3, .weight = 3});
    AUTO_ORDER leavers = leavers_rank(&leavings, 50);
    cr_assert_eq(leavers.count, 3);
    cr_assert(leavers.items[0] == 30 && leavers.items[1] == 0 && leavers.items[2] == 20);
    free(leavings.items);
}
