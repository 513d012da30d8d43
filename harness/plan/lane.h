/* One program's part of a schedule: its selected tests, their queue and its suites' summaries. */
#pragma once

#include "plan/entry.h"
#include "plan/schedule.h"

enum lane_state {
    LANE_UNSTARTED,
    LANE_LISTING,
    LANE_OPEN,
    LANE_CLOSING,
    LANE_DONE
};

struct lane_suite {
    struct suite_summary summary;
    struct tally tally;
    int64_t duration_us;
};

struct lane {
    struct program *program;
    const struct schedule_options *options;
    enum lane_state state;
    struct entry *entries;
    size_t entry_count, unfinished;
    struct entry **entry_of_test; /* By the test's index. */
    struct {
        ARRAY_OF(struct entry *);
    } queue; /* The next to start is last. */
    struct lane_suite *suites;
    size_t suite_count;
    struct map suites_by_id;
    unsigned jobs_out;
    bool has_started_test, has_failure;
    bool is_given_up; /* None of its tests will start any more. */
    bool is_required; /* A selected test needs it, so it runs whatever the selection says. */
};

/* Selects and queues the tests of a finished listing, and returns how many were selected. */
size_t lane_fill(struct lane *lane, const struct job *listing);

/* Puts an entry at the front of the queue if it has an attempt to start, and reports it if it is
 * done. Returns whether it was reported as a failure. */
bool lane_update(struct lane *lane, struct entry *entry);

/* Reports each test that has not been, as it stands. */
void lane_report_rest(struct lane *lane);
void lane_report_error(struct lane *lane, const char *suite, const char *message);

/* Reports its suites as finished. `output` is its server's, and may be NULL. */
void lane_finish(struct lane *lane, const char *output);
void lane_release(struct lane *lane);
