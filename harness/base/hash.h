/* Hashes and random numbers that are the same on every machine and in every release. */
#pragma once

#include <stddef.h>
#include <stdint.h>

uint64_t hash_text(const char *text, uint64_t seed);
uint64_t hash_bytes(const void *bytes, size_t length, uint64_t seed);

/* hash_bytes with a seed of 0, for bytes that come in pieces. Finishing frees it. */
struct hasher;
struct hasher *hasher_new(void);
void hasher_add(struct hasher *hasher, const void *bytes, size_t length);
uint64_t hasher_finish(struct hasher *hasher);

/* Any state is a good seed. */
uint64_t random_next(uint64_t *state);

/* A number in [0, bound). */
size_t random_below(uint64_t *state, size_t bound);
