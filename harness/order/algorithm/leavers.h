/* Picks the tests that may harm others, from what each leaves changed. */
#pragma once

#include "model/order.h"

/* One piece of state that one test leaves changed. */
struct leaving {
    size_t test;
    uint64_t place, value; /* Digests. */
    unsigned weight;       /* The higher, the likelier it matters. 0 is for a mere first use. */
};

struct leaving_list {
    ARRAY_OF(struct leaving);
};

/* Returns the likeliest first: those that alone change something weighty. Of many tests that change
 * one place, a few stand for the rest. It sorts the list. */
struct order leavers_rank(struct leaving_list *leavings, size_t test_count);
