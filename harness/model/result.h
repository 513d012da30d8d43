/* What became of a test. All text in here is repaired. */
#pragma once

#include "base/string_list.h"

#include <stdbool.h>
#include <stdint.h>

enum status {
    STATUS_PASSED,
    STATUS_FAILED,
    STATUS_CRASHED,
    STATUS_TIMEOUT,
    STATUS_SKIPPED,
    STATUS_XFAILED,
    STATUS_FLAKY,
    STATUS_NOT_RUN,
    STATUS_COUNT
};

const char *status_name(enum status status);
MUST_CHECK bool status_parse(const char *name, enum status *status);

/* Failed, crashed or timed out. */
bool status_is_failure(enum status status);

/* One check inside a program that is run whole, such as a TAP test point. */
struct point {
    char *name, *message;
    enum status status;
};

struct point_list {
    ARRAY_OF(struct point);
};

void point_list_release(struct point_list *points);

/* A costly step of a test's set-up that other tests could share. */
struct step_time {
    unsigned id; /* Tells apart the steps of one program that have the same name. */
    char *name;
    int64_t duration_us;
    bool is_shared; /* If not, its time is a part of the attempt's. */
};

struct step_time_list {
    ARRAY_OF(struct step_time); /* In the order in which they run. */
};

void step_time_list_release(struct step_time_list *steps);

/* The message of a skipped attempt ends in this if its framework was told to run no test's body. */
#define RESULT_NOT_CALLED " did not call it"

/* One run of a test. Its strings are NULL when there is nothing to say. */
struct attempt {
    enum status status;
    int64_t start_us; /* From the start of the run. */
    int64_t duration_us, cpu_us, max_rss_kib;
    int64_t setup_us;        /* The part of `duration_us` that went into steps of set-up. */
    int64_t shared_setup_us; /* Steps that its worker did just before it, for later tests too. */
    struct step_time_list steps;
    unsigned slot;
    int signal;         /* What ended a crashed test, or 0. */
    bool is_hard_error; /* A failure that stays one when the test is expected to fail. */
    bool ran_apart;     /* It had a fork of its own, although its job's tests share a process. */
    char *message;
    char *location; /* "file:line" of the failure, else of the test. */
    char *output;
    int64_t output_cut_bytes;
    char *backtrace;
    char *leftovers; /* The processes it left behind. */
    struct point_list points;
};

void attempt_release(struct attempt *attempt);

/* A test's outcome, as a report gives it. It borrows its names and owns its attempts. */
struct result {
    const char *id, *suite, *name;
    const struct string_list *labels; /* May be NULL. */
    enum status status;
    unsigned run; /* An index into the document's runs. */
    struct {
        ARRAY_OF(struct attempt);
    } attempts; /* Empty if it did not run. */
};

/* The attempt that explains the status: the last one that failed, else the last. NULL if none. */
const struct attempt *result_main_attempt(const struct result *result);
void result_release(struct result *result);
