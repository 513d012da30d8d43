/* What Check, cmocka and GLib have in common: the agent lists and runs their tests from inside. */
#pragma once

#include "adapter/adapter.h"
#include "agent/handover_protocol.h"

#define HANDOVER_ORDERING {.shares_process = true, .follows_job = true, .repeats = true}

/* For `recognise`. The program is run whole if the agent cannot be loaded into it, or if there is
 * another obstacle, which is a phrase to follow "because". */
void handover_require_agent(struct program *program, const char *obstacle);

/* Does the common part of `read_run`. */
void handover_read_run(const struct job *job, const struct evidence *evidence,
                       struct completion *completions);

/* These two go into struct adapter. */
void handover_request(const struct job *job, struct request *request);
bool handover_read_listing(const struct job *job, const struct evidence *evidence,
                           struct error *error);
