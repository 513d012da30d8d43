/* The tests that a CMake or Meson build folder declares, in terms common to both. */
#pragma once

#include "adapter/plain.h"

#include <jansson.h>
#include <limits.h>

#define ALL_SLOTS UINT_MAX
#define NO_TIME_LIMIT_US INT64_C(1000000000000000)

struct build_detail {
    enum plain_detail kind;
    char *text;
};

struct build_entry {
    char *name;
    char *path; /* Of its program, or NULL if the build system cannot find that. */
    struct settings settings;
    struct {
        ARRAY_OF(struct build_detail);
    } details;
    bool speaks_tap;
    double cost;                /* Those that cost most start first. */
    struct string_list depends; /* Names of entries. The others are names of fixtures. */
    struct string_list requires, sets_up, cleans_up;
    struct program *program; /* What runs it, once that is made. Not owned. */
};

struct build_folder {
    char *path;
    char *top; /* Of the whole build, of which `path` may be a part. */
    enum convention convention;
    ARRAY_OF(struct build_entry);
    struct string_list notices;
    struct {
        ARRAY_OF(struct unhonoured {
            char *property;
            char *first_test;
            size_t count;
        });
    } unhonoured;
};

/* Sets `*folder` to NULL if `path` is no build folder, or one that declares no test. */
MUST_CHECK bool build_folder_read(const char *path, int64_t limit_us, struct build_folder **folder,
                                  struct error *error);

/* Adds its notices, and one for each property that is not honoured. */
void build_folder_add_notices(const struct build_folder *folder, const char *root,
                              struct string_list *notices);
void build_folder_free(struct build_folder *folder);

/* The rest is for the readers of each build system. */
MUST_CHECK bool build_ctest_read(struct build_folder *folder, int64_t limit_us,
                                 struct error *error);
MUST_CHECK bool build_meson_read(struct build_folder *folder, struct error *error);

/* The entry is valid until the next is added. Its working directory is the folder. */
struct build_entry *build_folder_add(struct build_folder *folder, const char *name);
void build_folder_cannot_honour(struct build_folder *folder, const struct build_entry *entry,
                                const char *property);

void build_entry_set_directory(struct build_entry *entry, const char *directory);

/* After its directory is set. */
void build_entry_set_command(struct build_entry *entry, const struct string_list *words);
void build_entry_add_detail(struct build_entry *entry, enum plain_detail kind, const char *text);
void build_entry_set_timeout(struct build_entry *entry, double seconds);
void build_entry_expect_failure(struct build_entry *entry, const char *reason);

/* What the test would see so far, or NULL. */
const char *build_entry_variable(const struct build_entry *entry, const char *name);

/* A NULL value unsets it. */
void build_entry_set_variable(struct build_entry *entry, const char *name, const char *value);
void build_entry_extend_variable(struct build_entry *entry, const char *name, const char *value,
                                 const char *separator, bool in_front);

/* Adds the strings of a JSON array. */
void add_json_strings(struct string_list *list, const json_t *array);
