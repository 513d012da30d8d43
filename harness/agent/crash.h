/* Stops a crashing test before it dies, so that the runner can read its stack. */
#pragma once

#include "agent/job.h"

/* Handles the fatal signals that have no handler yet. `job` may be filled in later, in a child. In
 * any process but the job's own, a crash proceeds as usual. */
void crash_watch(const struct agent_job *job);

/* For a framework that catches a signal only if nothing else does. */
void crash_stop_watching(void);
