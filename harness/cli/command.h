#pragma once

#include "base/error.h"

enum exit_status {
    EXIT_GREEN = 0,
    EXIT_RED = 1, /* A test failed, or there is a finding. */
    EXIT_NO_ANSWER =
        2, /* Bad usage or input, or anything else that leaves no trustworthy answer. */
    EXIT_SIGNAL_BASE = 128,
};

/* Each gets the arguments after its own name. */
typedef int command_function(int argc, char **argv);

struct command {
    const char *name, *summary;
    command_function *function;
};

/* The first is the default. Ends with one that has no name. */
extern const struct command commands[];

/* Prints "harness: MESSAGE" on standard error and returns EXIT_NO_ANSWER. */
int command_fail(const struct error *error);
void command_warn(const char *format, ...) PRINTF_LIKE(1, 2);
