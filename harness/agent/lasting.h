/* Memory that the agent keeps until the process ends. A leak checker finds all of it reachable. */
#pragma once

#include <stddef.h>

/* Returns zeroed memory, and ends the process if there is none. */
__attribute__((returns_nonnull)) void *lasting_memory(size_t count, size_t size);

/* Returns an array with room for one more than `count` items, which may be a copy. */
__attribute__((returns_nonnull)) void *lasting_room(void *items, size_t count, size_t size);
