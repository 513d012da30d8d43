#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/string_list.h"

#include <stdint.h>

/* Runs a build system's own program in `folder`, and adds what it prints to `output`. If it fails,
 * the error has `name`, how it ended and what it said. */
MUST_CHECK bool build_tool_run(const char *name, const char *const *arguments, const char *folder,
                               int64_t limit_us, struct buffer *output, struct error *error);

/* Runs a command that builds, with no time limit. It prints to harness's standard error. */
MUST_CHECK bool build_tool_show(const struct string_list *command, const char *folder,
                                struct error *error);
