/* The cases of a parametrised test, called NAME[CASE], are a family. If their ids are unsteady, the
 * next run may give them to other cases or not have them at all. Only the family as a whole then
 * means the same in two runs. */
#pragma once

#include "base/map.h"

#include <stdbool.h>

/* The start that the family's ids share, with the bracket. The caller frees it. */
char *family_of(const char *id);

/* A set of families, which takes the id of any member. */
#define AUTO_FAMILIES CLEANUP(map_release_with_values) struct map
void families_add(struct map *families, const char *id);
bool families_have(const struct map *families, const char *id);
