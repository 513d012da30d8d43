/* How `make check` starts a test. Its environment and its log compiler are shell code, so they
 * become a script that runs before the test's own command line. */
#pragma once

#include "discover/automake/query.h"
#include "discover/build_test.h"

/* A member of TESTS. */
struct member {
    const char *name;       /* Without $(srcdir)/. */
    const char *invocation; /* The path by which make would run it. */
    const char *stem;       /* Its log is this with ".log". */
    const char *prefix;     /* Of its variables, such as "SH_" for SH_LOG_COMPILER. */
    bool is_expected_to_fail;
};

/* The words that have a shell become the program at this path. */
const char *launcher_exec_for(const char *invocation);

/* Sets the test's launchers, and all that depends on its driver. */
void launcher_make(const struct make_view *view, const struct member *member,
                   struct build_test *test);
