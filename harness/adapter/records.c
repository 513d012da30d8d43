#include "adapter/records.h"

#include "agent/wire.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

static const struct wire_record *next_record(const struct evidence *evidence, size_t *offset)
{
    return wire_next_record(evidence->records.data, evidence->records.length, offset);
}

const struct wire_record *records_find(const struct evidence *evidence, uint32_t kind)
{
    size_t offset = 0;
    const struct wire_record *record;
    while ((record = next_record(evidence, &offset)) && record->kind != kind)
        continue;
    return record;
}

static struct step *step_numbered(const struct program *program, int64_t number)
{
    bool exists = number > 0 && (uint64_t)number <= program->listed.steps.count;
    return exists ? program->listed.steps.items[number - 1] : NULL;
}

bool records_read_listing(const struct job *job, const struct evidence *evidence,
                          struct error *error)
{
    struct program *program = job->program;
    const char *path = NULL;
    struct test *test = NULL;
    size_t offset = 0;
    if (evidence->records_overflowed)
        return error_set(error,
                         "it has more tests than the limit of 2,000,000 in a run, or than a low "
                         "`ulimit -v` or `ulimit -f` leaves room for");
    for (const struct wire_record *record; (record = next_record(evidence, &offset));) {
        const char *text = wire_record_text(record);
        size_t length = strlen(text);
        if (record->kind == RECORD_SUITE) {
            path = text;
        } else if (record->kind == RECORD_LISTED) {
            const char *name = length < record->length ? text + length + 1 : NULL;
            test = suite_add_test(program_suite(program, path), text, name);
            test->timeout_us = LARGER(record->value, 0);
        } else if (record->kind == RECORD_LOCATION && test && !test->location) {
            test->location = xstrdup(text);
        } else if (record->kind == RECORD_LABEL && test) {
            string_list_add_owned(&test_own_settings(test)->labels, text_repaired_string(text));
        } else if (record->kind == RECORD_STEP) {
            program_add_step(program, step_numbered(program, record->value), text);
        } else if (record->kind == RECORD_NEEDS_STEP && test) {
            test->step = step_at_depth(step_numbered(program, record->value), WIRE_MOST_STEPS);
        } else if (record->kind == RECORD_WORKER_GROUP && test && !test->worker_group) {
            test->worker_group = xstrdup(text);
        } else if (record->kind == RECORD_UNSTEADY_ID && test) {
            test->has_unsteady_id = true;
        } else if (record->kind == RECORD_TRAITS && test) {
            test->traits = (uint64_t)record->value;
        } else if (record->kind == RECORD_ERROR) {
            suite_error_list_add(&program->listed.errors, program_suite(program, path)->id, text);
        } else if (record->kind == RECORD_LIST_END) {
            return true;
        }
    }
    return error_set(error, "it exited before it had listed its tests");
}

static enum status status_of_outcome(int64_t outcome)
{
    static const enum status statuses[] = {
        [WIRE_PASSED] = STATUS_PASSED,   [WIRE_FAILED] = STATUS_FAILED,
        [WIRE_SKIPPED] = STATUS_SKIPPED, [WIRE_XFAILED] = STATUS_XFAILED,
        [WIRE_CRASHED] = STATUS_CRASHED, [WIRE_TIMED_OUT] = STATUS_TIMEOUT};
    return (uint64_t)outcome < ARRAY_SIZE(statuses) ? statuses[outcome] : STATUS_FAILED;
}

static void read_record(const struct wire_record *record, struct completion *completion)
{
    switch (record->kind) {
    case RECORD_LOCATION:
        if (!completion->location)
            completion->location = xstrdup(wire_record_text(record));
        break;
    case RECORD_ERROR:
        free(completion->suite_error);
        completion->suite_error = xstrdup(wire_record_text(record));
        break;
    case RECORD_FAILURE:
    case RECORD_MESSAGE:
        if (record->kind == RECORD_FAILURE)
            completion->status = STATUS_FAILED;
        buffer_start_line(&completion->message);
        buffer_add(&completion->message, wire_record_text(record), record->length);
        break;
    case RECORD_EXPECT_SIGNAL:
    case RECORD_EXPECT_EXIT:
        completion->expects_end = true;
        completion->expected_end = (struct process_end){
            record->kind == RECORD_EXPECT_SIGNAL ? END_SIGNALED : END_EXITED, record->value};
        break;
    case RECORD_APART:
        completion->ran_apart = true;
        break;
    case RECORD_CAUGHT_SIGNAL:
        completion->signal = (int)record->value;
        break;
    case RECORD_END:
        completion->ended = true;
        completion->duration_us =
            LARGER(record->time_us, completion->start_us) - completion->start_us;
        if (completion->status != STATUS_FAILED)
            completion->status = status_of_outcome(record->value);
        break;
    default:
        break;
    }
}

void records_read_run(const struct job *job, const struct evidence *evidence,
                      struct completion *completions)
{
    size_t offset = 0, begun = 0;
    for (const struct wire_record *record; (record = next_record(evidence, &offset));) {
        if (record->position >= job->tests.count)
            continue;
        struct completion *completion = &completions[record->position];
        if (record->kind == RECORD_BEGIN) {
            completion_release(completion);
            *completion = (struct completion){.begun = true,
                                              .sequence = begun++,
                                              .start_us = LARGER(record->time_us, 0),
                                              .output_offset = record->output_offset};
        } else if (completion->begun) {
            read_record(record, completion);
        }
    }
}
