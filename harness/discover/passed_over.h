/* The files of a walk that look like tests but are not run, and what to say about them. */
#pragma once

#include "base/string_list.h"

struct unsplit_programs {
    const char *framework;
    struct string_list ids;
};

/* Valid when zeroed. */
struct passed_over {
    size_t executables;             /* Those that are not suites. */
    struct string_list prove_tests; /* The *.t files, which prove would run. */
    struct string_list undeclared;  /* Suites in a build folder that does not run them. */
    struct {
        ARRAY_OF(struct unsplit_programs);
    } unsplit;
};

void passed_over_add_unsplit(struct passed_over *passed, const char *framework, const char *id);
void passed_over_describe(const struct passed_over *passed, struct string_list *notices);
void passed_over_release(struct passed_over *passed);
