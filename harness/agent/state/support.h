/* Looking at a process without disturbing it: nothing here uses malloc. */
#pragma once

#include "agent/job.h"

#define WORD_BYTES sizeof(uintptr_t)

/* Zeroed pages that cost nothing until they are written and are never freed, or NULL. */
void *pages_new(size_t bytes);

/* A growing array, valid when zeroed. */
struct pile {
    void *items;
    size_t count, bytes;
};

/* Adds a zeroed item, which may move the others. NULL without memory. */
void *pile_add(struct pile *pile, size_t item_bytes);

/* Volatile, so that no loop becomes a call of memcpy, which a sanitizer would check. */
static inline uintptr_t word_at(uintptr_t address)
{
    typedef uintptr_t any_word __attribute__((aligned(1), may_alias));
    return *(const volatile any_word *)address;
}

static inline uint64_t digest_add(uint64_t digest, uint64_t value)
{
    digest = (digest ^ value) * UINT64_C(0x9e3779b97f4a7c15);
    return digest ^ digest >> 32;
}

uint64_t digest_of_text(const char *text);

/* Writes a RECORD_STATE. */
void record_state(const struct agent_job *job, const char *kind, const char *name,
                  const char *location, enum wire_weight weight, uint64_t digest);
