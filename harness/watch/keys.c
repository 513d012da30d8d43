#include "watch/keys.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static void read_keys(uv_poll_t *poll, int status, int events)
{
    struct keys *keys = (struct keys *)poll;
    char typed[16];
    ssize_t count = read(STDIN_FILENO, typed, sizeof typed);
    (void)status, (void)events;
    if (count == 0 || (count < 0 && errno != EINTR && errno != EAGAIN))
        uv_poll_stop(poll);
    for (ssize_t i = 0; i < count; i++)
        keys->pressed(keys->context, typed[i]);
}

void keys_take_terminal(struct keys *keys)
{
    bool is_terminal = isatty(STDIN_FILENO);
    if (!keys->is_open || (is_terminal && tcgetpgrp(STDIN_FILENO) != getpgrp()))
        return;
    if (is_terminal && tcgetattr(STDIN_FILENO, &keys->usual) == 0) {
        struct termios raw = keys->usual;
        raw.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
        raw.c_cc[VMIN] = 1;
        raw.c_cc[VTIME] = 0;
        keys->is_raw = tcsetattr(STDIN_FILENO, TCSANOW, &raw) == 0;
    }
    uv_poll_start(&keys->poll, UV_READABLE, read_keys);
}

void keys_give_back_terminal(struct keys *keys)
{
    if (keys->is_open)
        uv_poll_stop(&keys->poll);
    if (keys->is_raw)
        tcsetattr(STDIN_FILENO, TCSANOW, &keys->usual);
    keys->is_raw = false;
}

void keys_open(struct keys *keys, uv_loop_t *loop, void (*pressed)(void *context, char key),
               void *context)
{
    int flags = fcntl(STDIN_FILENO, F_GETFL);
    *keys = (struct keys){.pressed = pressed, .context = context};
    keys->is_open = uv_poll_init(loop, &keys->poll, STDIN_FILENO) == 0;
    fcntl(STDIN_FILENO, F_SETFL, flags); /* libuv made it non-blocking, also for the shell. */
    keys_take_terminal(keys);
}

void keys_close(struct keys *keys)
{
    keys_give_back_terminal(keys);
    if (keys->is_open)
        uv_close((uv_handle_t *)&keys->poll, NULL);
}
