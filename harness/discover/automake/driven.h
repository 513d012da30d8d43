/* A program that `make check` hands to harness, as its LOG_DRIVER. */
#pragma once

#include "base/buffer.h"
#include "model/program.h"

/* Adds the shell words that give a test what AM_TESTS_FD_REDIRECT has opened. What would go to
 * make's console goes to the test's output. Call this while harness still has that console. */
void driven_add_redirections(struct buffer *code);

/* Has it started as another driver would. `invocation` is the path that make gave. */
void driven_prepare(struct program *program, const char *invocation, const char *redirections);
