/* How a process ended and what a framework said about a test are separate facts. They are joined
 * here and nowhere else. */
#pragma once

#include "base/process.h"
#include "model/result.h"

/* What the test's own process reported. Zeroed, it means that nothing was reported. */
struct completion {
    bool begun, ended;
    size_t sequence;    /* How many tests of the process began before it. */
    enum status status; /* Failed may be set before the end. */
    int signal;         /* If it crashed, what its framework caught, or 0. */
    bool explains_exit; /* The adapter has already judged the exit status. */
    bool is_hard_error; /* A failure stays one even if the test is expected to fail. */
    bool expects_end;   /* The test declared `expected_end`, and got to where that counts. */
    struct process_end expected_end;
    struct buffer message; /* Raw bytes. */
    char *location;
    char *suite_error; /* A fault that fails the suite, whatever this test's verdict. */
    struct point_list points;
    /* Only in a shared process. */
    int64_t start_us; /* On the monotonic clock, or 0 if unknown. */
    int64_t duration_us, output_offset;
    bool ran_apart; /* As in struct attempt. */
};

void completion_release(struct completion *completion);

/* Sets the status, signal, message, location and points of `attempt`, taking them out of
 * `completion`. A pass needs a completion and a clean end, or the end that the test declared. */
void verdict_join(struct completion *completion, const struct process_end *end,
                  struct attempt *attempt);
