/* glibc puts each block in a chunk: two words, of which the second is the size and three flags, and
 * then the user's bytes, which run on into the first word of the next chunk. */
#include "agent/state/heap.h"

#include "agent/state/regions.h"

#include <dlfcn.h>
#include <malloc.h>
#include <stdlib.h>

enum {
    PREVIOUS_IN_USE = 1,
    IS_MAPPED = 2,
    IN_THREAD_ARENA = 4,
    FLAGS = 7,
    HEADER_BYTES = 2 * WORD_BYTES,
    GRAIN = 2 * WORD_BYTES,
    SMALLEST_PAGE = 4096,
    FARTHEST_INSIDE = 1 << 20,
};

static int (*sanitizer_owns)(uintptr_t);
static size_t (*sanitizer_size)(uintptr_t);

/* glibc writes this into a freed block in the thread's cache, which otherwise looks in use. */
static uintptr_t cache_key;

/* The main arena's chunks are all known, so that a pointer into the middle of one counts too. */
static struct {
    uintptr_t start, end;
    uint64_t *chunk_starts;
} arena;

static uint64_t *bitmap_new(size_t covered_bytes)
{
    return pages_new(covered_bytes / GRAIN / 8 + sizeof(uint64_t));
}

/* Sets a bit, and returns whether it was set before. */
static bool bitmap_set(uint64_t *bitmap, size_t offset)
{
    uint64_t *word = &bitmap[offset / GRAIN / 64], bit = UINT64_C(1) << offset / GRAIN % 64;
    bool was_set = *word & bit;
    *word |= bit;
    return was_set;
}

static void find_cache_key(void)
{
    uintptr_t *probe = calloc(2, WORD_BYTES);
    volatile uintptr_t address = (uintptr_t)probe;
    free(probe);
    cache_key = address ? word_at(address + WORD_BYTES) : 0;
}

void heap_prepare(void)
{
    sanitizer_owns = (int (*)(uintptr_t))dlsym(RTLD_DEFAULT, "__sanitizer_get_ownership");
    sanitizer_size =
        (__typeof__(sanitizer_size))dlsym(RTLD_DEFAULT, "__sanitizer_get_allocated_size");
    dlerror();
    if (sanitizer_owns)
        return;
    /* Taking a block makes room in the cache, so that the probe goes there when it is freed. */
    void *volatile taken = malloc(2 * WORD_BYTES);
    find_cache_key();
    free(taken);
    malloc_trim(0); /* Merges the other freed blocks that still look used. */
}

static size_t chunk_size(uintptr_t chunk)
{
    return word_at(chunk + WORD_BYTES) & ~(uintptr_t)FLAGS;
}

/* Whether the chunk is followed by another one before `end`. */
static bool chunk_fits(uintptr_t chunk, uintptr_t end)
{
    size_t size = chunk_size(chunk);
    return size >= 2 * HEADER_BYTES && size % GRAIN == 0 && size <= end - chunk - HEADER_BYTES;
}

void heap_index(void)
{
    const struct region *region = regions_brk();
    if (sanitizer_owns || !region ||
        !(arena.chunk_starts = bitmap_new(region->end - region->start)))
        return;
    arena.start = arena.end = region->start;
    for (; chunk_fits(arena.end, region->end); arena.end += chunk_size(arena.end))
        bitmap_set(arena.chunk_starts, arena.end - arena.start);
}

/* Returns the chunk of the main arena that holds `pointer`, or 0. */
static uintptr_t chunk_around(uintptr_t pointer)
{
    size_t grain = (pointer - HEADER_BYTES - arena.start) / GRAIN, index = grain / 64;
    uint64_t bits = arena.chunk_starts[index] & (UINT64_MAX >> (63 - grain % 64));
    while (!bits && index > 0 && (grain - index * 64) * GRAIN < FARTHEST_INSIDE)
        bits = arena.chunk_starts[--index];
    return bits ? arena.start + (index * 64 + 63 - (size_t)__builtin_clzll(bits)) * GRAIN : 0;
}

static bool find_in_arena(uintptr_t chunk, uintptr_t end, struct block *block)
{
    if (!chunk || !chunk_fits(chunk, end))
        return false;
    *block = (struct block){chunk + HEADER_BYTES, chunk_size(chunk) - WORD_BYTES};
    return word_at(chunk + chunk_size(chunk) + WORD_BYTES) & PREVIOUS_IN_USE &&
           !(cache_key && word_at(block->start + WORD_BYTES) == cache_key);
}

/* The first word of a chunk with a mapping of its own is its distance from the mapping's start. */
static bool find_mapped(uintptr_t chunk, uintptr_t end, struct block *block)
{
    size_t size = chunk_size(chunk);
    *block = (struct block){chunk + HEADER_BYTES, size - HEADER_BYTES};
    return size > HEADER_BYTES && size <= end - chunk && (chunk + size) % SMALLEST_PAGE == 0 &&
           (chunk - word_at(chunk)) % SMALLEST_PAGE == 0;
}

static bool find_block(uintptr_t pointer, const struct region *region, struct block *block)
{
    if (sanitizer_owns) {
        bool is_owned = sanitizer_size && sanitizer_owns(pointer);
        *block = (struct block){pointer, is_owned ? sanitizer_size(pointer) : 0};
        return is_owned;
    }
    /* Allocators and the ends of vectors point at a chunk's header, which is nobody's block. */
    if (pointer >= arena.start + HEADER_BYTES && pointer < arena.end)
        return find_in_arena(chunk_around(pointer), region->end, block) &&
               pointer < block->start + block->size - WORD_BYTES;
    if (pointer % GRAIN != 0 || pointer - region->start < HEADER_BYTES)
        return false;
    uintptr_t chunk = pointer - HEADER_BYTES, flags = word_at(chunk + WORD_BYTES) & FLAGS;
    if (flags == IS_MAPPED)
        return find_mapped(chunk, region->end, block);
    return !(flags & IS_MAPPED) && (flags & IN_THREAD_ARENA || region->is_brk) &&
           find_in_arena(chunk, region->end, block);
}

bool heap_claim(uintptr_t pointer, struct block *block)
{
    static struct region *region; /* A pointer is usually in the same region as the last. */
    if (!region || pointer < region->start || pointer >= region->end) {
        struct region *found = region_of(pointer);
        if (!found || !found->is_anonymous)
            return false;
        region = found;
    }
    if (!find_block(pointer, region, block))
        return false;
    if (!region->visited)
        region->visited = bitmap_new(region->end - region->start);
    return region->visited && !bitmap_set(region->visited, block->start - region->start);
}

bool heap_is_claimed(uintptr_t pointer)
{
    const struct region *region = region_of(pointer);
    size_t grain = region ? (pointer - region->start) / GRAIN : 0;
    return region && region->visited && region->visited[grain / 64] >> grain % 64 & 1;
}
