/* Whether a process can be forked once per test without changing what the tests see. */
#pragma once

#include "agent/server.h"

/* If it cannot, says why in `reason`, as in "it has 2 threads before its tests start". */
bool fork_safety_check(const struct server_hooks *hooks, char *reason, size_t size);

/* In a child: gives each file that was open for reading an offset of its own. */
void fork_safety_reopen_files(void);
