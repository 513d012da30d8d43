/* The folder .harness/uses, with a file for each program. A file is replaced whole, so runs may
 * share the folder, and one that is killed leaves the earlier file. */
#pragma once

#include "base/error.h"
#include "changes/record_file.h"

/* `copy` tells apart programs that have the same id. The caller frees the path. */
char *record_folder_path(const char *root, const char *program_id, unsigned copy);

enum record_state record_folder_read(const char *path, struct knowledge *knowledge,
                                     struct record *record);
MUST_CHECK bool record_folder_write(const char *path, struct knowledge *knowledge,
                                    struct record *record, struct error *error);

/* Removes what no run has read for long, and then the least recently read while there is too much.
 * `used` has the paths of this run, which stay. */
void record_folder_prune(const char *root, const struct map *used);
