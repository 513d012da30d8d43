#pragma once

#include "model/event.h"
#include "plan/history.h"
#include "plan/rules.h"
#include "plan/select.h"
#include "plan/shard.h"
#include "plan/sparing.h"

struct schedule_options {
    const struct selection *selection;
    struct rules *rules;
    const struct shard_plan *shard; /* May be NULL. */
    const struct history *history;  /* Needed for only_failed and urgent_first. */
    struct sparing *sparing;        /* NULL without --changed. */
    bool only_failed, urgent_first;
    struct reporter *reporter;
    bool list_only; /* No test is run or reported as finished. */
    bool shuffled;
    uint32_t seed;
    unsigned repeat;
    unsigned fail_fast; /* Stop after this many failures, unless it is 0. */
};

/* Removes the selected tests that belong to another shard or that --failed leaves out. */
void schedule_options_narrow(const struct schedule_options *options, const struct program *program,
                             struct test_list *tests);
