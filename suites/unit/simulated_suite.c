#include "simulated_suite.h"

#include "base/hash.h"

#include <stdlib.h>

static void shuffle_all(struct lab *lab, uint32_t seed, size_t *tests)
{
    uint64_t random = seed;
    for (size_t test = 0; test < lab->count; test++)
        tests[test] = test;
    if (seed)
        order_shuffle(&(struct order){.items = tests, .count = lab->count}, &random);
}

static struct order as_it_runs(struct lab *lab, const struct order *wanted)
{
    if (lab->follows_any_order)
        return order_copy(wanted);
    struct order order = order_declared(lab->count);
    AUTO_FREE bool *is_wanted = xcalloc(lab->count, sizeof *is_wanted);
    for (size_t i = 0; i < wanted->count; i++)
        is_wanted[wanted->items[i]] = true;
    shuffle_all(lab, wanted->seed, order.items);
    order.count = 0;
    for (size_t i = 0; i < lab->count; i++)
        if (is_wanted[order.items[i]])
            order.items[order.count++] = order.items[i];
    return order;
}

static bool happens(struct simulation *simulation, unsigned percent)
{
    return random_below(&simulation->random, 100) < percent;
}

static enum status run_test(struct simulation *simulation, size_t test, size_t *pollution)
{
    enum role role = simulation->roles[test];
    simulation->tests_run++;
    *pollution = role == ROLE_CLEANER ? 0 : *pollution + (role == ROLE_POLLUTER);
    if (role == ROLE_CRASHER)
        return STATUS_CRASHED;
    if (role != ROLE_VICTIM)
        return role == ROLE_COIN && happens(simulation, 50) ? STATUS_FAILED : STATUS_PASSED;
    bool is_affected = simulation->polluters > 0 && *pollution == simulation->polluters &&
                       !happens(simulation, simulation->miss_percent);
    return is_affected != simulation->is_brittle || happens(simulation, simulation->stray_percent)
               ? STATUS_FAILED
               : STATUS_PASSED;
}

static void run_trial(struct simulation *simulation, struct trial *trial)
{
    AUTO_ORDER order = as_it_runs(&simulation->lab, &trial->order);
    enum status status = STATUS_PASSED;
    size_t pollution = 0;
    bool is_wrecked = false;
    for (size_t i = 0; i < order.count && status != STATUS_CRASHED; i++) {
        status = run_test(simulation, order.items[i], &pollution);
        is_wrecked |= simulation->roles[order.items[i]] == ROLE_WRECKER;
        if (is_wrecked && order.items[i] == simulation->victim)
            status = STATUS_CRASHED;
        ARRAY_PUSH(&trial->steps, (struct trial_step){order.items[i], status, SIMULATED_TEST_US});
    }
    simulation->lab.stopped = ++simulation->lab.trials == simulation->most_trials;
}

static int64_t read_clock(struct lab *lab)
{
    return (int64_t)((struct simulation *)lab)->tests_run * SIMULATED_TEST_US;
}

static void run_trials(struct lab *lab, struct trial_list *trials)
{
    for (size_t i = 0; i < trials->count && !lab->stopped; i++)
        if (trials->items[i].steps.count == 0 &&
            (!lab->cutoff_us || read_clock(lab) < lab->cutoff_us))
            run_trial((struct simulation *)lab, &trials->items[i]);
}

struct simulation simulation_new(uint64_t seed, size_t count)
{
    enum framework framework = seed % FRAMEWORK_COUNT;
    struct simulation simulation = {
        .lab = {.count = count,
                .width = 1U << (seed / FRAMEWORK_COUNT % 4),
                .follows_any_order = framework == ANY_ORDER,
                .can_shuffle = framework != ANY_ORDER,
                .can_repeat = true,
                .run = run_trials,
                .now_us = read_clock,
                .predict = framework == PREDICTED_SEEDS ? shuffle_all : NULL},
        .roles = xcalloc(count, sizeof *simulation.roles),
        .random = seed};
    simulation.victim = random_below(&simulation.random, count);
    simulation.roles[simulation.victim] = ROLE_VICTIM;
    return simulation;
}

void simulation_cast(struct simulation *simulation, enum role role, size_t count)
{
    simulation->polluters += role == ROLE_POLLUTER ? count : 0;
    while (count > 0) {
        size_t test = random_below(&simulation->random, simulation->lab.count);
        if (simulation->roles[test] == ROLE_HARMLESS) {
            simulation->roles[test] = role;
            count--;
        }
    }
}

bool simulation_is_exactly_polluters(const struct simulation *simulation, const struct order *tests)
{
    for (size_t i = 0; i < tests->count; i++)
        if (simulation->roles[tests->items[i]] != ROLE_POLLUTER)
            return false;
    return tests->count == simulation->polluters;
}

void simulation_release(struct simulation *simulation)
{
    free(simulation->roles);
}
