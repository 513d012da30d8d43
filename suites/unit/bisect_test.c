/* Seeded properties of the search, against simulated suites. */
#include "base/hash.h"
#include "order/algorithm/bisect.h"
#include "order/algorithm/seeds.h"
#include "simulated_suite.h"

#include <criterion/criterion.h>

enum {
    SEEDS = 300
};

static struct conclusion bisect_declared(struct simulation *simulation)
{
    AUTO_ORDER start = order_declared(simulation->lab.count);
    return bisect(&simulation->lab, &(struct bisect_request){.test = simulation->victim,
                                                             .start = &start,
                                                             .alone_before = STATUS_NOT_RUN,
                                                             .thorough = true});
}

/* Fails the test if a bystander is blamed. Releases the simulation. */
static enum finding_kind kind_found(struct simulation *simulation, unsigned seed)
{
    struct conclusion conclusion = bisect_declared(simulation);
    if (finding_kind_has_culprits(conclusion.kind))
        cr_assert(simulation->polluters > 0 &&
                      simulation_is_exactly_polluters(simulation, &conclusion.culprits),
                  "seed %u blames the wrong tests", seed);
    order_release(&conclusion.culprits);
    simulation_release(simulation);
    return conclusion.kind;
}

static struct simulation with_bystanders(unsigned seed)
{
    struct simulation simulation = simulation_new(seed, 20 + seed % 100);
    simulation_cast(&simulation, ROLE_CRASHER, seed % 5 / 2);
    simulation_cast(&simulation, ROLE_COIN, seed % 7 / 2);
    return simulation;
}

Test(bisect, finds_one_culprit_behind_any_cleaners)
{
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        struct simulation simulation = with_bystanders(seed);
        simulation_cast(&simulation, ROLE_POLLUTER, 1);
        simulation_cast(&simulation, ROLE_CLEANER, seed % 11);
        simulation.is_brittle = seed % 5 == 0;
        cr_assert_eq(kind_found(&simulation, seed),
                     seed % 5 == 0 ? FINDING_BRITTLE : FINDING_VICTIM, "seed %u", seed);
    }
}

Test(bisect, finds_culprits_that_only_harm_together)
{
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        struct simulation simulation = with_bystanders(seed);
        simulation_cast(&simulation, ROLE_POLLUTER, 2 + seed % 5 / 3);
        cr_assert_eq(kind_found(&simulation, seed), FINDING_VICTIM, "seed %u", seed);
    }
}

Test(bisect, blames_no_bystander_under_noise)
{
    unsigned found = 0;
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        struct simulation simulation = with_bystanders(seed);
        simulation_cast(&simulation, ROLE_POLLUTER, 1 + seed % 5 / 3);
        simulation_cast(&simulation, ROLE_CLEANER, seed % 7 / 4);
        simulation.miss_percent = (unsigned)random_below(&simulation.random, 50);
        simulation.stray_percent = (unsigned)random_below(&simulation.random, 3);
        found += kind_found(&simulation, seed) == FINDING_VICTIM;
    }
    cr_assert_geq(found, SEEDS * 3 / 4, "only %u found", found);
}

Test(bisect, calls_chance_flaky_at_any_rate)
{
    for (unsigned seed = 0; seed < 4 * SEEDS; seed++) {
        struct simulation simulation = with_bystanders(seed);
        simulation.stray_percent = 20 + seed % 61;
        cr_assert_eq(kind_found(&simulation, seed), FINDING_FLAKY, "seed %u", seed);
    }
}

Test(bisect, tells_always_from_never)
{
    for (unsigned seed = 0; seed < 24; seed++) {
        struct simulation simulation = with_bystanders(seed);
        simulation.is_brittle = seed < 12;
        cr_assert_eq(kind_found(&simulation, seed),
                     seed < 12 ? FINDING_ALWAYS_FAILS : FINDING_NONE);
    }
}

Test(bisect, needs_few_trials_and_few_runs_of_the_suite)
{
    for (unsigned seed = 0; seed < 20; seed++) {
        struct simulation simulation = simulation_new(12 * seed, 10000);
        simulation_cast(&simulation, ROLE_POLLUTER, 1);
        cr_assert_eq(kind_found(&simulation, seed), FINDING_VICTIM);
        cr_assert_leq(simulation.lab.trials, 45);
        cr_assert_leq(simulation.tests_run, 3 * 10000 + 100);
    }
}

Test(bisect, concludes_nothing_when_stopped_and_keeps_the_culprits_among_the_suspects)
{
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        struct simulation simulation = simulation_new(seed, 200);
        size_t kept = 0;
        simulation_cast(&simulation, ROLE_POLLUTER, 2);
        simulation.most_trials = 1 + seed % 37;
        struct conclusion conclusion = bisect_declared(&simulation);
        cr_assert_eq(conclusion.kind, FINDING_UNFINISHED, "seed %u", seed);
        for (size_t i = 0; i < conclusion.culprits.count; i++)
            kept += simulation.roles[conclusion.culprits.items[i]] == ROLE_POLLUTER;
        cr_assert(conclusion.culprits.count == 0 || kept == 2, "seed %u", seed);
        order_release(&conclusion.culprits);
        simulation_release(&simulation);
    }
}

Test(bisect, fits_a_seed_to_a_short_order)
{
    struct simulation simulation = simulation_new(PREDICTED_SEEDS, 30);
    AUTO_TRIALS trials = {0};
    struct order wanted = order_declared(6);
    order_reverse(&wanted);
    cr_assert(seed_fit(&simulation.lab, &wanted));
    trial_list_add(&trials, wanted);
    simulation.lab.run(&simulation.lab, &trials);
    for (size_t i = 0; i < 6; i++)
        cr_assert_eq(trials.items[0].steps.items[i].test, 5 - i);
    simulation_release(&simulation);
}
