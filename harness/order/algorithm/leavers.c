#include "order/algorithm/leavers.h"

#include <stdlib.h>

enum {
    EXAMPLES_PER_PLACE = 3,
    MOST_WEIGHT = 7,
};

static int compare_leavings(const void *left, const void *right)
{
    const struct leaving *a = left, *b = right;
    return a->place != b->place   ? COMPARE(a->place, b->place)
           : a->value != b->value ? COMPARE(a->value, b->value)
                                  : COMPARE(a->test, b->test);
}

/* Above 0, and higher for an example, then for more weight, and then for fewer rivals. */
static int64_t rank_of(const struct leaving *leaving, bool is_example, size_t rivals,
                       size_t test_count)
{
    int64_t tier = (is_example ? MOST_WEIGHT + 1 : 0) + SMALLER(leaving->weight, MOST_WEIGHT);
    return tier * (int64_t)(test_count + 1) +
           (int64_t)(test_count + 1 - SMALLER(rivals, test_count));
}

/* These all change one place. Each value that differs is an example, as long as they are few. */
static void rank_place(const struct leaving *first, size_t count, int64_t *ranks, size_t test_count)
{
    size_t examples = 0;
    for (size_t i = 0; i < count; i++) {
        bool is_new = i == 0 || first[i].value != first[i - 1].value || count <= EXAMPLES_PER_PLACE;
        bool is_example = is_new && ++examples <= EXAMPLES_PER_PLACE;
        if (is_example || (first[i].weight > 0 && 2 * count <= test_count))
            ranks[first[i].test] =
                LARGER(ranks[first[i].test],
                       rank_of(&first[i], is_example && first[i].weight > 0, count, test_count));
    }
}

struct order leavers_rank(struct leaving_list *leavings, size_t test_count)
{
    AUTO_FREE int64_t *ranks = xcalloc(test_count, sizeof *ranks);
    ARRAY_SORT(leavings, compare_leavings);
    for (size_t first = 0, end = 0; first < leavings->count; first = end) {
        while (end < leavings->count && leavings->items[end].place == leavings->items[first].place)
            end++;
        rank_place(&leavings->items[first], end - first, ranks, test_count);
    }
    struct order leavers = order_by_rank(ranks, test_count);
    ARRAY_KEEP(&leavers, ranks[item] > 0);
    return leavers;
}
