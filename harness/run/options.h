#pragma once

#include "base/clock.h"
#include "base/string_list.h"

#define DEFAULT_LIST_TIMEOUT_US (120 * SECOND_US)

enum {
    RUNNER_LEAST_OPEN_FILES = 64 /* A suite finds its channel under a fixed, high number. */
};

struct trace_reader;

struct runner_options {
    unsigned slots;
    size_t program_count; /* No more servers than this need descriptors. */
    int64_t list_timeout_us;
    int64_t memory_limit_bytes; /* 0 for none. */
    bool full_exit;
    bool backtraces;            /* Read the stacks of tests that crash or time out. */
    int live_output_fd;         /* Where tests' output is copied as it comes, or 0. */
    struct string_list wrapper; /* A command to run each test under, or nothing. Not owned. */
    struct trace_reader *trace_reader; /* If set, all jobs are traced. */
};
