/* Each parser as a function of any bytes. ci/fuzz drives these, and fuzz_test.c replays its finds.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct fuzz_target {
    const char *name; /* Also the folder of its inputs in suites/fixtures/fuzz. */
    bool (*accepts)(const char *bytes, size_t length);
};

/* Ends with one that has no name. */
extern const struct fuzz_target fuzz_targets[];
