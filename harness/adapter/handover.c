#include "adapter/handover.h"

#include "adapter/records.h"

void handover_require_agent(struct program *program, const char *obstacle)
{
    if (program->launch.mode == LAUNCH_BARE) {
        AUTO_FREE char *reason = launch_explain(&program->launch);
        launch_ask_for_whole(&program->launch, reason ? reason : "it is not a compiled program");
    } else if (obstacle) {
        launch_ask_for_whole(&program->launch, obstacle);
    }
}

void handover_request(const struct job *job, struct request *request)
{
    request_add_program(&request->arguments, job);
}

static int64_t count_handovers(const struct evidence *evidence)
{
    const struct buffer *records = &evidence->records;
    int64_t count = 0;
    size_t offset = 0;
    for (const struct wire_record *record;
         (record = wire_next_record(records->data, records->length, &offset));)
        if (record->kind == RECORD_HANDOVER)
            count = record->value;
    return count;
}

void handover_read_run(const struct job *job, const struct evidence *evidence,
                       struct completion *completions)
{
    records_read_run(job, evidence, completions);
    if (evidence->end && count_handovers(evidence) > job->program->listed.handovers)
        program_add_caveat(job->program,
                           "its main goes on to more tests once others have run, and those were "
                           "left out; \"framework\": \"plain\" in harness.json runs it whole");
}

bool handover_read_listing(const struct job *job, const struct evidence *evidence,
                           struct error *error)
{
    const struct wire_record *refusal = records_find(evidence, RECORD_HANDOVER_REFUSED);
    AUTO_FREE char *reason = NULL;
    job->program->listed.handovers = count_handovers(evidence);
    if (refusal)
        reason = xstrdup(wire_record_text(refusal));
    else if (evidence->end->value != 0)
        reason = xformat("its main exits with status %d when it runs no test",
                         (int)evidence->end->value);
    if (!reason)
        return records_read_listing(job, evidence, error);
    launch_ask_for_whole(&job->program->launch, reason);
    return error_set(error, "%s", reason);
}
