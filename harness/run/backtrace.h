#pragma once

#include <sys/types.h>

/* The symbolised stack of one thread, or with a `thread` of 0 of each. NULL where the system does
 * not let a process trace its descendants. */
char *backtrace_of(pid_t pid, pid_t thread);
