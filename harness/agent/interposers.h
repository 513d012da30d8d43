/* The functions of libc that the agent stands in front of, to learn what a suite does outside its
 * memory. Each passes the call on unchanged, unless a struct call_watch steps in. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

/* For a framework whose progress shows only in its calls to libc. Any function may be NULL. */
struct call_watch {
    /* Called before fopen. Returns the path to open instead, maybe in a fork. */
    const char *(*opening)(const char *path);

    /* Called after fopen during a step. Returns true if this file is no effect of the step. */
    bool (*is_own_file)(const char *path, FILE *stream);

    /* Called in place of mkstemp. Returns a descriptor, or -1 to let the call go on. */
    int (*making_temporary)(const char *pattern);

    void (*reading_variable)(const char *name);

    /* Whether the process is to exit once this call is done. */
    bool (*ends_at_close)(FILE *stream);
    bool (*ends_at_write)(int fd, const char *text, size_t length);
};

void interposers_watch(const struct call_watch *given);

/* False if the agent was loaded after the program started, so that no call reaches it. */
bool interposers_are_active(void);

/* Whether the process has ever marked memory that a fork does not copy. */
bool interposers_saw_fork_advice(void);

/* Whether it has ever changed a semaphore in a way that its exit undoes. */
bool interposers_saw_semaphore_undo(void);
