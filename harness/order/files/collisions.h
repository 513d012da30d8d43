/* Finds the trials that ran at the same time and met at a file. Their verdicts mean nothing. */
#pragma once

#include "order/files/footprint.h"

/* Valid when zeroed, as one that did not run. */
struct passage {
    struct footprint footprint;
    int64_t start_us, end_us;
    bool has_failure;
    bool has_collided; /* Set by collisions_find. */
};

/* Marks those that collided, and the files where they did. Returns whether there are any. */
bool collisions_find(struct passage *passages, size_t count);

/* Whether it uses a file at which trials have collided. */
bool collisions_threaten(const struct footprint *footprint);
