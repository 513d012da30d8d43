/* The options of a run that help to find out why a test fails. */
#pragma once

#include "cli/workspace.h"

/* Zero it, and give it as the values of the option group. */
struct debugging {
    const char *wrapper;
    bool debug, no_capture;
    int64_t memory_limit_bytes;
    struct string_list wrapper_words;
};

extern const struct option debugging_options[];

/* Passes the options on to the workspace's runner. Live output goes to `console_fd`. */
MUST_CHECK bool debugging_apply(struct debugging *debugging, struct workspace *workspace,
                                int console_fd, struct error *error);

/* Adds to a shell command those that can change a verdict. */
void debugging_add_options(const struct debugging *debugging, struct buffer *out);
void debugging_release(struct debugging *debugging);

/* Carries out --debug, and returns the exit status. */
int debug_selected_test(struct workspace *workspace);
