/* Taking the unnamed arguments of the functions of libc that the agent and the tracer stand in
 * front of. */
#pragma once

#include <fcntl.h>
#include <stdarg.h>

/* Declares `mode`, which follows `flags` in a call of open. */
#define TAKE_MODE                                                                              \
    va_list rest;                                                                              \
    va_start(rest, flags);                                                                     \
    mode_t mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, int) : 0; \
    va_end(rest)

/* Declares `a` to `f`, which follow `number` in a call of syscall. Like libc, this takes six
 * however many there are. */
#define TAKE_SIX                                                                 \
    va_list rest;                                                                \
    va_start(rest, number);                                                      \
    long a = va_arg(rest, long), b = va_arg(rest, long), c = va_arg(rest, long); \
    long d = va_arg(rest, long), e = va_arg(rest, long), f = va_arg(rest, long); \
    va_end(rest)
