/* Tests in an order. Each is a number, which is its place in some list of tests. */
#pragma once

#include "base/memory.h"

#include <stdint.h>

/* Valid when zeroed. If the framework decides the order, the items only say which tests are
 * selected. Under one seed, any subset of the tests keeps its relative order. */
struct order {
    ARRAY_OF(size_t);
    uint32_t seed; /* For the framework's own shuffle, or 0. */
    bool twice;    /* The process runs them again, and the second verdicts count. */
};

#define AUTO_ORDER CLEANUP(order_release) struct order

/* An order that lasts as long as the block, and is not released. */
#define ORDER_OF(...)                                 \
    ((struct order){.items = (size_t[]){__VA_ARGS__}, \
                    .count = ARRAY_SIZE(((size_t[]){__VA_ARGS__}))})

/* The tests from `first` up to `end`, under the same seed. */
struct order order_slice(const struct order *order, size_t first, size_t end);
struct order order_copy(const struct order *order);
struct order order_without(const struct order *order, size_t position);
struct order order_declared(size_t count);
void order_append(struct order *order, const struct order *more, size_t first, size_t end);
void order_reverse(struct order *order);
void order_shuffle(struct order *order, uint64_t *random);

/* The numbers below `count`, sorted from the highest rank down. Equal ranks keep their order. */
struct order order_by_rank(const int64_t *ranks, size_t count);

/* The test's position, or the order's count if it is absent. */
size_t order_find(const struct order *order, size_t test);
bool order_is_declared(const struct order *order);

/* Releases `order` and puts `other` in its place. */
void order_replace(struct order *order, struct order other);
void order_release(struct order *order);
