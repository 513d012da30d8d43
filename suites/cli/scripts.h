/* Small shell programs for tests to run. */
#pragma once

#include "support.h"

/* Writes an executable file for /bin/sh, and the folders above it. */
void write_script(const char *path, const char *body);

#define assert_message(run, name, part) \
    assert_contains(text_of(test_named(&(run), name), "message"), part)
