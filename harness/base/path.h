/* File names as text. Every returned string is the caller's to free, except path_name's. */
#pragma once

#include <stdbool.h>

/* `path` if it is absolute, else `path` below `folder`. */
char *path_join(const char *folder, const char *path);

/* Drops "." parts and doubled slashes and resolves "..", without looking at the disk. */
char *path_normalise(const char *path);

/* The normalised absolute path. Links among the folders are resolved, but not the last part. */
char *path_absolute(const char *path);

/* The path from `root` if `path` lies inside it ("." for the root), else `path`. */
char *path_from(const char *root, const char *path);
/* Whether `path` is `folder` or below it. Both are normalised. */
bool path_is_within(const char *folder, const char *path);

/* Whether it is part of the system or of an installed Python, rather than of a project. */
bool path_is_installed(const char *path);

char *path_folder(const char *path);
const char *path_name(const char *path);
bool path_is_folder(const char *path);
bool path_exists_in(const char *folder, const char *name);

/* The first executable of this name on PATH, or NULL. A name with a slash is only checked. */
char *path_search(const char *name);
