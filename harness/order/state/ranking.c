#include "order/state/ranking.h"

#include <stdlib.h>
#include <string.h>

enum {
    NEAR_BYTES = 48, /* Without symbols, changes this close are probably in one variable. */
};

struct rating {
    const struct state_change *change;
    size_t harmless_changes;
    bool stands_out; /* The harmless tests all left one value, and this is another. */
    bool is_doubtful, is_lead;
};

static const struct state_change *find(const struct state_list *list,
                                       const struct state_change *change)
{
    for (size_t i = 0; i < list->count; i++)
        if (state_change_same(&list->items[i], change))
            return &list->items[i];
    return NULL;
}

static struct rating examine(const struct state_change *change, const struct state_list *harmless,
                             size_t harmless_count)
{
    struct rating rating = {.change = change, .stands_out = true};
    const struct state_change *previous = NULL;
    for (size_t i = 0; i < harmless_count; i++) {
        const struct state_change *same = find(&harmless[i], change);
        if (!same)
            continue;
        rating.harmless_changes++;
        rating.stands_out &=
            same->digest != change->digest && (!previous || previous->digest == same->digest);
        previous = same;
    }
    /* One harmless value that differs says little: a clock or a counter would do that too. */
    bool is_vouched_for = rating.stands_out && rating.harmless_changes != 1;
    rating.is_doubtful = change->weight == STATE_INCIDENTAL || change->is_shared || !is_vouched_for;
    rating.is_lead = rating.stands_out || 2 * rating.harmless_changes <= harmless_count;
    return rating;
}

static int compare_ratings(const void *left, const void *right)
{
    const struct rating *a = left, *b = right;
    if (a->is_lead != b->is_lead)
        return a->is_lead ? -1 : 1;
    if (a->is_doubtful != b->is_doubtful)
        return a->is_doubtful ? 1 : -1;
    if (a->change->is_shared != b->change->is_shared)
        return a->change->is_shared ? 1 : -1;
    if (a->change->weight != b->change->weight)
        return a->change->weight > b->change->weight ? -1 : 1;
    if (a->is_doubtful && !a->change->offset != !b->change->offset)
        return a->change->offset ? 1 : -1;
    if (a->harmless_changes != b->harmless_changes)
        return a->harmless_changes < b->harmless_changes ? -1 : 1;
    return COMPARE(a->change, b->change);
}

static bool is_near(const struct state_change *earlier, const struct state_change *later)
{
    return earlier->offset && later->offset - earlier->offset < NEAR_BYTES &&
           strncmp(earlier->name, later->name, strcspn(earlier->name, "+") + 1) == 0;
}

static void add_once(struct state_list *ranked, const struct state_change *change)
{
    for (size_t i = 0; i < ranked->count; i++) {
        if (is_near(&ranked->items[i], change) || state_change_same(&ranked->items[i], change)) {
            string_list_add_all(&ranked->items[i].put_back, &change->put_back);
            return;
        }
    }
    state_list_add(ranked, change);
}

size_t state_rank(const struct state_list *changed, const struct state_list *harmless,
                  size_t harmless_count, struct state_list *ranked)
{
    AUTO_FREE struct rating *ratings = xcalloc(changed->count, sizeof *ratings);
    size_t leads = 0;
    for (size_t i = 0; i < changed->count; i++)
        ratings[i] = examine(&changed->items[i], harmless, harmless_count);
    array_sort(ratings, changed->count, sizeof *ratings, compare_ratings);
    for (size_t i = 0; i < changed->count; i++) {
        add_once(ranked, ratings[i].change);
        leads = ratings[i].is_lead ? ranked->count : leads;
    }
    return leads;
}

void state_discount(struct state_list *changed, const struct state_list *by_victim)
{
    for (size_t i = 0; i < changed->count; i++) {
        struct state_change *change = &changed->items[i];
        const struct state_change *same = find(by_victim, change);
        change->is_shared =
            same && same->digest == change->digest && change->weight != STATE_DIRECT;
    }
}
