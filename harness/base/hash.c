#include "base/hash.h"

#include <string.h>
#include <xxhash.h>

uint64_t hash_text(const char *text, uint64_t seed)
{
    return XXH64(text, strlen(text), seed);
}

uint64_t random_next(uint64_t *state)
{
    return hash_text("", ++*state);
}

size_t random_below(uint64_t *state, size_t bound)
{
    return (size_t)(random_next(state) % bound);
}
