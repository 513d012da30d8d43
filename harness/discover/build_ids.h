/* The ids of a build folder's programs. A file's path is the id of its only program, or else of the
 * folded one with the most tests. The other programs get "@NAME" added. */
#pragma once

#include "discover/build_folder.h"

/* Each program comes with the id that its file has. */
void build_ids_give(const char *root, const struct build_folder *folder,
                    const struct program_list *programs);
