/* Notes what a job's tests leave changed, as records. Each call does nothing unless the job has
 * WIRE_NOTE_STATE.
 *
 * With WIRE_SURVEY, the state is noted after the job's test. Any other such job is an experiment:
 * the state is noted before its last test, and the parts that the job names are then put back. */
#pragma once

#include "agent/job.h"

/* Call this just before the tests. With `in_interpreter`, the interpreter's memory is left out.
 * Only the first call counts. */
void state_begin(const struct agent_job *job, bool in_interpreter);

/* Call this at the end of each test. */
void state_count_test(void);

/* Call this wherever the set-up of the next test may start, on the thread of state_begin. */
void state_between_tests(void);

/* Notes the state now, unless that has been done. */
void state_end(void);

/* Ends the hiding of files that putting them back has begun. */
void state_show_hidden_files(void);
