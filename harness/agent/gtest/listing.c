#include "agent/gtest/listing.h"

#include "agent/gtest/layout.h"
#include "agent/gtest/selection.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void end_quietly(int signal)
{
    (void)signal;
    _exit(0);
}

/* The rest of main has not been told that this is a listing, and may count on what the tests do. */
static void forgive_crashes(void)
{
    static const int signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++)
        signal(signals[i], end_quietly);
}

void listing_write(const struct agent_job *job)
{
    const int64_t main_step = 1;
    int64_t step_count = main_step;
    agent_job_format(job, RECORD_STEP, 0, "main");
    if (pointer_count(unit_test.environments) > 0)
        agent_job_format(job, RECORD_STEP, step_count++, "the global environments");
    const int64_t common_step = step_count;
    const void *last_with_step = NULL;
    for (size_t i = 0; i < selection.listed_count; i++) {
        const struct listed_test *listed = &selection.listed[i];
        const char *suite = suite_name(listed->suite), *file = test_file(listed->test);
        bool has_step = listed->is_runnable && suite_fields(listed->suite)->set_up;
        if (has_step && listed->suite != last_with_step) {
            agent_job_format(job, RECORD_STEP, common_step, "%s::SetUpTestSuite", suite);
            last_with_step = listed->suite;
            step_count++;
        }
        agent_job_format(job, RECORD_LISTED, 0, "%s.%s", suite, test_name(listed->test));
        if (*file)
            agent_job_format(job, RECORD_LOCATION, 0, "%s:%d", file,
                             test_fields(listed->test)->line);
        int64_t step = has_step ? step_count : common_step;
        agent_job_record(job, RECORD_NEEDS_STEP, 0, listed->is_runnable ? step : main_step, NULL,
                         0);
    }
    agent_job_record(job, RECORD_LIST_END, 0, 0, NULL, 0);
    forgive_crashes();
}
