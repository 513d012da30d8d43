/* Hashes and random numbers that are the same on every machine and in every release. */
#pragma once

#include <stddef.h>
#include <stdint.h>

uint64_t hash_text(const char *text, uint64_t seed);

/* Any state is a good seed. */
uint64_t random_next(uint64_t *state);

/* A number in [0, bound). */
size_t random_below(uint64_t *state, size_t bound);
