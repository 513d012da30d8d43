/* Variables by which another runner, or a user's shell, would steer a test framework. */
#pragma once

#include "base/string_list.h"

/* Moves them out of harness's environment, as NAME=VALUE. */
void outer_runner_take_variables(struct string_list *environment);

/* Drops them, so that no suite inherits them, and names them. A suite still gets those that its
 * build system or harness.json sets. */
void outer_runner_hide_variables(struct string_list *notices);

/* Whether the changes to an environment set one of them, or any other variable of a framework. */
bool environment_steers_framework(const struct string_list *environment);

/* Whether shell code names such a variable, or TMPDIR, which a fork gets anew. */
bool code_steers_framework(const char *code);
