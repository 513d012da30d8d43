/* Comparing what tests used with what is there now. */
#pragma once

#include "changes/sources.h"
#include "changes/world.h"

/* All that the programs of a run share. */
struct knowledge {
    struct use_table table;
    struct world world;
    struct sources sources;
};

void knowledge_release(struct knowledge *knowledge);

/* Sets `has_changed` in those that are not checked yet. `program` is one that used them. */
void compare_uses(struct knowledge *knowledge, const struct program *program,
                  const struct use_list *uses);

/* One of the set's uses that has changed, or NULL. */
const struct use *compare_find_change(struct use_set *set);

/* Adds a phrase such as "data/a.txt has changed". */
void compare_describe(struct knowledge *knowledge, const struct use *changed, struct buffer *out);

/* Two starts of a program may differ although nothing that the first used has changed, as when a
 * new file is collected. Returns a phrase that says how, or NULL if no test can tell. The caller
 * frees it. */
char *compare_starts(struct knowledge *knowledge, const struct program *program,
                     struct use_set *old, const struct use_set *new);

/* The same set in terms of the present versions of its sources. */
struct use_set *compare_bring_forward(struct knowledge *knowledge, struct use_set *set);
