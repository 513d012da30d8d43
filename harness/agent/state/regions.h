/* The private, readable mappings of this process. */
#pragma once

#include "agent/state/support.h"

struct region {
    uintptr_t start, end;
    bool is_anonymous; /* And writable: where an allocator may keep blocks. */
    bool is_brk;
    uint64_t *visited; /* The heap walk's. */
};

/* Replaces what was read before. */
bool regions_read(void);
struct region *region_of(uintptr_t address);
const struct region *regions_brk(void);
bool regions_hold(uintptr_t address, size_t size);

/* The word there, or 0 if it cannot be read. */
uintptr_t regions_peek(uintptr_t address);
