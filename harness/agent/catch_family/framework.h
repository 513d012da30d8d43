/* How to change which test a framework runs, once it has parsed its arguments. Each function but
 * `find` gets what `find` returned. `argv` is a command line that the framework's adapter made. */
#pragma once

#include "agent/catch_family/protocol.h"

#include <string.h>

enum {
    LEAST_TESTS_TO_HIDE = 64 /* Fewer cost too little. */
};

/* A framework sorts and filters all tests before it runs one. Until it has, a fork can hide the
 * others. The test itself and the rest of main see them all. */
struct registry {
    void (*find)(void); /* Before the fork. */

    /* Does nothing unless the registry was found, and has just one test of that name. */
    void (*hide_others)(void *selection, const char *name);
    void (*show_others)(void);
};

struct framework {
    const char *mark; /* An argument that only its adapter gives. */

    /* Looks for the selection while the framework opens its report. `path` is the very pointer
     * that it passed. Returns NULL if there is any doubt. */
    void *(*find)(const char *path);

    /* In a listing. Adds bits of enum catch_finding, and returns NULL or an obstacle. */
    const char *(*probe)(const void *selection, unsigned *findings);

    /* Whether it was started with a selection that `select` can change. NULL means always. */
    bool (*may_select)(char *const *argv);

    /* Selects what `argv` does, or no test if that is NULL. */
    void (*select)(void *selection, char *const *argv);

    /* main may have replaced the selection, so even a test that shares nothing calls `select`. */
    bool always_selects;

    /* NULL unless a fork can be spared the work on all other tests. */
    const struct registry *registry;

    /* Whether this write ends the report. NULL if the report is closed when the tests end. */
    bool (*is_last_write)(const char *text, size_t length);
};

extern const struct framework catch2_v2_framework, catch2_v3_framework, doctest_framework;
extern const struct registry catch2_v2_registry;

/* What follows `lead` in the last argument that starts with it, or NULL. */
static inline const char *argument_after(char *const *argv, const char *lead)
{
    const char *rest = NULL;
    for (; argv && *argv; argv++)
        if (strncmp(*argv, lead, strlen(lead)) == 0)
            rest = *argv + strlen(lead);
    return rest;
}
