/* For the tests of shards and reruns, which run copies of suites/fixtures/shards/steered.c. */
#pragma once

#include "support.h"

#define STEERED "\"$FIXTURES\"/shards/steered.suite"

enum {
    STEERED_TESTS = 12
};

/* Runs a shell command that only prepares a test, and must succeed. */
#define prepare(...)                              \
    do {                                          \
        struct run prepared = shell(__VA_ARGS__); \
        assert_exit(prepared, 0);                 \
    } while (0)

#define is_complete(run) json_is_true(json_object_get((run).json, "complete"))

/* `harness merge --json results.json` with these further shell words. */
#define merge(words) shell("rm -f results.json; harness merge --json results.json %s", words)
