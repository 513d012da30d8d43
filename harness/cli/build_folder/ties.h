/* From the dependencies and fixtures of a build folder's entries to ties among their programs. */
#pragma once

#include "cli/build_folder/build_folder.h"

/* CTest repeats a test's set-ups among its dependencies, unless it is disabled. */
void build_ties_drop_implied(struct build_folder *folder);

/* Adds the name of each entry that another one waits for. */
void build_ties_find_awaited(const struct build_folder *folder, struct map *names);

/* After the entries have their programs. Fails if some wait for each other. */
MUST_CHECK bool build_ties_link(const struct build_folder *folder, struct error *error);
