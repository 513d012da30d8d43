/* Comparing a replay with an earlier one. */
#pragma once

#include "base/buffer.h"
#include "model/replay.h"

/* The nodes of a `replay` document, as a new array. `path` is for messages. */
json_t *replay_baseline_parse(const struct buffer *text, const char *path, struct error *error);

/* Gives each selected node the timing of the entry with its graph, name and operator, and notes how
 * many have none. Fails if that is all of them. */
MUST_CHECK bool replay_baseline_match(struct replay *replay, json_t *nodes, struct error *error);
