/* Collects what a check finds wrong, sorts out the expected failures, and gives the verdict. */
#pragma once

#include "opinfo/test.h"

struct finding {
    const struct sample *sample;
    const char *message;
    bool has_operands; /* If so, an elementwise result is wrong for `operands`. */
    long double operands[2];
    bool is_trespass; /* It went outside a tensor, which explains any wrong values too. */
};

/* Whether a skip or an expected failure is about this test, on this platform. */
bool known_applies(const struct opinfo_known *known, const struct opinfo *op,
                   enum opinfo_dtype dtype, const char *check);
/* The same, but it also counts what the check takes over from `reference`. */
bool known_reaches(const struct opinfo_known *known, const struct opinfo *op,
                   enum opinfo_dtype dtype, const struct check *check);

void findings_start(void);
const char *findings_skip_reason(const struct sample *sample); /* NULL if it is to run. */
/* Runs the check on a sample, unless that is to be skipped. */
void findings_try(struct sample *sample);
/* Like findings_try, but it records nothing. A failure that is expected does not count. */
bool findings_passes(struct sample *sample);

/* Counts a failure of the current sample. Returns where to put its message if it is the smallest
 * of its kind so far, else NULL. `operands` may be NULL. */
struct finding *findings_add(const long double *operands);
struct finding *findings_add_trespass(void);

/* Fails or skips the test, or returns if it passed. */
void findings_conclude(const char *name, uint64_t seed);
