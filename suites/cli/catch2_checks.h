/* What must hold for Catch2 and doctest alike. `suite` is the path of a fixture, as shell words. */
#pragma once

#include "support.h"

#include <stdbool.h>

/* The path of a built fixture. Skips the test if configure left its framework out. */
const char *catch_fixture(const char *kind, const char *framework);

/* Runs g++ with these shell words, the fixtures' main and conda-forge's framework. */
void build_with_current_catch(const char *framework, const char *arguments);

/* Builds a fixture here in that way, and returns its path. */
const char *catch_current_fixture(const char *kind, const char *framework);

/* `selector` leads a name on the suite's own command line. */
void check_features(const char *suite, const char *selector, size_t count);

/* With `twins_share`, names that differ only in case are allowed to run together. */
void check_names(const char *suite, size_t count, bool twins_share);
void check_faults(const char *suite);
void check_forked_copies(const char *suite);
void check_shared_process(const char *suite);
void check_custom_main(const char *suite);

/* Adds so many tests to the fixtures "names" and "busy" that their forks hide the others. */
void check_a_crowd(const char *names, const char *busy);

/* These take the fixture "busy". */
void check_shared_main(const char *suite);
void check_kept_main(const char *suite);
void check_wayward_mains(const char *suite);

/* Runs it with these words in FIXTURE_MAIN, and checks that each test ran alone, `rounds` times,
 * and got the verdict that its name gives. */
struct run run_busy_main(const char *suite, const char *words, const char *options,
                         unsigned rounds);

/* How many times main ran for the tests of such a run. */
size_t count_mains(const struct run *run);
