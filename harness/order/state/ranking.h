/* Sorts all that a finding's culprits left changed by how likely it is to matter. */
#pragma once

#include "order/state/change.h"

/* Adds all of `changed` to `ranked`, the likeliest first, and returns how many of them are leads.
 * Each of the `harmless` lists is what one harmless test left changed; there may be none. What most
 * of them changed is no lead, unless they agree on a value and `changed` has another. */
size_t state_rank(const struct state_list *changed, const struct state_list *harmless,
                  size_t harmless_count, struct state_list *ranked);

/* Call this before state_rank, with what the victim changes when it runs alone. Changes that a
 * library makes in the same way for both tests are then ranked last. */
void state_discount(struct state_list *changed, const struct state_list *by_victim);
