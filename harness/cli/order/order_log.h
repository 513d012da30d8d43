/* The tests that a file mentions, whatever its format, by the processes they ran in. */
#pragma once

#include "base/error.h"
#include "model/program.h"

struct mention {
    size_t test;
    unsigned process;
    uint32_t seed;
    int64_t start_us; /* Where the file's own order is not that of the run. */
    bool failed;
};

struct order_log {
    ARRAY_OF(struct mention);
    const struct test_list *tests;
    struct map by_name; /* Every spelling of each test, to its entry of `tests`. */
    struct string_list spellings;
    size_t longest_key;
    size_t unknown;
    unsigned process; /* These two go into each further mention. */
    uint32_t seed;
    bool seed_may_be_idle; /* The framework reports one whether or not it shuffles. */
};

/* Where programs share a name, it means that of `preferred`. */
void order_log_open(struct order_log *log, const struct test_list *tests,
                    const struct program *preferred);
bool order_log_knows(const struct order_log *log, const char *name);

/* Returns NULL, and counts the name as unknown, if no test has it. */
struct mention *order_log_add(struct order_log *log, const char *name);

/* Console output or a list of names. */
void order_log_read_text(struct order_log *log, const char *text);

/* `name` is the file's, for messages. */
MUST_CHECK bool order_log_read_junit(struct order_log *log, const char *name, const char *text,
                                     struct error *error);
MUST_CHECK bool order_log_read_results(struct order_log *log, const char *name, const char *text,
                                       struct error *error);
void order_log_release(struct order_log *log);
