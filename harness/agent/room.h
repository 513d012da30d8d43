#pragma once

#include <stdlib.h>

/* Returns the array with room for `needed` items. Without memory it returns NULL, and changes
 * nothing. */
static inline void *room_for(void *items, size_t needed, size_t *capacity, size_t size)
{
    if (needed <= *capacity)
        return items;
    void *grown = reallocarray(items, 2 * needed, size);
    if (grown)
        *capacity = 2 * needed;
    return grown;
}
