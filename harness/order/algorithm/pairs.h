/* Which tests have run directly before which, and orders that add to that. */
#pragma once

#include "model/summary.h"
#include "order/algorithm/trial.h"

/* Set `tests` and `shard` in a zeroed one. Each pair belongs to one shard, and only those of this
 * shard are counted. */
struct pairs {
    size_t tests;
    struct shard shard;
    uint64_t covered;
    uint64_t *table; /* A hash set: a large suite has far more pairs than any hunt can run. */
    size_t capacity;
    size_t *successors; /* For each test, how many of its pairs are covered. */
};

/* A hunt deals out tests, orders and rows to its shards in turn, by their numbers. */
bool shard_owns(const struct shard *shard, size_t number);

uint64_t pairs_total(const struct pairs *pairs);
bool pairs_has(const struct pairs *pairs, size_t first, size_t second);
void pairs_add(struct pairs *pairs, size_t first, size_t second);

/* The rows of a Williams square, which between them hold each pair exactly once. */
size_t pairs_row_count(const struct pairs *pairs);
struct order pairs_row(const struct pairs *pairs, size_t row);

/* Picks tests out of an order so that each forms a new pair with a neighbour. Empty if the order
 * has no new pair to give. */
struct order pairs_pick(const struct pairs *pairs, const struct order *order);
void pairs_release(struct pairs *pairs);
