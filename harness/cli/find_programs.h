/* From the paths that the user gave, and the configuration, to the programs of a run. */
#pragma once

#include "cli/workspace.h"

/* Fills the workspace's programs and adds to its notices. Fails if there is no program. */
MUST_CHECK bool find_programs(struct workspace *workspace, const struct string_list *operands,
                              struct error *error);
