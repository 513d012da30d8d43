/* The search by evidence. It runs each leaver, a test that leaves something changed, before the
 * others: first before all of them at once, in a sweep, and then directly before each, which no
 * cleaner can hide. Quick tests and neighbours come first. */
#pragma once

#include "order/algorithm/ledger.h"

/* Runs the quick tests after these others, unless that has been done or takes over `most_us`. */
void evidence_sweep(struct ledger *ledger, const struct order *first, int64_t most_us);

/* The likeliest leavers come first. `after_batch` is called after every few trials. Returns false
 * if the time was up first. */
bool evidence_follow(struct ledger *ledger, const struct order *leavers,
                     void (*after_batch)(void *context), void *context);
