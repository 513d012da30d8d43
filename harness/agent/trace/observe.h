/* Numbers for what a program can learn about a path. The tracer takes them when a test uses the
 * path, and harness again to compare. Each is 0 if nothing is there. None allocates memory. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

uint64_t observe_hash(const char *text, uint64_t seed);

/* Changes whenever the file is written, and so means nothing in another checkout. */
uint64_t observe_stamp(const struct stat *status);

struct look {
    uint64_t presence; /* Its type, its owner's rights, and where a link leads. */
    uint64_t whole;    /* Also its size, and the rights of others. */
};

struct look observe_look(const char *path);

struct listing {
    uint64_t names;    /* Without those of caches and by-products. */
    uint64_t modules;  /* Only those that could be imported, or collected by default. */
    uint64_t packages; /* Only those that describe an installed package of Python's. */
};

struct listing observe_listing(const char *path);

/* Whether the path is, or is in, a folder that Python, pytest or harness keeps for itself. */
bool observe_is_in_cache(const char *path);

/* Whether it is a file that a coverage tool adds to. */
bool observe_is_by_product(const char *path);
