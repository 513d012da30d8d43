/* Asking ctest for the tests of a build folder, without changing that folder. */
#pragma once

#include "discover/build_folder.h"

#include <jansson.h>

/* Valid when zeroed. */
struct ctest_answer {
    json_t *tests;       /* The array that `ctest --show-only=json-v1` gives. */
    char *source_folder; /* "" if it is not known. */
    /* What ctest and the project's scripts change in it: NAME=VALUE sets and NAME unsets. */
    struct string_list environment;
    struct string_list pre_test, post_test; /* The commands that CTestCustom gives. */
};

/* Also sets the folder's top. Release the answer whether or not this fails. */
MUST_CHECK bool ctest_query(struct build_folder *folder, int64_t limit_us,
                            struct ctest_answer *answer, struct error *error);
void ctest_answer_release(struct ctest_answer *answer);

/* A variable of the build's CMakeCache.txt, or "". The caller frees it. */
char *cmake_cache_value(const char *top, const char *name);
