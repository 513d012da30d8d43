/* harness.json. docs/configuration.md describes it, and its schema is in docs/schemas/. */
#pragma once

#include "base/error.h"
#include "plan/rules.h"

/* A program that the configuration names, rather than one that a walk finds. */
struct configured_suite {
    char *path;      /* Absolute. */
    char *name;      /* Its id, or NULL for the usual one. */
    char *framework; /* NULL to recognise it. */
    struct settings settings;
};

/* Valid when zeroed, which is an absent file. */
struct config {
    char *path, *folder;
    struct string_list paths; /* Absolute. */
    struct string_list excludes;
    struct {
        ARRAY_OF(struct configured_suite);
    } suites;
};

/* The nearest harness.json at or above the working directory, or NULL. */
char *config_find(void);

/* Adds the file's rules to `rules`. Release the configuration on failure too. */
MUST_CHECK bool config_read(const char *path, struct config *config, struct rules *rules,
                            struct error *error);
void config_release(struct config *config);
