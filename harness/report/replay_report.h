/* The reports of `harness replay`. Faults of a stream are left for the caller to find. */
#pragma once

#include "model/replay.h"
#include "report/terminal.h"

void replay_print(const struct replay *replay, struct terminal *terminal);
void replay_write_json(const struct replay *replay, FILE *stream);
void replay_write_html(const struct replay *replay, FILE *stream);
