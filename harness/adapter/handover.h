/* What Check, cmocka and GLib have in common: the agent lists and runs their tests from inside. */
#pragma once

#include "adapter/adapter.h"
#include "agent/handover_protocol.h"

#define HANDOVER_ORDERING {.shares_process = true, .follows_job = true, .repeats = true}

/* For `recognise`. The program is run whole unless the agent can be loaded, and can stand between
 * it and its framework. */
void handover_require_agent(struct program *program, bool can_stand_between);

/* These two go into struct adapter. */
void handover_request(const struct job *job, struct request *request);
bool handover_read_listing(const struct job *job, const struct evidence *evidence,
                           struct error *error);
