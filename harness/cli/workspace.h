/* What every command that starts suites has in common: its options, the configuration, the
 * programs found, and a runner for them. */
#pragma once

#include "base/buffer.h"
#include "cli/config_file.h"
#include "cli/options.h"
#include "plan/select.h"
#include "run/runner.h"

/* Zero it, and give it as the values of the three option groups. */
struct workspace {
    struct selection selection;
    const char *root_option, *config_option, *python;
    unsigned jobs;
    int64_t timeout_us;
    struct runner_options runner_options;

    char *root;
    struct config config;
    struct rules rules; /* Put further options into rules.command_line before workspace_open. */
    struct program_list programs;
    struct string_list notices; /* For the user, about what was found. */
};

extern const struct option selection_options[], suite_options[], process_options[];

/* Reads the configuration, finds the programs under the line's operands, and gives them their
 * settings. Fails if there is none. */
MUST_CHECK bool workspace_open(struct workspace *workspace, const struct command_line *line,
                               struct error *error);

/* May add a notice. */
struct runner *workspace_new_runner(struct workspace *workspace, struct error *error);

/* Adds to a shell command the name of harness, `command` unless that is NULL, and the options that
 * decide ids and how tests run. */
void workspace_add_command(const struct workspace *workspace, const char *command,
                           struct buffer *out);

/* Adds to a shell command the path that finds a suite again, and the arguments for the suite. */
void workspace_add_operands(const struct workspace *workspace, const struct suite *suite,
                            struct buffer *out);
void workspace_release(struct workspace *workspace);
