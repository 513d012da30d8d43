/* What must hold for Catch2 and doctest alike. `suite` is the path of a fixture, as shell words. */
#pragma once

#include "support.h"

#include <stdbool.h>

/* The path of a built fixture. Skips the test if configure left its framework out. */
const char *catch_fixture(const char *kind, const char *framework);

/* Builds a fixture here, against conda-forge's version of its framework. */
const char *catch_current_fixture(const char *kind, const char *framework);

/* `selector` leads a name on the suite's own command line. */
void check_features(const char *suite, const char *selector, size_t count);

/* With `twins_share`, names that differ only in case are allowed to run together. */
void check_names(const char *suite, size_t count, bool twins_share);
void check_faults(const char *suite);
void check_forked_copies(const char *suite);
void check_shared_process(const char *suite);
void check_custom_main(const char *suite);
