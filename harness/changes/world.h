/* What files and variables are now, in the terms of use.h. A name is a path from the root, or an
 * absolute one. Nothing here depends on where the root is, so a record holds in another checkout.
 */
#pragma once

#include "base/string_list.h"
#include "changes/use.h"

/* Set the root and zero the rest. */
struct world {
    const char *root;
    struct map files;
};

/* Points into `path`, which is absolute. */
const char *world_name_of(const struct world *world, const char *path);

/* The caller frees it. */
char *world_path_of(const struct world *world, const char *name);

uint64_t world_hash_text(const struct world *world, const char *text, uint64_t seed);

/* What a new use of this kind would find. A file is looked at only once. */
uint64_t world_value(struct world *world, enum use_kind kind, const char *name);

/* The content that the file had when it bore this stamp, or USE_UNKNOWN. */
uint64_t world_content_at(struct world *world, const char *name, uint64_t stamp);

/* These two spare a later run the reading of files. A stamp of 0 proves nothing. */
uint64_t world_stamp_proving(const struct world *world, const char *name, uint64_t content);
void world_trust_stamp(struct world *world, const char *name, uint64_t content, uint64_t stamp);

/* The variables of a program that takes them all. Those that differ for each terminal or CI job are
 * left out. */
void world_add_steady_variables(struct string_list *names);

/* Those that are left out, as far as a script of this name spells them. */
const struct string_list *world_unsteady_variables_in(struct world *world, const char *name);

void world_release(struct world *world);
