/* Single keys from standard input, without Enter if that is a terminal. */
#pragma once

#include <stdbool.h>
#include <termios.h>
#include <uv.h>

struct keys {
    uv_poll_t poll;
    void (*pressed)(void *context, char key);
    void *context;
    bool is_open, is_raw;
    struct termios usual;
};

/* Does nothing if standard input is a file, or the terminal of another job. */
void keys_open(struct keys *keys, uv_loop_t *loop, void (*pressed)(void *context, char key),
               void *context);

/* These two go around a suspension. */
void keys_give_back_terminal(struct keys *keys);
void keys_take_terminal(struct keys *keys);

void keys_close(struct keys *keys);
