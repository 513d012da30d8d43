/* What sanitizers and coverage tools need from the runner, and what they have to say. */
#pragma once

#include "model/program.h"

enum instrument {
    INSTRUMENT_SHARED_ASAN = 1 << 0,
    INSTRUMENT_UBSAN = 1 << 1,
    INSTRUMENT_LLVM_COVERAGE = 1 << 2,
};

/* Reads the program's file. */
unsigned instruments_of(const struct program *program);

/* Adds the NAME=VALUE settings for a new process, built on the user's own. */
void instruments_add_environment(unsigned instruments, const struct settings *settings,
                                 struct string_list *environment);

/* The line in which a sanitizer sums up its finding, for the caller to free, or NULL. */
char *sanitizer_summary(const char *output);

/* A variable as a process with these settings would see it, or NULL. */
const char *variable_under(const struct settings *settings, const char *name);
