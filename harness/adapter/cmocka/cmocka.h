#pragma once

#include "adapter/candidate.h"

/* The variant of a cmocka program, for the TAP adapter that runs it whole. */
enum {
    VARIANT_CMOCKA = 1
};

bool cmocka_is_used_by(const struct candidate *file);
