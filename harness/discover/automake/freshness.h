/* Which files make would build anew. `make -q` cannot be asked, since it runs some recipes. */
#pragma once

#include "discover/automake/query.h"

struct makefile {
    char *folder;
    struct make_answer answer;
    struct string_list goals;
};

/* Valid when zeroed. */
struct freshness {
    ARRAY_OF(struct makefile); /* It owns what these hold. */
    struct map files;
};

/* Adds the path of each goal that has a rule and is missing, or that is older than what explicit
 * rules make it from. Those may be the rules of any of the Makefiles. */
void freshness_add_stale(struct freshness *freshness, struct string_list *paths);
void freshness_release(struct freshness *freshness);
