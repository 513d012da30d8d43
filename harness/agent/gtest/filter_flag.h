/* A test that is run alone finds its own name in GoogleTest's filter flag. Some environments read
 * the flag to learn which tests ran before they check the results. */
#pragma once

#include <stdbool.h>

/* Finds the flag by its symbol. Without one, the other functions do nothing. */
void filter_flag_find(void);
bool filter_flag_is_found(void);

/* Call this when the run starts. */
void filter_flag_remember(void);

/* Leaves the flag alone if the test's set-up has changed it since. */
void filter_flag_set(const char *suite, const char *test);

/* A later call of RUN_ALL_TESTS must get main's own filter again. */
void filter_flag_restore(void);
