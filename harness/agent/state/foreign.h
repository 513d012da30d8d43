/* Recognises memory of the language's runtime and of the test framework, which every test changes.
 * It needs no symbols, so it also works in a stripped program. */
#pragma once

#include "agent/state/heap.h"

void foreign_prepare(const struct agent_job *job, bool in_interpreter);

/* `path` is empty for the program itself. */
bool foreign_library(const char *path);
bool foreign_block(const struct block *block);

/* How many bytes from `address` in a library's data are a Python type or a flag of GoogleTest's.
 * Mostly 0. */
size_t foreign_static_bytes(uintptr_t address, uintptr_t end);
