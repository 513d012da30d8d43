/* Tells which words point to allocated blocks, for glibc's allocator and the sanitizers'. */
#pragma once

#include "agent/state/support.h"

struct block {
    uintptr_t start;
    size_t size;
};

/* Call heap_prepare before regions_read, since it may change the mappings, and heap_index after. */
void heap_prepare(void);
void heap_index(void);

/* Whether `pointer` leads to a block that is in use and has not been claimed before. */
bool heap_claim(uintptr_t pointer, struct block *block);

/* Whether a block that was claimed starts here. The regions must not have been read again since. */
bool heap_is_claimed(uintptr_t pointer);
