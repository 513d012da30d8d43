#include "order/algorithm/pairs.h"

#include "base/hash.h"

#include <stdlib.h>

/* The square needs an even size, so an odd number of tests gets a blank one. */
size_t pairs_row_count(const struct pairs *pairs)
{
    return pairs->tests + pairs->tests % 2;
}

bool shard_owns(const struct shard *shard, size_t number)
{
    return shard->total == 0 || number % shard->total + 1 == shard->index;
}

/* Row 0 is 0, 1, -1, 2, -2 and so on, whose steps all differ. Each other row adds its number. */
static size_t in_first_row(size_t column, size_t size)
{
    return column % 2 ? (column + 1) / 2 : (size - column / 2) % size;
}

static size_t row_of(const struct pairs *pairs, size_t first, size_t second)
{
    size_t size = pairs_row_count(pairs), step = (second + size - first) % size;
    size_t column = step % 2 ? step - 1 : size - step - 1;
    return (first + size - in_first_row(column, size)) % size;
}

struct order pairs_row(const struct pairs *pairs, size_t row)
{
    struct order order = {0};
    size_t size = pairs_row_count(pairs);
    for (size_t column = 0; column < size; column++) {
        size_t test = (in_first_row(column, size) + row) % size;
        if (test < pairs->tests)
            ARRAY_PUSH(&order, test);
    }
    return order;
}

uint64_t pairs_total(const struct pairs *pairs)
{
    size_t size = pairs_row_count(pairs), blank = pairs->tests;
    uint64_t total = 0;
    for (size_t row = 0; row < size; row++) {
        bool blank_is_at_an_end = row == blank || (row + size / 2) % size == blank;
        if (shard_owns(&pairs->shard, row))
            total += size - 1 - (size == pairs->tests ? 0 : blank_is_at_an_end ? 1 : 2);
    }
    return total;
}

/* Never 0, which marks a free place, since no test is paired with itself. */
static uint64_t key_of(const struct pairs *pairs, size_t first, size_t second)
{
    return (uint64_t)first * pairs->tests + second;
}

static uint64_t *place_of(const struct pairs *pairs, uint64_t key)
{
    uint64_t state = key;
    size_t index = random_next(&state) & (pairs->capacity - 1);
    while (pairs->table[index] && pairs->table[index] != key)
        index = (index + 1) & (pairs->capacity - 1);
    return &pairs->table[index];
}

bool pairs_has(const struct pairs *pairs, size_t first, size_t second)
{
    return pairs->table && *place_of(pairs, key_of(pairs, first, second));
}

static bool is_wanted(const struct pairs *pairs, size_t first, size_t second)
{
    return first != second &&
           (pairs->shard.total == 0 || shard_owns(&pairs->shard, row_of(pairs, first, second))) &&
           !pairs_has(pairs, first, second);
}

static void grow(struct pairs *pairs)
{
    AUTO_FREE uint64_t *old = pairs->table;
    size_t old_capacity = pairs->capacity;
    pairs->capacity = LARGER(2 * old_capacity, 64);
    pairs->table = xcalloc(pairs->capacity, sizeof *pairs->table);
    for (size_t i = 0; i < old_capacity; i++)
        if (old[i])
            *place_of(pairs, old[i]) = old[i];
    if (!pairs->successors)
        pairs->successors = xcalloc(pairs->tests, sizeof *pairs->successors);
}

void pairs_add(struct pairs *pairs, size_t first, size_t second)
{
    if (!is_wanted(pairs, first, second))
        return;
    if (3 * pairs->covered >= 2 * pairs->capacity)
        grow(pairs);
    *place_of(pairs, key_of(pairs, first, second)) = key_of(pairs, first, second);
    pairs->successors[first]++;
    pairs->covered++;
}

static size_t next_partner(const struct pairs *pairs, const struct order *order, size_t position)
{
    size_t test = order->items[position], next = position + 1;
    if (pairs->successors && pairs->successors[test] == pairs->tests - 1)
        return order->count;
    while (next < order->count && !is_wanted(pairs, test, order->items[next]))
        next++;
    return next;
}

struct order pairs_pick(const struct pairs *pairs, const struct order *order)
{
    struct order picked = {.seed = order->seed};
    bool is_picked = false;
    for (size_t position = 0; position < order->count;) {
        size_t next = next_partner(pairs, order, position);
        bool has_partner = next < order->count;
        if (has_partner && !is_picked)
            ARRAY_PUSH(&picked, order->items[position]);
        if (has_partner)
            ARRAY_PUSH(&picked, order->items[next]);
        is_picked = has_partner;
        position = has_partner ? next : position + 1;
    }
    return picked;
}

void pairs_release(struct pairs *pairs)
{
    free(pairs->table);
    free(pairs->successors);
    *pairs = (struct pairs){0};
}
