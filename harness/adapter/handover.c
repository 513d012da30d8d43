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

bool handover_read_listing(const struct job *job, const struct evidence *evidence,
                           struct error *error)
{
    const struct wire_record *refusal = records_find(evidence, RECORD_HANDOVER_REFUSED);
    AUTO_FREE char *reason = NULL;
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
