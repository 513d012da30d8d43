/* The build systems whose folders harness reads. Each has a folder here. */
#pragma once

#include "discover/build_folder.h"

struct build_system;

/* The system that has configured this folder, or NULL. */
const struct build_system *build_system_of(const char *folder);

/* Sets `*folder` to NULL if `path` declares no test. `limit_us` limits any tool that is run to list
 * the tests. */
MUST_CHECK bool build_folder_read(const struct build_system *system, const char *path,
                                  int64_t limit_us, struct build_folder **folder,
                                  struct error *error);

/* Whether reading a folder covers all those below it, even if it declares no test. */
bool build_system_reads_subfolders(const struct build_system *system);

/* The system of the build whose top folder this is, or NULL. It need not declare tests. */
const struct build_system *build_system_at_top(const char *folder);

/* The nearest such folder at or above the path, or NULL. The caller frees it. */
char *build_system_top_above(const char *path);

/* The top folder of the build's sources, or NULL if that is not known. The caller frees it. */
char *build_system_sources(const struct build_system *system, const char *top);

/* Builds all that the tests need. */
MUST_CHECK bool build_system_build(const struct build_system *system, const char *top,
                                   unsigned jobs, struct error *error);

/* Adds a notice if a source has changed since the folder was built. */
void build_folder_check_age(const struct build_system *system, struct build_folder *folder,
                            const char *root, int64_t limit_us);
