/* Shared by the tests of --changed. */
#pragma once

#include "support.h"

/* The names of the tests in the results, sorted and with a space between them. */
const char *names_run(const struct run *run);

/* Runs `harness --changed -v` with these words, and asserts which tests ran. */
#define assert_runs(words, expected)                                                      \
    ({                                                                                    \
        struct run ran_ = harness("--changed -v %s", words);                              \
        cr_assert_str_eq(names_run(&ran_), expected, "ran \"%s\", not \"%s\"\n%.6000s%s", \
                         names_run(&ran_), expected, ran_.out, ran_.err);                 \
        ran_;                                                                             \
    })

/* The first run, which must pass and leave out nothing. */
void record_uses(const char *words);

/* Replaces the first `old` in the file. */
void replace_in(const char *path, const char *old, const char *new);
