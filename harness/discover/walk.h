/* Finding suites by reading files. Nothing here executes a file that it finds, though build folders
 * are read through ctest and make. */
#pragma once

#include "discover/build_folder.h"

#define NOT_A_SUITE "is neither a test suite that harness knows nor an executable file"

/* A file that may be a suite, or a build folder. */
struct found_file {
    char *path;
    struct build_folder *build;
    bool is_undeclared; /* It lies in a build folder, and need not be among the tests of that. */
    bool named;         /* These four are as in struct candidate. */
    const char *operand;
    bool operand_is_default;
    const struct string_list *excludes;
    const struct adapter *framework; /* The only one to try, or NULL. */
    bool insists;                    /* An executable has that framework, whatever it looks like. */
};

/* Set the first part and zero the rest. */
struct discovery {
    const char *root;
    const char *python;
    const struct string_list *excludes; /* Globs for paths from the root that a walk leaves out. */
    int64_t list_timeout_us;
    unsigned build_jobs;  /* Unless this is 0, each build folder is built before it is read. */
    bool path_is_default; /* The user gave no path. */

    struct {
        ARRAY_OF(struct found_file);
    } found;
    struct string_list operands, warnings, built;
    struct map seen;
    const char *unsplit_framework; /* Of the last file that was not recognised, or NULL. */
};

/* Adds to `found` what is at or below a path that the user named. A walk ends at a build folder,
 * unless that holds sources. */
MUST_CHECK bool discovery_add_path(struct discovery *discovery, const char *path,
                                   struct error *error);

/* With `build_jobs`, builds the folder that holds this path, if there is one. */
MUST_CHECK bool discovery_build_around(struct discovery *discovery, const char *path,
                                       struct error *error);

bool discovery_excludes(const struct discovery *discovery, const char *path);

/* True once for each file or folder that exists, however it is reached. */
bool discovery_is_first_sight(struct discovery *discovery, const char *path);

/* The one spelling of a path from which ids are made. Links are resolved, unless that would lead
 * out of the root. */
char *discovery_spelling(const char *root, const char *path);

/* The same, and libtool's wrapper stands for the program in .libs. */
char *discovery_file_spelling(const char *root, const char *path);

void discovery_release(struct discovery *discovery);

/* For libtool's FOLDER/.libs/NAME and FOLDER/.libs/lt-NAME this is FOLDER/NAME, and else NULL. */
char *path_without_libs(const char *path);
