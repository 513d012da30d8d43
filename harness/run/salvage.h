/* A program's processes keep what they have to tell each other in dot files of its temporary
 * folder. That folder goes with its keeper, so the files are moved to the next keeper's. */
#pragma once

#include "base/memory.h"
#include "base/string_list.h"

/* Valid when zeroed. The files stay open, so they outlast the folder. */
struct salvage {
    struct string_list names;
    struct {
        ARRAY_OF(int);
    } fds;
};

/* Does nothing if it holds files already, or if `folder` is NULL. */
void salvage_take(struct salvage *salvage, const char *folder);

/* Writes the files there, and releases them. Returns false if some are lost. */
bool salvage_restore(struct salvage *salvage, const char *folder);
void salvage_release(struct salvage *salvage);
