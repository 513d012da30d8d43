/* Asking another program a question, before any runner exists. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#include <stdint.h>

/* Runs `arguments`, which end with NULL, in `folder` and adds its standard output to `out`. Unless
 * it exits with status 0 in time, this fails with what it wrote to standard error. */
MUST_CHECK bool tool_output(const char *const *arguments, const char *folder, int64_t limit_us,
                            struct buffer *out, struct error *error);
