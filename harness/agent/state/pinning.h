/* Keeps the heap blocks that heap_claim has seen from being freed, so that a pointer to one can be
 * put back. It points each library's calls of free and realloc here, which no other job pays for.
 */
#pragma once

#include <stdbool.h>

/* Call this before the libraries' data is remembered. */
void pinning_prepare(void);
void pinning_set(bool is_on);
