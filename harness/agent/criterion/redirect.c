#include "agent/criterion/redirect.h"

#include "agent/criterion/library.h"
#include "agent/inode.h"
#include "agent/line_buffering.h"

#include <fcntl.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <unistd.h>

static struct redirection {
    FILE *far_end; /* The test's end of the pipe. NULL while the stream is not redirected. */
    int far_fd, original_fd;
    ino_t pipe;
} redirections[3];

static FILE *standard_stream(int fd)
{
    return fd == STDIN_FILENO ? stdin : fd == STDOUT_FILENO ? stdout : stderr;
}

/* The test may have closed the far end, and text that it never flushed would then bring SIGPIPE. */
static void drop_unflushed_output(void)
{
    if (redirections[STDOUT_FILENO].far_end)
        __fpurge(stdout);
}

bool redirect_start(int fd)
{
    struct redirection *redirection = &redirections[fd];
    bool is_input = fd == STDIN_FILENO;
    int ends[2];
    fflush(standard_stream(fd));
    /* Writing must not block, because the only reader is the test itself. */
    if (pipe2(ends, is_input ? 0 : O_NONBLOCK) < 0)
        return false;
    if (fd == STDOUT_FILENO && !redirection->original_fd)
        atexit(drop_unflushed_output);
    if (!redirection->far_end)
        redirection->original_fd = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    int near_fd = ends[!is_input];
    if (near_fd != fd) {
        line_buffering_note_redirect(near_fd, fd);
        dup2(near_fd, fd);
        close(near_fd);
    }
    clearerr(standard_stream(fd));
    redirection->far_fd = ends[is_input];
    redirection->far_end = checked(fdopen(redirection->far_fd, is_input ? "w" : "r"));
    redirection->pipe = inode_of(redirection->far_fd);
    return true;
}

FILE *redirect_far_end(int fd)
{
    return redirections[fd].far_end;
}

void redirect_undo(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        struct redirection *redirection = &redirections[fd];
        if (!redirection->far_end)
            continue;
        if (inode_of(redirection->far_fd) == redirection->pipe) /* The test may have closed it. */
            fclose(redirection->far_end);
        __fpurge(standard_stream(fd));
        clearerr(standard_stream(fd));
        line_buffering_note_redirect(redirection->original_fd, fd);
        dup2(redirection->original_fd, fd);
        close(redirection->original_fd);
        redirection->far_end = NULL;
    }
}

int redirect_original_stderr(void)
{
    const struct redirection *redirection = &redirections[STDERR_FILENO];
    return redirection->far_end ? redirection->original_fd : STDERR_FILENO;
}
