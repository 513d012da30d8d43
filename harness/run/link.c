#include "run/link.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

static void free_handle(uv_handle_t *handle)
{
    free(handle);
}

void handle_close_and_free(void *handle)
{
    uv_close(handle, free_handle);
}

struct link *link_open(struct session *session, uv_poll_cb readable, int *far_end)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return NULL;
    struct link *link = xcalloc(1, sizeof *link);
    int status = uv_poll_init(&session->runner->loop, &link->poll, ends[0]);
    if (status < 0) {
        free(link);
        close(ends[0]);
        close(ends[1]);
        errno = -status;
        return NULL;
    }
    link->fd = ends[0];
    link->session = session;
    uv_poll_start(&link->poll, UV_READABLE, readable);
    *far_end = ends[1];
    return link;
}

void link_close(struct link **link)
{
    if (!*link)
        return;
    int fd = (*link)->fd;
    handle_close_and_free(*link);
    close(fd);
    *link = NULL;
}
