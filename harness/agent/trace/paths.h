/* Noting the use of a path. Each function is called before the call that it stands for. A relative
 * path starts at the folder `at`, which may be AT_FDCWD. An empty path means `at` itself. */
#pragma once

#include "agent/trace/log.h"

#include <stdbool.h>

/* For the kinds whose text is a path. */
void paths_note(enum trace_kind kind, int at, const char *path);

/* `flags` are those of open. */
void paths_note_open(int at, const char *path, int flags);

/* For a call that fails if the path exists. */
void paths_note_creation(int at, const char *path);

void paths_note_removal(int at, const char *path);

/* For a symbolic link that is about to be made. */
void paths_note_new_link(int at, const char *path);

/* Until this is called, every use is TRACE_BY_SUITE. */
void paths_ask_for_actor(enum trace_actor (*find_actor)(void));

/* Where Python keeps its bytecode if not beside the sources. May be NULL. */
void paths_set_bytecode_folder(const char *folder);

/* Returns the path itself, or for a hidden one what stands in for it. That is in `*stand_in`, which
 * must be given to paths_return_room. */
const char *paths_divert(int at, const char *path, char **stand_in);
void paths_return_room(char **path);

/* Declares that `path` leads to its stand-in for the rest of the function, if it is hidden. */
#define DIVERT(at, path)                                                 \
    __attribute__((cleanup(paths_return_room))) char *for_##path = NULL; \
    (path) = paths_divert(at, path, &for_##path)

/* Shows the hidden path that this one is, or is below. */
void paths_stop_hiding(int at, const char *path);
