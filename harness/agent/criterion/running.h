/* Runs a job's tests through their phases, and records what becomes of each. */
#pragma once

#include "agent/criterion/library.h"

/* Has the loader bind the calls that every test makes, so that each fork need not. */
void running_warm_up(void);

void running_do_job(const struct agent_job *job);

/* Fails the current test, which goes on. `file` may be NULL. */
void running_fail(const char *file, size_t line, const char *message);

/* Calls `function`, and returns false if a fatal assertion cut it short. */
bool running_try(void (*function)(void *), void *argument);

/* Records an event for the suite's report hooks, if it has any. */
void running_report(uint32_t kind, int64_t value, const char *text, size_t length);

/* Leaves the current test its verdict, but makes the run an error of the suite. */
void running_fail_suite(const char *reason);
