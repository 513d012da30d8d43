/* The search among candidates. In the simulation a polluter stands for a piece of state that has to
 * be put back, and the brittle test passes once all of them are. */
#include "order/algorithm/cause.h"
#include "simulated_suite.h"

#include <criterion/criterion.h>

enum {
    CANDIDATES = 500
};

static struct simulation candidates(unsigned seed)
{
    struct simulation simulation = simulation_new(seed * FRAMEWORK_COUNT, CANDIDATES + 1);
    simulation.roles[simulation.victim] = ROLE_HARMLESS;
    simulation.roles[simulation.victim = CANDIDATES] = ROLE_VICTIM;
    simulation.is_brittle = true;
    return simulation;
}

Test(cause, hundreds_of_candidates_cost_a_few_trials)
{
    for (unsigned seed = 0; seed < 200; seed++) {
        struct simulation simulation = candidates(seed);
        simulation.lab.width = 1 + seed % 2;
        simulation_cast(&simulation, ROLE_POLLUTER, 1);
        AUTO_ORDER cause = cause_find(&simulation.lab);
        cr_assert(simulation_is_exactly_polluters(&simulation, &cause), "seed %u", seed);
        cr_assert_leq(simulation.lab.trials, 36, "seed %u: %zu", seed, simulation.lab.trials);
        simulation_release(&simulation);
    }
}

Test(cause, finds_pieces_that_have_to_go_back_together)
{
    for (unsigned seed = 0; seed < 100; seed++) {
        struct simulation simulation = candidates(seed);
        simulation_cast(&simulation, ROLE_POLLUTER, 2 + seed % 2);
        AUTO_ORDER cause = cause_find(&simulation.lab);
        cr_assert(simulation_is_exactly_polluters(&simulation, &cause), "seed %u", seed);
        simulation_release(&simulation);
    }
}

Test(cause, is_not_hidden_by_a_candidate_that_does_harm)
{
    for (unsigned seed = 0; seed < 100; seed++) {
        struct simulation simulation = candidates(seed);
        simulation_cast(&simulation, ROLE_POLLUTER, 1);
        simulation_cast(&simulation, ROLE_WRECKER, 1 + seed % 2);
        AUTO_ORDER cause = cause_find(&simulation.lab);
        cr_assert(simulation_is_exactly_polluters(&simulation, &cause), "seed %u", seed);
        simulation_release(&simulation);
    }
}

Test(cause, names_nothing_if_nothing_cures)
{
    struct simulation simulation = candidates(1);
    AUTO_ORDER cause = cause_find(&simulation.lab);
    cr_assert_eq(cause.count, 0);
    cr_assert_leq(simulation.lab.trials, 10);
    simulation_release(&simulation);
}
