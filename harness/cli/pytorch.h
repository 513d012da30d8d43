/* The user's PyTorch under a runner with one slot, for `harness replay` and `harness op`. */
#pragma once

#include "cli/options.h"
#include "run/runner.h"

#include <jansson.h>

/* Zero it, and give it as the values of pytorch_options. */
struct pytorch {
    const char *python;
    int64_t list_timeout_us;

    struct program *program;
    struct runner *runner;
    json_t *answer; /* To the listing. */
};

extern const struct option pytorch_options[];

/* Starts it with these words for agent/python/replay/main.py, and has it list. Returns the exit
 * status so far, having said what went wrong; a fault at a line is reported as one of `path`. */
MUST_CHECK int pytorch_open(struct pytorch *pytorch, const struct string_list *words,
                            const char *path);
void pytorch_close(struct pytorch *pytorch);
