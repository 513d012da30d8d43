#include "run/job_file.h"

#include "adapter/adapter.h"
#include "agent/wire.h"
#include "base/file.h"
#include "base/limits.h"
#include "base/path.h"
#include "base/text.h"
#include "run/instrumented.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The file is sparse, so room that is not used costs only address space. */
enum {
    RECORD_BYTES_PER_TEST = 2 << 20,
    LEAST_RECORD_BYTES = 512 << 10, /* The longest message fits. */
    ADDRESS_SPACE_SHARES = 16
};

static void add_string(struct buffer *file, char tag, const char *text)
{
    buffer_add_char(file, tag);
    buffer_add(file, text, strlen(text) + 1);
}

static void add_strings(struct buffer *file, char tag, const struct string_list *texts)
{
    for (size_t i = 0; i < texts->count; i++)
        add_string(file, tag, texts->items[i]);
}

static void add_variable(struct buffer *file, const char *name, const char *value)
{
    buffer_format(file, "%c%s=%s%c", WIRE_ENVIRONMENT, name, value, '\0');
}

static void add_agent(const struct job_start *start, struct buffer *file)
{
    const struct job *job = start->job;
    const struct program *program = job->program;
    bool loads_agent = program->adapter->agent.is_loaded_by_program;
    AUTO_FREE char *setting = xformat("%s:%s:%s", job->kind == JOB_SERVE ? "serve" : "job",
                                      program->adapter->agent.stops_at,
                                      loads_agent ? "" : path_name(program->found.executable));
    add_variable(file, WIRE_AGENT_VARIABLE, setting);
    const char *own_preload = getenv("LD_PRELOAD");
    if (own_preload)
        add_variable(file, WIRE_PRELOAD_VARIABLE, own_preload);
    /* A program that loads the agent gets it preloaded too, or its calls would pass it by. */
    const char *original = settings_variable(job->settings, "LD_PRELOAD");
    AUTO_BUFFER preload = {0};
    if (original)
        buffer_format(&preload, "%s:", original);
    buffer_add_text(&preload, start->context->installation.agent_preload.path);
    add_variable(file, "LD_PRELOAD", preload.data);
}

static bool has_wrapper(const struct job_start *start)
{
    return start->job->kind == JOB_TESTS && start->context->options.wrapper.count > 0;
}

static void add_command(const struct job_start *start, struct request *request, struct buffer *file)
{
    const struct job *job = start->job;
    const struct adapter *adapter = job->program->adapter;
    /* A tool may fork before it runs the test. */
    job->program->launch.unguarded_report |= has_wrapper(start) || start->in_debugger;
    if (!start->is_forked)
        add_strings(file, WIRE_ARGUMENT, &job->program->declared.launcher);
    if (has_wrapper(start))
        add_strings(file, WIRE_ARGUMENT, &start->context->options.wrapper);
    adapter->request(job, request);
    if (start->in_debugger && adapter->debug_command)
        adapter->debug_command(job, &request->arguments);
    add_strings(file, WIRE_ARGUMENT, &request->arguments);
}

static void add_surroundings(const struct job *job, struct request *request, struct buffer *file)
{
    const struct settings *settings = job->settings;
    instruments_add_environment(job->program->found.instruments, settings, &request->environment);
    add_strings(file, WIRE_ENVIRONMENT, &settings->environment);
    add_strings(file, WIRE_ENVIRONMENT, &request->environment);
    if (settings->directory)
        add_string(file, WIRE_DIRECTORY, settings->directory);
}

static bool add_request(const struct job_start *start, struct job_paths *paths, struct buffer *file)
{
    const struct installation *installation = &start->context->installation;
    AUTO_FREE char *report_path = xformat("%s.%u.report", start->folder, start->id);
    AUTO_FREE char *input_path = xformat("%s.input", start->folder);
    AUTO_FREE char *program_folder = path_folder(start->folder);
    CLEANUP(request_release)
    struct request request = {.report_path = start->job->kind == JOB_SERVE ? NULL : report_path,
                              .input_path = input_path,
                              .program_folder = program_folder,
                              .is_extra_server = start->is_extra_server,
                              .is_for_debugger = start->in_debugger,
                              .agent_path = installation->agent,
                              .agent_folder = installation->folder};
    add_command(start, &request, file);
    if (!start->is_forked)
        add_surroundings(start->job, &request, file);
    *paths = (struct job_paths){.report = request.report_use ? xstrdup(report_path) : NULL,
                                .input = request.input.length > 0 ? xstrdup(input_path) : NULL,
                                .report_is_guarded = request.report_use == REPORT_GUARDED};
    return !paths->input || file_write(input_path, &request.input, NULL);
}

static bool sets_variable(const struct settings *settings, const char *prefix)
{
    for (size_t i = 0; i < settings->environment.count; i++)
        if (text_starts_with(settings->environment.items[i], prefix))
            return true;
    return false;
}

static void add_own_variables(const struct job_start *start, struct buffer *file)
{
    /* Tests that a build system ties together may pass files through the TMPDIR that they inherit.
     */
    if (!sets_variable(start->job->settings, "TMPDIR=") && !start->job->program->declared.is_linked)
        add_variable(file, "TMPDIR", start->folder);
    buffer_format(file, "%c" WIRE_WORKER_VARIABLE "=%u%c", WIRE_ENVIRONMENT, start->job->slot,
                  '\0');
    buffer_format(file, "%c" WIRE_WORKERS_VARIABLE "=%u%c", WIRE_ENVIRONMENT,
                  start->context->options.slots, '\0');
}

static uint32_t exit_flag(const struct job_start *start)
{
    enum exit_handlers handlers = start->job->program->launch.exit_handlers;
    bool wants_all = start->context->options.full_exit || handlers == EXIT_HANDLERS_ALL;
    if (start->job->kind != JOB_TESTS)
        return start->job->kind == JOB_LIST && !wants_all ? WIRE_TRY_EXIT : 0;
    return wants_all ? WIRE_FULL_EXIT : handlers == EXIT_HANDLERS_OWN ? WIRE_OWN_EXIT : 0;
}

static uint32_t output_flags_of(const struct job_start *start)
{
    const struct program *program = start->job->program;
    if (program->adapter->reads_standard_output)
        return WIRE_SPLIT_OUTPUT | WIRE_AWAIT_OUTPUT;
    if (verdict_rules_have_patterns(&program->declared.rules))
        return WIRE_AWAIT_OUTPUT;
    bool is_counted = start->job->tests.count > 1 || start->offer & WIRE_SERVE_AFTER_STEP;
    return is_counted ? WIRE_COUNT_OUTPUT : 0;
}

static uint32_t flags_of(const struct job_start *start, bool starts_agent)
{
    static const uint32_t noting_flags[] = {
        [NOTING_SURVEY] = WIRE_NOTE_STATE | WIRE_SURVEY, [NOTING_EXPERIMENT] = WIRE_NOTE_STATE};
    const struct job *job = start->job;
    bool may_trace = !has_wrapper(start) && !start->in_debugger;
    return (may_trace ? WIRE_TRACE_CRASH : 0) | (job->kind == JOB_LIST ? WIRE_LISTING : 0) |
           exit_flag(start) | (job->keep_leftovers ? WIRE_KEEP_LEFTOVERS : 0) |
           noting_flags[job_noting(job)] | start->offer | output_flags_of(start) |
           (starts_agent && job->kind != JOB_SERVE ? WIRE_PASS_JOB : 0);
}

/* The job's process maps the whole file, so `ulimit -v` bounds it as well as `ulimit -f`. */
static uint64_t size_for(const struct job *job, uint64_t records_offset)
{
    int64_t room = job->kind == JOB_LIST ? JOB_FILE_MOST_RECORD_BYTES
                                         : RECORD_BYTES_PER_TEST * ((int64_t)job->tests.count + 1);
    int64_t allowed = SMALLER(limit_on(RLIMIT_AS) / ADDRESS_SPACE_SHARES,
                              limit_on(RLIMIT_FSIZE) - (int64_t)records_offset);
    room = SMALLER(SMALLER(room, allowed), JOB_FILE_MOST_RECORD_BYTES);
    return records_offset + (uint64_t)LARGER(room, LEAST_RECORD_BYTES);
}

bool job_file_write(const struct job_start *start, int fd, struct job_paths *paths, uint32_t *flags)
{
    const struct job *job = start->job;
    const struct program *program = job->program;
    bool starts_agent = !start->is_forked && program->launch.mode != LAUNCH_BARE;
    struct wire_job_header header = {.flags = flags_of(start, starts_agent), .rounds = job->rounds};
    AUTO_BUFFER file = {0};
    buffer_add(&file, &header, sizeof header);
    if (start->trace_setting)
        add_string(&file, WIRE_TRACE, start->trace_setting);
    if (!add_request(start, paths, &file))
        return false;
    if (!start->inherits_variables)
        add_own_variables(start, &file);
    if (starts_agent)
        add_agent(start, &file);
    for (size_t i = 0; i < job->tests.count; i++)
        buffer_format(&file, "%c%zu %s%c", WIRE_TEST, job->tests.items[i]->index,
                      job->tests.items[i]->key, '\0');
    for (size_t i = 0; job->intervention && i < job->intervention->put_back.count; i++)
        buffer_format(&file, "%s%c", job->intervention->put_back.items[i], '\0');
    header.request_bytes = file.length - sizeof header;
    header.file_bytes = size_for(job, wire_records_offset(&header));
    memcpy(file.data, &header, sizeof header);
    *flags = header.flags;
    return file_write_all(fd, file.data, file.length) &&
           ftruncate(fd, (off_t)header.file_bytes) == 0;
}

void job_paths_remove(struct job_paths *paths)
{
    if (paths->report)
        unlink(paths->report);
    if (paths->input)
        unlink(paths->input);
    free(paths->report);
    free(paths->input);
}
