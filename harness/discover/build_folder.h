/* The tests that a build folder declares. */
#pragma once

#include "discover/build_test.h"

/* A property that harness does not honour, and the tests that have it. */
struct unhonoured {
    char *property, *first_test;
    size_t count;
};

struct build_folder {
    char *path;
    char *top; /* The top folder of the build. `path` is this folder or one below it. */
    enum convention convention;
    bool holds_sources; /* It may be the source tree too, so a walk goes on into it. */
    ARRAY_OF(struct build_test);
    struct string_list notices;
    struct {
        ARRAY_OF(struct unhonoured);
    } unhonoured;
};

/* The test is valid until the next is added. Its working directory is the folder. */
struct build_test *build_folder_add(struct build_folder *folder, const char *name);

void build_folder_cannot_honour(struct build_folder *folder, const struct build_test *test,
                                const char *property);

/* Adds its notices, and one for each property that is not honoured. */
void build_folder_add_notices(const struct build_folder *folder, const char *root,
                              struct string_list *notices);

void build_folder_free(struct build_folder *folder);
