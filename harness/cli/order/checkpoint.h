/* How far a bisection has got, kept in .harness/ so that the next call can go on from there. It is
 * only a place to start: nothing in it is reported without being run again. */
#pragma once

#include "cli/order/process_lab.h"

struct checkpoint {
    char *path;
    uint64_t digest; /* Of the suites and of all else that the suspects depend on. */
};

/* `origin` stands for the order that the search started from. */
struct checkpoint checkpoint_for(const struct process_lab *lab, size_t test, const char *origin);

enum checkpoint_state {
    CHECKPOINT_ABSENT,
    CHECKPOINT_STALE,
    CHECKPOINT_TOO_NEW,
    CHECKPOINT_LOADED
};

/* A damaged file reads as none. */
enum checkpoint_state checkpoint_load(const struct checkpoint *checkpoint,
                                      const struct process_lab *lab, struct order *suspects);
MUST_CHECK bool checkpoint_save(const struct checkpoint *checkpoint, const struct process_lab *lab,
                                const struct order *suspects, struct error *error);
