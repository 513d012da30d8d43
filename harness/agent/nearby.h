/* Finds an object on the heap that a caller of ours is working on, without symbols. A caller needs
 * the object after the call, so its address is in a saved register or on the stack. The kernel does
 * all the reading, so a word that is no address cannot crash the search or upset a memory checker.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    NEARBY_WORDS = 64
};

/* Visits each such address, with a copy of the NEARBY_WORDS words there. */
typedef void nearby_visitor(void *address, const uintptr_t *words, void *context);
void nearby_each(nearby_visitor *visit, void *context);

/* Looks at such a copy. Returns the offset in bytes of what is wanted, or -1. */
typedef ptrdiff_t nearby_test(const uintptr_t *words, const void *context);

/* The address that `test` accepts, or NULL unless there is exactly one. */
void *nearby_find(nearby_test *test, const void *context);

/* Copies memory that may not exist. Returns whether all of it did. */
bool nearby_read(const void *address, void *copy, size_t size);
