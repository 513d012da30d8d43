#include "plan/suspects.h"

#include <stdlib.h>

struct candidate_change {
    const struct state_change *change;
    size_t harmless_changes;
};

static bool list_has(const struct state_list *list, const struct state_change *change)
{
    for (size_t i = 0; i < list->count; i++)
        if (state_change_same(&list->items[i], change))
            return true;
    return false;
}

static bool is_incidental(const struct candidate_change *candidate)
{
    return candidate->change->weight == STATE_INCIDENTAL;
}

static int compare_candidates(const void *left, const void *right)
{
    const struct candidate_change *a = left, *b = right;
    if (is_incidental(a) != is_incidental(b))
        return is_incidental(a) ? 1 : -1;
    if (a->harmless_changes != b->harmless_changes)
        return a->harmless_changes < b->harmless_changes ? -1 : 1;
    if (a->change->weight != b->change->weight)
        return a->change->weight > b->change->weight ? -1 : 1;
    return (a->change > b->change) - (a->change < b->change);
}

void suspects_rank(const struct state_list *changed, const struct state_list *harmless,
                   size_t harmless_count, struct state_list *suspects)
{
    struct {
        ARRAY_OF(struct candidate_change);
    } candidates = {0};
    for (size_t i = 0; i < changed->count; i++) {
        struct candidate_change candidate = {&changed->items[i], 0};
        for (size_t j = 0; j < harmless_count; j++)
            candidate.harmless_changes += list_has(&harmless[j], candidate.change);
        if (2 * candidate.harmless_changes <= harmless_count)
            ARRAY_PUSH(&candidates, candidate);
    }
    ARRAY_SORT(&candidates, compare_candidates);
    for (size_t i = 0; i < candidates.count && suspects->count < MOST_SUSPECTS; i++)
        if (!list_has(suspects, candidates.items[i].change))
            state_list_add(suspects, candidates.items[i].change);
    free(candidates.items);
}
