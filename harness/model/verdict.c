#include "model/verdict.h"

#include "base/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

void process_end_describe(const struct process_end *end, struct buffer *out)
{
    switch (end->kind) {
    case END_EXITED:
        buffer_format(out, "exited with status %" PRId64, end->value);
        break;
    case END_SIGNALED:
        buffer_add_text(out, "ended with ");
        text_add_signal(out, (int)end->value);
        break;
    case END_TIMED_OUT:
        buffer_add_text(out, "timed out after ");
        text_add_duration(out, end->value);
        break;
    case END_OUTPUT_LIMIT:
        buffer_format(out, "printed more than the limit of %" PRId64 " GiB", end->value >> 30);
        break;
    case END_MEMORY_LIMIT:
        buffer_format(out, "used more than the memory limit of %" PRId64 " MiB", end->value >> 20);
        break;
    case END_NOT_STARTED:
        buffer_format(out, "could not be started: %s", strerror((int)end->value));
        break;
    case END_SERVER_LOST:
        buffer_add_text(out, "lost its parent process each time it ran");
        break;
    case END_CANCELLED:
        buffer_add_text(out, "was stopped with the run");
        break;
    }
}

bool process_end_is_clean(const struct process_end *end)
{
    return end->kind == END_EXITED && end->value == 0;
}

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
    attempt->is_hard_error = completion->is_hard_error || end->kind == END_NOT_STARTED;
    if (attempt->status == STATUS_CRASHED && end->kind == END_SIGNALED)
        attempt->signal = (int)end->value;
    while (message->length > 0 && message->data[message->length - 1] == '\n')
        buffer_set_length(message, message->length - 1);
    if (message->length > 0)
        attempt->message = text_repaired(message->data, message->length);
    if (completion->location)
        attempt->location = text_repaired(completion->location, strlen(completion->location));
    attempt->points = completion->points;
    completion->points = (struct point_list){0};
}
