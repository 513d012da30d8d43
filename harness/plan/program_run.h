/* One program's part of a schedule: its selected tests, their queue and its suites' summaries. */
#pragma once

#include "model/job.h"
#include "plan/queue.h"
#include "plan/recheck.h"
#include "plan/schedule_options.h"

enum program_state {
    PROGRAM_UNSTARTED,
    PROGRAM_LISTING,
    PROGRAM_OPEN,
    PROGRAM_CLOSING,
    PROGRAM_DONE
};

struct suite_run {
    struct suite_summary summary;
    struct tally tally;
    int64_t duration_us;
};

struct program_run {
    struct program *program;
    const struct schedule_options *options;
    enum program_state state;
    struct test_run *tests;
    size_t test_count, unfinished;
    struct test_run **by_index; /* Points into `tests`, by each test's index in the listing. */
    struct queue queue;
    struct {
        ARRAY_OF(struct recheck *);
    } rechecks;
    struct suite_run *suites;
    size_t suite_count;
    struct map suites_by_id;
    unsigned jobs_out;
    bool has_started_test, has_failure;
    bool has_job_error;
    bool is_given_up; /* None of its tests will start any more. */
    bool is_required; /* A selected test needs it, so it runs whatever the selection says. */
};

/* Whether --changed need not start it. */
bool program_run_is_spared(const struct program_run *run);

/* Selects and queues the tests of a finished listing, and returns how many were selected. */
size_t program_run_fill(struct program_run *run, const struct job *listing);

/* Puts a test at the front of the queue if it has an attempt to start, and reports it if it is
 * done. Returns whether it was reported as a failure. */
bool program_run_update(struct program_run *run, struct test_run *test_run);

/* Hands the attempts of a job to their tests. Returns how many were reported as failures. */
unsigned program_run_take_attempts(struct program_run *run, struct job *job);

/* The recheck that the job runs for, or NULL. */
struct recheck *program_run_recheck_of(const struct program_run *run, const struct job *job);

/* Reports every test that has not been reported yet, with the attempts that it has so far. */
void program_run_report_rest(struct program_run *run);
void program_run_report_error(struct program_run *run, const char *suite, const char *message);

/* Reports its suites as finished. `output` is its server's, and may be NULL. */
void program_run_finish(struct program_run *run, const char *output);
