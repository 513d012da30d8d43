/* Building a CMake folder, and telling whether that is due. */
#pragma once

#include "base/error.h"

#include <stdint.h>

MUST_CHECK bool cmake_build(const char *top, unsigned jobs, struct error *error);

/* A file that has changed since the last build, or NULL. The caller frees it. */
char *cmake_find_changed(const char *top, int64_t limit_us);
char *cmake_find_sources(const char *top);
