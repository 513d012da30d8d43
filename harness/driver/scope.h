/* Applies --shard, --failed, --changed and the history: which programs a run starts, and in what
 * order. */
#pragma once

#include "changes/changes.h"
#include "driver/workspace.h"

/* Valid when zeroed. */
struct scope {
    struct schedule_options schedule; /* With all that selects and orders tests. */
    struct program_list programs; /* The programs to start, in order. The workspace owns them. */

    struct timings timings;
    struct shard_plan *plan;
    struct history history;
    struct changes *changes; /* NULL without --changed. */
};

/* Sets `shard`, `only_failed` and `only_changed` in `run`, and reads its `shuffled` and `isolate`.
 * May add notices to the workspace. */
MUST_CHECK bool scope_open(struct scope *scope, struct workspace *workspace,
                           struct run_summary *run, bool list_only, struct error *error);
void scope_release(struct scope *scope);
