#include "plan/schedule_options.h"

/* The shard is applied first, so that one machine's history cannot change the split. */
void schedule_options_narrow(const struct schedule_options *options, const struct program *program,
                             struct test_list *tests)
{
    if (options->shard)
        shard_plan_narrow(options->shard, program, tests);
    if (options->only_failed)
        history_keep_due(options->history, program, tests);
}
