/* Holds a crashing test still, so that the runner can read its stack. */
#pragma once

#include "agent/job.h"

/* Takes the fatal signals that have no handler. `job` may be filled later, in a child. In any
 * process but the job's own, a crash goes on as it would have. */
void crash_watch(const struct agent_job *job);
