/* A lab of imaginary tests. Test `victim` fails when all of its polluters have run and no cleaner
 * has run since any of them; a brittle one passes only then. */
#pragma once

#include "order/algorithm/trial.h"

enum role {
    ROLE_HARMLESS,
    ROLE_VICTIM,
    ROLE_POLLUTER,
    ROLE_CLEANER,
    ROLE_CRASHER,
    ROLE_WRECKER, /* The victim crashes after it. */
    ROLE_COIN
};

#define SIMULATED_TEST_US INT64_C(1000)

enum framework {
    ANY_ORDER,
    PREDICTED_SEEDS,
    OPAQUE_SEEDS,
    FRAMEWORK_COUNT
};

struct simulation {
    struct lab lab;
    enum role *roles;
    size_t victim, polluters;
    bool is_brittle;
    unsigned miss_percent;  /* How often pollution does no harm. */
    unsigned stray_percent; /* How often the victim fails for no reason. */
    size_t most_trials;     /* The lab stops after these, unless it is 0. */
    size_t tests_run;
    uint64_t random;
};

/* All are harmless but the victim. The framework and the width come from the seed. */
struct simulation simulation_new(uint64_t seed, size_t count);

/* Gives the role to so many tests that are still harmless. */
void simulation_cast(struct simulation *simulation, enum role role, size_t count);
bool simulation_is_exactly_polluters(const struct simulation *simulation,
                                     const struct order *tests);
void simulation_release(struct simulation *simulation);
