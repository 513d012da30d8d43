#pragma once

#include "agent/job.h"

/* Call this before the fork, and boost_enter before main. */
void boost_prepare(void);
void boost_enter(const struct agent_job *job);
