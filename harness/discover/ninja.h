#pragma once

#include <stdint.h>

/* A file that has changed since Ninja made one of these goals from it, or NULL. `goals` is shell
 * code. The caller frees the result. */
char *ninja_find_changed(const char *top, const char *goals, int64_t limit_us);
