#pragma once

#include "agent/job.h"

/* Some frameworks open their report before the tests run, so that WIRE_OWN_ROOT cannot keep a
 * forked copy of a test out of it. After this call, what a copy writes there goes nowhere. */
void report_guard_install(const struct agent_job *job);
