/* The memory of a tensor, and what shows a stray access to it. A pattern, the fence, lies around
 * the elements and shows writes. A guard page also shows reads, but only on one side at a time. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum {
    FENCE_PATTERN = 0xa5,
    MOST_ALIGNMENT = 4096
};

enum place {
    UNGUARDED,
    AFTER_GUARD,
    BEFORE_GUARD, /* An input leaves the room that the kernel may read. */
    OUTPUT_BEFORE_GUARD,
    SHIFTED, /* As little past an aligned address as the kernel allows. */
};

struct storage {
    unsigned char *start; /* Of the fence, which is all that is not an element. */
    size_t bytes;
    struct slot *slot; /* NULL if it is unguarded. */
};

/* Takes the attributes of these names. From now on a kernel survives touching a guard page. */
void storage_start(size_t alignment, size_t overread);

/* Returns room for `extent` bytes, which hold the pattern too. Unguarded room lasts as long as the
 * check, and other room until storage_recycle. */
void *storage_new(struct storage *storage, size_t extent, size_t element_bytes, enum place place);
void storage_recycle(void);

/* Returns the first address on a guard page that was touched, or NULL. */
const unsigned char *storage_trespass(const struct storage *storage, bool *was_written);

/* Sets what a crash prints, or nothing for NULL. */
void storage_set_last_words(const char *words);
