/* What every command that starts suites needs: the configuration, the programs found, and a runner
 * for them. */
#pragma once

#include "discover/config.h"
#include "driver/options.h"
#include "run/runner.h"

/* Set the first two and zero the rest. */
struct workspace {
    const struct options *options;
    bool *lists_only; /* NULL, or what to set if the suites' arguments ask for a listing. */
    char *root;
    struct config config;
    struct rules rules; /* workspace_open adds to whatever rules.command_line holds. */
    struct program_list programs;
    struct string_list notices; /* For the user, about what was found. */
};

/* Reads the configuration, finds the programs that may hold a test of `selection`, and gives them
 * their settings. Fails if no program is found at all. */
MUST_CHECK bool workspace_open(struct workspace *workspace, const struct selection *selection,
                               struct error *error);

/* Uses a slot for each CPU unless `options` gives a number. May add a notice. */
struct runner *workspace_new_runner(struct workspace *workspace, struct runner_options options,
                                    struct error *error);

/* Adds to a shell command the name of harness, `words` as they are, and the options that decide ids
 * and how tests run. */
void workspace_add_command(const struct workspace *workspace, const char *words,
                           struct buffer *out);

/* Adds to a shell command the path that finds a suite again. */
void workspace_add_path(const struct suite *suite, struct buffer *out);

/* Adds "--" and the arguments for the suites, if there are any. */
void workspace_add_suite_arguments(const struct workspace *workspace, struct buffer *out);

void workspace_release(struct workspace *workspace);
