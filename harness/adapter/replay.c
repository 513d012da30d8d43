#include "adapter/replay.h"

#include "adapter/python.h"
#include "adapter/records.h"
#include "agent/wire.h"
#include "base/text.h"
#include "model/replay.h"

#include <stdlib.h>
#include <string.h>

static const char *const step_names[] = {
    [STEP_PROBE] = "probe", [STEP_RUN] = "run", [STEP_TIME] = "time", [STEP_EMIT] = "emit"};

struct details {
    json_t **listing; /* Where the listing that is under way wants its answer. */
};

static void request(const struct job *job, struct request *request)
{
    struct string_list *arguments = &request->arguments;
    AUTO_STRING_LIST pythons = {0};
    struct error error;
    if (!python_find(job->program->python, &pythons, &error))
        string_list_add(&pythons, "python3");
    python_add_start(arguments, &pythons, request->agent_folder, "replay.main", "torch");
    string_list_add_owned(arguments, xformat("agent=%s", request->agent_path));
    string_list_add_all(arguments, &job->program->inputs);
    if (job->kind == JOB_LIST)
        ((struct details *)job->program->details)->listing = job->owner;
    if (job->kind == JOB_TESTS) {
        const struct replay_step *step = job->owner;
        string_list_add_owned(arguments, xformat("step=%s", step_names[step->kind]));
    }
}

/* The job's private records are pieces of lines of JSON, whose objects are merged. */
static json_t *read_answer(const struct evidence *evidence)
{
    const struct buffer *records = &evidence->records;
    AUTO_BUFFER joined = {0};
    size_t offset = 0;
    for (const struct wire_record *record;
         (record = wire_next_record(records->data, records->length, &offset));) {
        if (record->kind == RECORD_PRIVATE)
            buffer_add(&joined, wire_record_text(record), record->length);
    }
    json_t *answer = json_object();
    AUTO_FREE char *lines = text_repaired(buffer_text(&joined), joined.length);
    for (char *rest = lines, *line; (line = strsep(&rest, "\n"));) {
        json_t *part = json_loads(line, JSON_ALLOW_NUL, NULL);
        json_object_update(answer, part);
        json_decref(part);
    }
    return answer;
}

static bool read_listing(struct program *program, const struct evidence *evidence,
                         struct error *error)
{
    json_t *answer = read_answer(evidence);
    if (json_object_size(answer) == 0) {
        json_decref(answer);
        return error_set(error, "PyTorch could not be started");
    }
    for (size_t i = 0; i < json_array_size(json_object_get(answer, "calls")); i++) {
        AUTO_FREE char *key = xformat("%zu", i);
        suite_add_test(program_suite(program, NULL), key, NULL);
    }
    *((struct details *)program->details)->listing = answer;
    return true;
}

static void read_run(const struct job *job, const struct evidence *evidence,
                     struct completion *completions)
{
    struct replay_step *step = job->owner;
    json_decref(step->answer);
    step->answer = read_answer(evidence);
    records_read_run(job, evidence, completions);
}

static const struct adapter operators = {
    .name = "replay",
    .fork_point = "replay",
    .loads_agent = true,
    .request = request,
    .read_listing = read_listing,
    .read_run = read_run,
};

struct program *replay_program_new(const char *python, const struct string_list *words,
                                   struct error *error)
{
    AUTO_STRING_LIST pythons = {0};
    if (!python_find(python, &pythons, error))
        return NULL;
    struct program *program = program_new("/", pythons.items[0]);
    program->adapter = &operators;
    program->framework = operators.name;
    program->python = python;
    program->takes_agent = true;
    program->details = xcalloc(1, sizeof(struct details));
    string_list_add_all(&program->inputs, words);
    return program;
}
