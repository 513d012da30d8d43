/* Ends the processes that tests leave behind. The caller must be their subreaper. Both functions
 * add the names of those they ended to `names`, as far as they fit. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

/* Ends what remains of a process group whose leader was just reaped. */
void descendants_end_group(pid_t group, char *names, size_t size);

/* Ends and reaps every descendant. */
void descendants_end_all(char *names, size_t size);

bool descendants_are_gone(void);
