/* One test that a build system declares, in terms that are common to all of them. */
#pragma once

#include "adapter/adapter.h"

#include <limits.h>

#define ALL_SLOTS UINT_MAX

/* Every other test needs this fixture. No fixture of a build system has such a name. */
#define FIXTURE_OF_ALL ";"

struct build_test {
    char *name;
    char *path;          /* The program to run, or NULL if the build system cannot find it. */
    char *path_in_build; /* NULL, or what gives it its id and name although it lies elsewhere. */
    struct string_list launcher,
        whole_launcher; /* As in struct declaration and struct whole_run. */
    bool runs_whole;    /* Whatever framework it has. */
    struct settings settings;
    struct verdict_rules rules;
    const struct adapter *protocol; /* If set, it judges the output, not the exit status. */
    double cost;                    /* The tests that cost most start first. */
    struct string_list depends;     /* Names of other tests. */
    struct string_list needs, sets_up, cleans_up; /* Names of fixtures. */
    bool serves_all;                              /* It sets up or cleans up FIXTURE_OF_ALL. */
    struct program *program;                      /* What runs it, once that is made. Not owned. */
};

void build_test_set_directory(struct build_test *test, const char *directory);

/* Call this after its directory is set. */
void build_test_set_command(struct build_test *test, const struct string_list *words);

/* Records why the test cannot be run. Only the first reason is kept. */
void build_test_obstruct(struct build_test *test, const char *format, ...) PRINTF_LIKE(2, 3);

void build_test_set_timeout(struct build_test *test, double seconds);

/* A NULL value unsets the variable. */
void build_test_set_variable(struct build_test *test, const char *name, const char *value);

void build_test_extend_variable(struct build_test *test, const char *name, const char *value,
                                const char *separator, bool in_front);

void build_test_release(struct build_test *test);
