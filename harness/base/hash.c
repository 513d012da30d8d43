#include "base/hash.h"

#include "base/memory.h"

#include <string.h>
#include <xxhash.h>

uint64_t hash_text(const char *text, uint64_t seed)
{
    return hash_bytes(text, strlen(text), seed);
}

uint64_t hash_bytes(const void *bytes, size_t length, uint64_t seed)
{
    return XXH64(bytes, length, seed);
}

struct hasher *hasher_new(void)
{
    XXH64_state_t *state = memory_required(XXH64_createState());
    XXH64_reset(state, 0);
    return (struct hasher *)state;
}

void hasher_add(struct hasher *hasher, const void *bytes, size_t length)
{
    XXH64_update((XXH64_state_t *)hasher, bytes, length);
}

uint64_t hasher_finish(struct hasher *hasher)
{
    uint64_t digest = XXH64_digest((XXH64_state_t *)hasher);
    XXH64_freeState((XXH64_state_t *)hasher);
    return digest;
}

uint64_t random_next(uint64_t *state)
{
    return hash_text("", ++*state);
}

size_t random_below(uint64_t *state, size_t bound)
{
    return (size_t)(random_next(state) % bound);
}
