/* Whether make would build a file anew. `make -q` cannot be asked, since it runs some recipes. */
#pragma once

#include "discover/automake/query.h"

/* Set the first two and zero the rest. */
struct freshness {
    const char *folder;
    const struct make_answer *answer;
    struct map files;
};

/* Whether the target has a rule and is missing, or is older than what its explicit rules make it
 * from. */
bool freshness_is_stale(struct freshness *freshness, const char *target);
void freshness_release(struct freshness *freshness);
