#include "agent/lasting.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct block {
    struct block *earlier;
    max_align_t contents[];
};

static struct block *volatile newest;

void *lasting_memory(size_t count, size_t size)
{
    struct block *block = calloc(1, sizeof *block + count * size);
    if (!block) {
        perror("harness");
        _exit(1);
    }
    block->earlier = newest;
    newest = block;
    return block->contents;
}

/* The room doubles whenever the count reaches a power of two. */
void *lasting_room(void *items, size_t count, size_t size)
{
    if ((count & (count - 1)) != 0)
        return items;
    void *larger = lasting_memory(count > 0 ? 2 * count : 1, size);
    return count > 0 ? memcpy(larger, items, count * size) : larger;
}
