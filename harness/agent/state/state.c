#include "agent/state/state.h"

#include "agent/state/changes.h"
#include "agent/state/foreign.h"
#include "agent/state/globals.h"
#include "agent/state/heap.h"
#include "agent/state/pinning.h"
#include "agent/state/process.h"
#include "agent/state/reach.h"
#include "agent/state/regions.h"
#include "agent/trace/tracer.h"

static const struct agent_job *noted_job;
static size_t tests_left;
static bool has_ended, has_memory;

/* The process's settings are read first and compared last, because reading them allocates. */
void state_begin(const struct agent_job *job, bool in_interpreter)
{
    if (!(job->header->flags & WIRE_NOTE_STATE) || noted_job)
        return;
    noted_job = job;
    tests_left = job->test_count * job->header->rounds;
    changes_begin(job);
    process_remember();
    foreign_prepare(job, in_interpreter);
    heap_prepare();
    if (changes_want_bytes())
        pinning_prepare();
    has_memory = regions_read();
    if (!has_memory)
        return;
    heap_index();
    globals_remember();
    reach_remember();
    pinning_set(true);
}

static void hide_files(bool is_hiding)
{
    if (&harness_tracer && !(noted_job->header->flags & WIRE_SURVEY))
        harness_tracer.hide_files(is_hiding);
}

void state_end(void)
{
    if (!noted_job || has_ended || !agent_job_is_mine(noted_job))
        return;
    has_ended = true;
    pinning_set(false);
    if (has_memory && regions_read()) {
        reach_compare();
        globals_report();
        reach_put_back();
    }
    process_report();
    hide_files(true);
}

void state_show_hidden_files(void)
{
    if (has_ended)
        hide_files(false);
}

void state_count_test(void)
{
    if (!noted_job || --tests_left > 0)
        return;
    state_end();
    state_show_hidden_files();
}

void state_between_tests(void)
{
    if (noted_job && tests_left == 1 && !(noted_job->header->flags & WIRE_SURVEY))
        state_end();
}
