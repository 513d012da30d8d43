/* The life of one open program: starting its keeper and fork server, giving them tasks, replacing
 * them when they die, and closing them. */
#pragma once

#include "run/state.h"

struct session *session_new(struct runner *runner, struct program *program);

/* Starts each waiting task that can start, and takes a JOB_CLOSE a step further. */
void session_advance(struct session *session);

/* Returns waiting tasks as cancelled and ends the running ones. */
void session_cancel(struct session *session);

/* Drops the channels, on which the keeper and the server end all they started. Running tasks wait
 * again, unless they were being ended anyway. */
void session_abandon(struct session *session);

/* Whether it has neither a task nor a keeper. */
bool session_is_idle(const struct session *session);
void session_free(struct session *session);
