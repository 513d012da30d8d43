/* Runs jobs over a fixed number of slots, on libuv's loop. */
#pragma once

#include "base/error.h"
#include "model/job.h"
#include "run/options.h"

struct runner;

/* From here to runner_free, SIGINT, SIGTERM, SIGHUP and SIGQUIT cancel the jobs rather than end the
 * process. */
struct runner *runner_new(const struct runner_options *options, struct error *error);

/* The number of slots, which is lower than asked for if the limit on open files is low. */
unsigned runner_slots(const struct runner *runner);

/* Returns when the source has no job to give and all its jobs are back. Programs stay open, so a
 * later call with another source finds their servers warm. After a signal it starts nothing. */
void runner_run(struct runner *runner, struct source *source);

/* For a source's tick: ends the jobs that are running, and with them this call of runner_run. */
void runner_cancel(struct runner *runner);

/* Runs a single job, which stays the caller's. */
void runner_run_job(struct runner *runner, struct job *job);

/* Like runner_run, but it also runs after one Ctrl-C. Any other signal still stops it. */
void runner_run_despite_interrupt(struct runner *runner, struct source *source);

/* Runs a job of one test on this terminal, under the wrapper if there is one and else under a
 * debugger. Its program must be closed. */
MUST_CHECK bool runner_debug(struct runner *runner, struct job *job, struct error *error);

/* The signal that stopped the run, or 0. */
int runner_signal(const struct runner *runner);

/* When the runner started, on the monotonic clock. Times in jobs and attempts count from here. */
int64_t runner_start_us(const struct runner *runner);

/* Ends every process that is left, without the full exit of a JOB_CLOSE. */
void runner_free(struct runner *runner);
