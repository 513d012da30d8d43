/* What the agent does for GoogleTest beyond forking. It all needs the framework's symbols, and does
 * nothing in a program without them. */
#pragma once

#include "agent/job.h"

/* In the server. */
void gtest_prepare(void);

/* In a child, before main. */
void gtest_enter(const struct agent_job *job);
