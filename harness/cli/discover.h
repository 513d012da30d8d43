/* Finding suites by reading files. Nothing here executes a file that it finds. */
#pragma once

#include "base/error.h"
#include "model/program.h"

/* Set the first part and zero the rest. */
struct discovery {
    const char *root;
    const char *python;
    const struct string_list *excludes; /* Globs for paths from the root that a walk leaves out. */

    bool path_is_default; /* The user gave no path. */

    const char *operand;
    struct program_list programs;
    size_t passed_over; /* Executable files that are not suites. */
    struct string_list warnings;
    struct map seen;
};

/* Adds the suites at or below a path that the user named. */
MUST_CHECK bool discovery_add_path(struct discovery *discovery, const char *path,
                                   struct error *error);

/* The program for one file, or NULL if no adapter knows it. `named` lets it be a plain program. The
 * caller owns the program. */
struct program *discovery_recognise(struct discovery *discovery, const char *path, bool named);

/* The one spelling of a path from which ids are made. Links are resolved, unless that would lead
 * out of the root. */
char *discovery_spelling(const char *root, const char *path);

/* Leaves the programs alone. */
void discovery_release(struct discovery *discovery);
