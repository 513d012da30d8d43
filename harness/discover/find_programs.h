/* From the paths that the user gave, and the configuration, to the programs of a run. */
#pragma once

#include "discover/config.h"

struct find_request {
    const char *root;
    const char *python;
    int64_t list_timeout_us;
    const struct string_list *operands;
    unsigned build_jobs; /* 0 unless build folders are to be built. */
};

/* Adds to `programs` and `notices`. Fails if there is no program. */
MUST_CHECK bool find_programs(const struct find_request *request, struct config *config,
                              struct program_list *programs, struct string_list *notices,
                              struct error *error);
