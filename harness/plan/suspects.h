/* From all that a finding's culprits left changed to the few lines worth reading. */
#pragma once

#include "model/state.h"

enum {
    MOST_SUSPECTS = 5
};

/* Adds to `suspects` at most MOST_SUSPECTS of `changed`, the likeliest first. Each of the
 * `harmless` lists is what one harmless test left changed; there may be none. What most of them
 * changed is dropped, unless they agree on a value and `changed` has another. */
void suspects_rank(const struct state_list *changed, const struct state_list *harmless,
                   size_t harmless_count, struct state_list *suspects);

/* Call it before the ranking, with what the victim changes when it runs alone. What a library does
 * alike for both tests then comes last. */
void suspects_discount(struct state_list *changed, const struct state_list *by_victim);
