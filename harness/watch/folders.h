/* The folders that --watch listens to. A folder is watched rather than its files, since many
 * editors save by renaming a new file over the old one. */
#pragma once

#include "base/map.h"
#include "base/string_list.h"

#include <uv.h>

/* Set the first three and zero the rest. */
struct folders {
    uv_loop_t *loop;
    void (*changed)(void *context, const char *path);
    void *context;

    struct string_list trees;   /* Any file in these counts. */
    struct string_list builds;  /* Their tops. */
    struct string_list outputs; /* The builds that lie apart from their sources. */
    struct map used;            /* Elsewhere only these paths count. It owns them as its values. */
    struct map watches;
    int error; /* libuv's, for a folder that could not be watched. */
};

/* Takes any path. If that is in a build, the build's sources are added too. */
void folders_add_tree(struct folders *folders, const char *path);

/* Takes an absolute path, which need not exist. */
void folders_add_used(struct folders *folders, const char *path);

/* Catches up with the folders that have come and gone. Returns whether it watches a new one. */
bool folders_update(struct folders *folders);
void folders_close(struct folders *folders);
