/* Turns the tests whose verdicts have varied into conclusions. The quickest come first, and tests
 * with the same culprits are confirmed together. */
#pragma once

#include "order/algorithm/bisect.h"
#include "order/algorithm/ledger.h"

struct hunt_hooks {
    void *context;
    /* Conclusions that come together have the same kind and culprits. A FINDING_NONE comes only for
     * a test that fails side by side. */
    void (*found)(void *context, const struct conclusion *conclusions, size_t count);
    /* NULL, or looks for another cause of a conclusion that has no culprits. If there is one, it
     * reports that and returns true. */
    bool (*explain)(void *context, const struct conclusion *conclusion);
};

/* Set the first three and zero the rest. */
struct suspects {
    struct ledger *ledger;
    struct hunt_hooks hooks;
    int64_t allowance_us; /* Confirming takes its time from this, and leaves what does not fit. */
    struct {
        ARRAY_OF(struct conclusion);
    } known; /* One for each set of culprits. */
};

void suspects_settle(struct suspects *suspects);

/* Makes sure of the tests that have never passed. Those that stay so get `always_fails`. */
void suspects_check_failing(struct suspects *suspects);
void suspects_release(struct suspects *suspects);
