/* Finds the running tests that are over --memory-limit. */
#pragma once

#include "run/state.h"

/* Ends each test in whose process group a process holds more than the limit. */
void memory_use_enforce(struct runner *runner, int64_t now_us);
