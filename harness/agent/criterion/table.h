/* The suite's tests in listing order, with one entry for each parameter. */
#pragma once

#include "agent/criterion/library.h"

struct entry {
    char *key;
    struct criterion_suite_set *suite;
    struct criterion_test *test;
    void *parameter;
    const char *skip_reason; /* NULL if it is to run. */
};

/* The limit that the test or its suite declares, or 0. */
int64_t entry_timeout_us(const struct entry *entry);

struct table {
    struct entry *entries;
    size_t count, capacity;
};

/* Calls the parameter generators. With `only_key`, it leaves out the tests that cannot have it. */
void table_build(struct criterion_test_set *set, const char *only_key);
const struct table *table(void);

/* NULL if the suite does not have the test this time. */
const struct entry *table_find(const struct agent_test *wanted);
void table_list(const struct agent_job *job);

/* Calls the generators' clean-up functions. */
void table_release_parameters(void);
