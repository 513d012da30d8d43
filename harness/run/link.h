/* A channel to a server, watched by the loop. */
#pragma once

#include "run/state.h"

/* Gives the server's end in `*far_end`. On failure returns NULL, and errno says why. */
struct link *link_open(struct session *session, uv_poll_cb readable, int *far_end);

/* Sets `*link` to NULL. It may be NULL already. */
void link_close(struct link **link);

/* For any handle that was allocated alone, or as the first member of its struct. */
void handle_close_and_free(void *handle);
