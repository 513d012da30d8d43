/* What a report says about a run and about each of its suites. */
#pragma once

#include "model/result.h"
#include "model/settings.h"

enum {
    MAX_SHARDS = 10000
};

struct shard {
    unsigned index, total;   /* From 1. A total of 0 means that the run is not sharded. */
    uint64_t plan_digest;    /* Equal on all machines that compute the same split. */
    uint64_t timings_digest; /* 0 without timings. */
};

struct run_summary {
    char started[32]; /* ISO 8601, in UTC. */
    unsigned jobs;
    enum isolation isolate;
    bool shuffled;
    uint32_t seed;
    struct shard shard;
    bool only_failed; /* It ran only what had failed or not run before. */
    bool only_changed;
    size_t unchanged; /* The tests that --changed left out. */
    bool fail_flaky;
    bool has_suite_arguments; /* They may have narrowed the listings. Only a journal keeps this. */
    int64_t duration_us;
    bool finished; /* It came to every test it was given. */
};

/* Owns its strings. A digest is the sum of id_digest over a set of tests. */
struct suite_summary {
    char *suite, *framework;
    char *program; /* The id of the suite's program, or NULL if that is the suite's own id. */
    enum isolation isolate;
    char *fallback; /* Why it was not forked, or NULL. */
    char *output;   /* What its server printed outside any test, or NULL. */
    bool linked;    /* It has or is a dependency, so several shards may have run it. */
    unsigned run, slot;
    int64_t start_us, startup_us; /* A program's start-up counts for its first suite alone. */
    size_t listed, selected;      /* Selected by the filters, before any sharding. */
    size_t unchanged;             /* Of this shard's tests, those that --changed left out. */
    uint64_t list_digest, selected_digest, unchanged_digest;
};

struct suite_summary_list {
    ARRAY_OF(struct suite_summary);
};

uint64_t id_digest(const char *id);

const char *suite_summary_program(const struct suite_summary *summary);
struct suite_summary suite_summary_copy(const struct suite_summary *summary);
void suite_summary_release(struct suite_summary *summary);
void suite_summary_list_release(struct suite_summary_list *summaries);

/* The counts of a run. The functions below group them as the closing line does. */
struct tally {
    size_t tests[STATUS_COUNT];
    size_t errors;
};

size_t tally_tests(const struct tally *tally);
size_t tally_passed(const struct tally *tally);
size_t tally_failed(const struct tally *tally); /* With one for each suite error. */
size_t tally_skipped(const struct tally *tally);
bool tally_is_red(const struct tally *tally, bool fail_flaky);

/* Explains the exit status, since the closing line counts a flaky test as passed. */
#define FAIL_FLAKY_NOTICE "the run fails because of --fail-flaky"
