#include "agent/state/reach.h"

#include "agent/state/changes.h"
#include "agent/state/foreign.h"
#include "agent/state/globals.h"
#include "agent/state/regions.h"

enum {
    MOST_BYTES_PER_BLOCK = 16 << 20,
    MOST_BYTES = 1 << 30,
    MOST_BLOCKS = 8 << 20,
};

struct reached {
    uintptr_t start;
    uint32_t size, root;
    uint64_t digest;
};

static struct page_array reached;
static bool is_partial;
static uint8_t *copies; /* Of the blocks that are to be put back, one after another. */
static size_t reached_bytes;

static struct reached *reached_at(size_t index)
{
    return (struct reached *)reached.items + index;
}

static uint64_t digest_of(const struct reached *block)
{
    uint64_t digest = 0;
    size_t offset = 0;
    for (; offset + WORD_BYTES <= block->size; offset += WORD_BYTES)
        digest = digest_add(digest, word_at(block->start + offset));
    for (; offset < block->size; offset++)
        digest = digest_add(digest, *(const volatile uint8_t *)(block->start + offset));
    return digest;
}

static void follow(uintptr_t word, uint32_t root)
{
    struct block block;
    if (!heap_claim(word, &block) || foreign_block(&block))
        return;
    bool is_full = reached.count == MOST_BLOCKS || reached_bytes > MOST_BYTES;
    is_partial |= is_full || block.size > MOST_BYTES_PER_BLOCK;
    if (is_full)
        return;
    struct reached *added = page_array_add(&reached, sizeof *added);
    size_t size = block.size < MOST_BYTES_PER_BLOCK ? block.size : MOST_BYTES_PER_BLOCK;
    if (added) {
        *added = (struct reached){block.start, (uint32_t)size, root};
        added->digest = digest_of(added);
    }
    reached_bytes += size;
}

static void copy_wanted(bool is_back)
{
    uint8_t *copy = copies;
    for (size_t i = 0; copies && i < reached.count; i++) {
        const struct reached *block = reached_at(i);
        if (!globals_is_wanted(block->root))
            continue;
        if (!is_back)
            copy_unchecked(copy, (uint8_t *)block->start, block->size);
        else if (regions_hold(block->start, block->size) && digest_of(block) != block->digest)
            copy_unchecked((uint8_t *)block->start, copy, block->size);
        copy += block->size;
    }
}

void reach_remember(void)
{
    globals_each_word(follow);
    for (size_t i = 0; i < reached.count; i++) {
        struct reached block = *reached_at(i);
        for (size_t offset = 0; offset + WORD_BYTES <= block.size; offset += WORD_BYTES)
            follow(word_at(block.start + offset), block.root);
    }
    copies = changes_want_bytes() && reached_bytes > 0 ? pages_new(reached_bytes) : NULL;
    copy_wanted(false);
}

void reach_put_back(void)
{
    copy_wanted(true);
}

void reach_compare(void)
{
    if (is_partial)
        changes_record_limit("heap memory past the first 16 MiB of a block, or past 1 GiB in all");
    for (size_t i = 0; i < reached.count; i++) {
        const struct reached *block = reached_at(i);
        if (!regions_hold(block->start, block->size) || digest_of(block) != block->digest)
            globals_mark_root(block->root);
    }
}
