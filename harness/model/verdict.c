#include "model/verdict.h"

#include "base/text.h"

#include <stdlib.h>

void completion_release(struct completion *completion)
{
    buffer_release(&completion->message);
    free(completion->location);
    free(completion->suite_error);
    point_list_release(&completion->points);
    *completion = (struct completion){0};
}

static enum status explain(struct buffer *message, const struct process_end *end, const char *when,
                           enum status status)
{
    buffer_start_line(message);
    process_end_describe(end, message);
    buffer_add_text(message, when);
    return status;
}

static enum status judge(struct completion *completion, const struct process_end *end)
{
    struct buffer *message = &completion->message;
    const struct process_end *expected = &completion->expected_end;
    if (end->kind == END_CANCELLED)
        return STATUS_NOT_RUN;
    if (end->kind == END_TIMED_OUT)
        return explain(message, end, "", STATUS_TIMEOUT);
    if (end->kind == END_OUTPUT_LIMIT || end->kind == END_MEMORY_LIMIT)
        return explain(message, end, "", STATUS_FAILED);
    if (completion->expects_end && end->kind == expected->kind && end->value == expected->value)
        return completion->status;
    if (end->kind != END_EXITED)
        return explain(message, end, completion->ended ? " after the test had finished" : "",
                       STATUS_CRASHED);
    if (!completion->ended)
        return explain(message, end, " before the test finished", STATUS_CRASHED);
    if (end->value == 0 || completion->explains_exit || status_is_failure(completion->status))
        return completion->status;
    return explain(message, end, " although the test itself did not fail", STATUS_FAILED);
}

void verdict_join(struct completion *completion, const struct process_end *end,
                  struct attempt *attempt)
{
    struct buffer *message = &completion->message;
    attempt->status = judge(completion, end);
    attempt->ran_apart = completion->ran_apart;
    attempt->is_hard_error = completion->is_hard_error || end->kind == END_NOT_STARTED;
    if (attempt->status == STATUS_CRASHED)
        attempt->signal = end->kind == END_SIGNALED ? (int)end->value : completion->signal;
    while (message->length > 0 && message->data[message->length - 1] == '\n')
        buffer_set_length(message, message->length - 1);
    if (message->length > 0)
        attempt->message = text_repaired(message->data, message->length);
    if (completion->location)
        attempt->location = text_repaired_string(completion->location);
    attempt->points = completion->points;
    completion->points = (struct point_list){0};
}
