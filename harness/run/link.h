/* The channel to a keeper, a fork server or a layer, watched by the loop. */
#pragma once

#include <uv.h>

struct link {
    uv_poll_t poll; /* Its data is the link's owner. */
    uv_poll_cb readable;
    uint32_t server; /* The id of the task that serves at its other end, or 0. */
    int fd; /* -1 once it is closed. The link itself lasts until the callback has returned. */
};

/* Gives the server's end in `*far_end`. On failure returns NULL, and errno says why. */
struct link *link_open(uv_loop_t *loop, void *owner, uv_poll_cb readable, int *far_end);

/* The same, with the loop, owner and callback of another link. */
struct link *link_open_beside(const struct link *other, int *far_end);

/* Sets `*link` to NULL. It may be NULL already. */
void link_close(struct link **link);
