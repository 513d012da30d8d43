/* How the agent stands in front of a function of libc. Only the files that do so include this. */
#pragma once

#include "agent/effects_notes.h"
#include "agent/export.h"
#include "agent/next.h"
#include "agent/variadic.h"

#include <errno.h>

extern struct call_watch interposed_watch;

/* `path` may be NULL if it is not known. */
void interposed_note_open(int at, const char *path, int fd, int flags);
void interposed_note_rename(int old_at, const char *old, int at, const char *path);

/* Defines the symbol `name`. It runs `before` in every call, and `after` only during a step, when
 * `result` is known. The C name differs from the symbol because libc's headers rename or inline
 * many of these functions. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define INTERPOSE(type, name, parameters, arguments, before, after)           \
    DECLARE_NEXT(name);                                                       \
    AGENT_EXPORT type interposed_##name parameters __asm__(#name);            \
    type interposed_##name parameters                                         \
    {                                                                         \
        type(*next) parameters = (type(*) parameters)next_find(&next_##name); \
        before;                                                               \
        if (!effects_are_watched)                                             \
            return next arguments;                                            \
        type result = next arguments;                                         \
        int saved_errno = errno;                                              \
        after;                                                                \
        errno = saved_errno;                                                  \
        return result;                                                        \
    }

/* For a function that returns a negative number when it fails. */
#define WATCH(type, name, parameters, arguments, note) \
    INTERPOSE(type, name, parameters, arguments, , if (result >= 0) note)
/* NOLINTEND(bugprone-macro-parentheses) */
