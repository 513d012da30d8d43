/* How the tracer stands in front of a function of libc. It notes the call and passes it on. */
#pragma once

#include "agent/export.h"
#include "agent/next.h"
#include "agent/variadic.h"

#include <errno.h>
#include <stdbool.h>

/* Returns whether this call is to be noted. If so, call tracer_leave afterwards. */
bool tracer_enter(void);
void tracer_leave(void);

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define NOTING(...)                  \
    do {                             \
        int errno_of_caller = errno; \
        if (tracer_enter()) {        \
            __VA_ARGS__;             \
            tracer_leave();          \
        }                            \
        errno = errno_of_caller;     \
    } while (0)

/* Begins the definition of the symbol `name`. The C name differs because libc's headers rename or
 * inline many of these functions. */
#define DEFINE(type, name, parameters)                         \
    AGENT_EXPORT type traced_##name parameters __asm__(#name); \
    type traced_##name parameters

#define NEXT(name) ((__typeof__(traced_##name) *)next_find(&next_##name))

/* `prepare` may declare what `arguments` need. */
#define TRACE_WITH(type, name, parameters, arguments, prepare, ...) \
    DECLARE_NEXT(name);                                             \
    DEFINE(type, name, parameters)                                  \
    {                                                               \
        prepare;                                                    \
        NOTING(__VA_ARGS__);                                        \
        return NEXT(name) arguments;                                \
    }

#define TRACE(type, name, parameters, arguments, ...) \
    TRACE_WITH(type, name, parameters, arguments, , __VA_ARGS__)
/* NOLINTEND(bugprone-macro-parentheses) */
