#pragma once

#include "agent/check/layout.h"

#define CHECK_IS_UNTESTED "it uses a Check that harness is not tested with"

/* Takes each event of a run. */
void check_follow(struct runner *runner, enum event event, void *subject);

/* Calls a function that may end a step, so that no fork shares Check's open file. */
void check_without_messages(void (*end_step)(void));
