#include "agent/state/state.h"

#include "agent/state/foreign.h"
#include "agent/state/globals.h"
#include "agent/state/heap.h"
#include "agent/state/process.h"
#include "agent/state/reach.h"
#include "agent/state/regions.h"

static const struct agent_job *noted_job;
static bool has_ended, has_memory;

/* The process's settings are read first and compared last, because reading them allocates. */
void state_begin(const struct agent_job *job, bool in_interpreter)
{
    if (!(job->header->flags & WIRE_NOTE_STATE) || noted_job)
        return;
    noted_job = job;
    process_remember();
    foreign_prepare(job, in_interpreter);
    heap_prepare();
    has_memory = regions_read();
    if (!has_memory)
        return;
    heap_index();
    globals_remember();
    reach_remember();
}

void state_end(void)
{
    if (!noted_job || has_ended || !agent_job_is_mine(noted_job))
        return;
    has_ended = true;
    if (has_memory && regions_read()) {
        reach_compare();
        globals_report(noted_job);
    }
    process_report(noted_job);
}
