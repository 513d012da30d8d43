/* The structs of Check 0.13 to 0.15, which programs mostly link statically. */
#pragma once

#include <stdbool.h>
#include <stdio.h>
#include <time.h>

struct list {
    unsigned count, capacity;
    int current, last;
    void **items;
};

/* TTest. */
struct test_function {
    const char *name;
    void (*body)(int number);
    const char *file;
    int line;
};

/* TF. */
struct added_test {
    const struct test_function *function;
    int loop_start, loop_end;
    int signal;
    signed char exit_status;
};

struct fixture {
    int is_checked;
    void (*function)(void);
};

/* TCase. */
struct test_case {
    const char *name;
    struct timespec limit;
    struct list *tests;
    struct list *set_ups, *tear_downs; /* The unchecked ones. */
    struct list *checked_set_ups, *checked_tear_downs;
    struct list *tags;
};

struct suite {
    const char *name;
    struct list *cases;
};

/* TestResult. */
struct result {
    enum {
        RESULT_PASS = 1,
        RESULT_FAILURE,
        RESULT_ERROR
    } type;
    int context;
    const char *file;
    int line, number, duration_us;
    const char *case_name, *test_name, *message;
};

enum fork_status {
    FORK_BY_VARIABLE,
    FORK_EACH_TEST,
    FORK_NOTHING
};

enum log_kind {
    PLAIN_LOG,
    XML_LOG,
    TAP_LOG,
    LOG_KINDS
};

/* SRunner. */
struct runner {
    struct list *suites;
    const void *counts;
    struct list *results;
    const char *log_paths[LOG_KINDS];
    struct list *loggers; /* NULL outside a run. */
    enum fork_status fork_status;
};

enum event {
    LOG_OPENS,
    LOG_CLOSES,
    RUN_STARTS,
    SUITE_STARTS,
    RUN_ENDS,
    SUITE_ENDS,
    TEST_STARTS,
    TEST_ENDS
};

/* Log. */
struct logger {
    FILE *file;
    void (*function)(struct runner *runner, FILE *file, int mode, void *subject, enum event event);
    int closes, mode;
};

/* Visits each runner that a caller knows of, and that is not running. */
void check_each_idle_runner(void (*visit)(struct runner *runner));

/* Whether all that the runner holds has this layout. */
bool check_layout_fits(const struct runner *runner);

/* Adds to a list that Check has made. */
void check_list_append(struct list *list, void *item);

/* Makes a list that Check must not free or grow. */
struct list *check_list_new(unsigned capacity);
