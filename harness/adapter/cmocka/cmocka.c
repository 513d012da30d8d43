/* cmocka. The agent gives the verdicts, and cmocka's own messages. */
#include "adapter/cmocka/cmocka.h"

#include "adapter/handover.h"
#include "adapter/messages.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

#define RUN_GROUP "_cmocka_run_group_tests"
#define LINE_LEAD "[   LINE   ] --- "

extern const struct adapter tap_adapter;

bool cmocka_is_used_by(const struct candidate *file)
{
    return file->is_program && (candidate_imports(file, RUN_GROUP) ||
                                candidate_holds_text(file, "cmocka_group_", "teardown"));
}

static bool recognise(const struct candidate *file, struct program *program)
{
    if (!cmocka_is_used_by(file))
        return false;
    program->found.variant = VARIANT_CMOCKA;
    bool is_in_reach = candidate_imports(file, RUN_GROUP) || candidate_defines(file, RUN_GROUP);
    handover_require_agent(program,
                           is_in_reach ? NULL : "it links cmocka statically and is stripped");
    return true;
}

/* cmocka catches a crash, and says "Test failed with exception: Segmentation fault(11)". */
static void notice_crash(struct completion *completion, const char *line)
{
    const char *rest = text_after_mark(line, "Test failed with exception: ");
    const char *number = rest ? strchr(rest, '(') : NULL;
    if (!number || completion->status != STATUS_FAILED)
        return;
    completion->status = STATUS_CRASHED;
    completion->signal = (int)strtol(number + 1, NULL, 10);
}

static void read_message(struct completion *completion)
{
    AUTO_FREE char *message = buffer_detach(&completion->message);
    for (char *rest = message, *line; (line = strsep(&rest, "\n"));) {
        const char *place = text_after(line, LINE_LEAD);
        notice_crash(completion, line);
        messages_add_line(completion, place ? place : line);
    }
}

/* A group's fixture has no record of its own, so its failure shows only in the output. */
static void read_fixture_line(struct completion *completion, const char *line)
{
    const char *error = text_after(line, "[  ERROR   ] --- "), *place = text_after(line, LINE_LEAD);
    if ((error || place) && text_starts_with(buffer_text(&completion->message), "its group's"))
        messages_add_line(completion, error ? error : place);
}

static void read_run(const struct job *job, const struct evidence *evidence,
                     struct completion *completions)
{
    handover_read_run(job, evidence, completions);
    if (!evidence->end)
        return;
    for (size_t i = 0; i < job->tests.count; i++)
        read_message(&completions[i]);
    messages_read_output(job, evidence, completions, read_fixture_line);
}

const struct adapter cmocka_adapter = {
    .name = "cmocka",
    .whole = &tap_adapter,
    .agent = {.stops_at = CMOCKA_FORK_POINT, .substitute = &tap_adapter},
    .ordering = HANDOVER_ORDERING,
    .build = {.prints_tap = true},
    .recognise = recognise,
    .request = handover_request,
    .read_listing = handover_read_listing,
    .read_run = read_run,
};
