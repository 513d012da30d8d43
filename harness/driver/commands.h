/* The commands. Each returns its exit status. Those after merge are in order/ and replay/. */
#pragma once

#include "driver/options.h"

#include <jansson.h>

int run_command(const struct options *options);
int list_command(const struct options *options);
int merge_command(const struct options *options);

/* The rest of a merge whose files hold findings. `documents` is an array with one for each operand,
 * and their errors have been read into `errors`. */
int merge_findings(const struct options *options, const json_t *documents,
                   const struct suite_error_list *errors);
int hunt_command(const struct options *options);
int bisect_command(const struct options *options);
int replay_command(const struct options *options);
int op_command(const struct options *options);
