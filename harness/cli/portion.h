/* Which of the selected tests a run takes on, and in what order: its shard, --failed and history.
 */
#pragma once

#include "cli/workspace.h"
#include "plan/history.h"
#include "plan/schedule.h"
#include "plan/shard.h"

/* Zero it, and give it as the values of portion_options. */
struct portion {
    const char *shard_option, *timings_path;
    bool only_failed;

    struct program_list programs; /* Those to start, in order. They are the workspace's. */
    struct schedule_hooks hooks;

    struct timings timings;
    struct shard_plan *plan;
    struct history history;
};

extern const struct option portion_options[];

/* Fills in `shard` and `only_failed` of the summary, and reads how it is ordered. May add notices
 * to the workspace. */
MUST_CHECK bool portion_open(struct portion *portion, struct workspace *workspace,
                             struct run_summary *run, bool list_only, struct error *error);
void portion_release(struct portion *portion);
