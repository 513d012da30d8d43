/* The definition that a call would reach without this library: libc's, a sanitizer's or a fake. */
#pragma once

struct next {
    const char *name;
    void *function;
};

/* Declares next_NAME, which next_find_all will find. */
#define DECLARE_NEXT(name) \
    static struct next next_##name __attribute__((section("interposed"), used)) = {#name}

void *next_find(struct next *next);

/* For a constructor. A later look-up would be repeated in each fork, and is not safe in a signal
 * handler. */
void next_find_all(void);
