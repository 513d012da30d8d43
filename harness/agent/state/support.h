/* Tools for looking at a process without disturbing its heap. Nothing here uses malloc. */
#pragma once

#include "agent/job.h"

#define WORD_BYTES sizeof(uintptr_t)

/* Returns zeroed pages, or NULL. They cost nothing until they are written, and are never freed. */
void *pages_new(size_t bytes);

/* A growing array in pages of its own. A zeroed struct is an empty array. */
struct page_array {
    void *items;
    size_t count, bytes;
};

/* Adds a zeroed item, which may move the others. Returns NULL if there is no memory. */
void *page_array_add(struct page_array *array, size_t item_bytes);

/* The read is volatile so that no loop becomes a call of memcpy, which a sanitizer would check. */
static inline uintptr_t word_at(uintptr_t address)
{
    typedef uintptr_t any_word __attribute__((aligned(1), may_alias));
    return *(const volatile any_word *)address;
}

static inline void copy_unchecked(volatile uint8_t *to, const volatile uint8_t *from, size_t size)
{
    while (size-- > 0)
        *to++ = *from++;
}

static inline uint64_t digest_add(uint64_t digest, uint64_t value)
{
    digest = (digest ^ value) * UINT64_C(0x9e3779b97f4a7c15);
    return digest ^ digest >> 32;
}

uint64_t digest_of_text(const char *text);
