#include "run/job_file.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "run/instrumented.h"
#include "run/task.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The file is sparse, so room that is not used costs only address space. */
enum {
    RECORD_BYTES_PER_TEST = 2 << 20
};

static void add_entry(struct buffer *entries, char tag, const char *text)
{
    buffer_add_char(entries, tag);
    buffer_add(entries, text, strlen(text) + 1);
}

static void add_entries(struct buffer *entries, char tag, const struct string_list *texts)
{
    for (size_t i = 0; i < texts->count; i++)
        add_entry(entries, tag, texts->items[i]);
}

static void add_variable(struct buffer *entries, const char *name, const char *value)
{
    buffer_format(entries, "%c%s=%s%c", WIRE_ENVIRONMENT, name, value, '\0');
}

static void add_agent(const struct task *task, struct buffer *entries)
{
    const struct job *job = task->job;
    const struct program *program = job->program;
    bool loads_agent = program->adapter->loads_agent;
    AUTO_FREE char *setting =
        xformat("%s:%s:%s", job->kind == JOB_SERVE ? "serve" : "job", program->adapter->fork_point,
                loads_agent ? "" : path_name(program->executable));
    add_variable(entries, WIRE_AGENT_VARIABLE, setting);
    if (loads_agent)
        return;
    const char *original = variable_under(job->settings, "LD_PRELOAD");
    AUTO_BUFFER preload = {0};
    if (original) {
        add_variable(entries, WIRE_PRELOAD_VARIABLE, original);
        buffer_format(&preload, "%s:", original);
    }
    buffer_add_text(&preload, task->session->runner->installation.preload);
    add_variable(entries, "LD_PRELOAD", preload.data);
}

static bool mentions(const struct string_list *texts, const char *part)
{
    for (size_t i = 0; i < texts->count; i++)
        if (strstr(texts->items[i], part))
            return true;
    return false;
}

static bool has_wrapper(const struct task *task)
{
    const struct string_list *wrapper = task->session->runner->options.wrapper;
    return task->job->kind == JOB_TESTS && wrapper && wrapper->count > 0;
}

static void add_debugger(const struct program *program, struct buffer *entries)
{
    static const char *const through_libtool[] = {"libtool", "--mode=execute"};
    static const char *const gdb[] = {"gdb", "--quiet", "--args"};
    AUTO_FREE char *real = realpath(program->path, NULL);
    bool is_wrapped = real && program->executable && strcmp(real, program->executable) != 0;
    for (size_t i = 0; is_wrapped && i < ARRAY_SIZE(through_libtool); i++)
        add_entry(entries, WIRE_ARGUMENT, through_libtool[i]);
    for (size_t i = 0; i < ARRAY_SIZE(gdb); i++)
        add_entry(entries, WIRE_ARGUMENT, gdb[i]);
}

static void add_command(const struct task *task, struct request *request, struct buffer *entries)
{
    const struct job *job = task->job;
    const struct adapter *adapter = job->program->adapter;
    /* A tool may fork before it runs the test. */
    job->program->unguarded_report |= has_wrapper(task) || task->in_debugger;
    if (has_wrapper(task))
        add_entries(entries, WIRE_ARGUMENT, task->session->runner->options.wrapper);
    else if (task->in_debugger && !adapter->debug_command)
        add_debugger(job->program, entries);
    if (task->in_debugger && adapter->debug_command)
        adapter->debug_command(job, &request->arguments);
    else
        adapter->request(job, request);
    add_entries(entries, WIRE_ARGUMENT, &request->arguments);
}

static void add_surroundings(const struct task *task, struct request *request,
                             struct buffer *entries)
{
    const struct settings *settings = task->job->settings;
    struct session *session = task->session;
    if (!session->instruments_known)
        session->instruments = instruments_of(session->program);
    session->instruments_known = true;
    instruments_add_environment(session->instruments, settings, &request->environment);
    add_entries(entries, WIRE_ENVIRONMENT, &settings->environment);
    add_entries(entries, WIRE_ENVIRONMENT, &request->environment);
    if (settings->directory)
        add_entry(entries, WIRE_DIRECTORY, settings->directory);
}

static bool add_request(struct task *task, struct buffer *entries)
{
    const struct job *job = task->job;
    const struct runner *runner = task->session->runner;
    AUTO_FREE char *report_path = xformat("%s.%u.report", task->folder, task->id);
    AUTO_FREE char *input_path = xformat("%s.input", task->folder);
    struct request request = {.report_path = job->kind == JOB_SERVE ? NULL : report_path,
                              .input_path = input_path,
                              .agent_path = runner->installation.agent,
                              .agent_folder = runner->installation.folder};
    add_command(task, &request, entries);
    if (!task_is_forked(task))
        add_surroundings(task, &request, entries);
    task->guarded = mentions(&request.arguments, WIRE_OWN_ROOT);
    if (mentions(&request.arguments, report_path) || mentions(&request.environment, report_path))
        task->report_path = xstrdup(report_path);
    struct error error;
    bool done = true;
    if (request.input.length > 0) {
        task->input_path = xstrdup(input_path);
        done = file_write(input_path, &request.input, &error);
    }
    string_list_release(&request.arguments);
    string_list_release(&request.environment);
    buffer_release(&request.input);
    return done;
}

static bool sets_variable(const struct settings *settings, const char *prefix)
{
    for (size_t i = 0; i < settings->environment.count; i++)
        if (text_starts_with(settings->environment.items[i], prefix))
            return true;
    return false;
}

static uint32_t flags_of(const struct task *task, bool starts_agent)
{
    const struct job *job = task->job;
    bool full_exit = job->kind == JOB_TESTS &&
                     (task->session->runner->options.full_exit || job->program->needs_full_exit);
    bool may_trace = !has_wrapper(task) && !task->in_debugger;
    return (may_trace ? WIRE_TRACE_CRASH : 0) | (job->kind == JOB_LIST ? WIRE_LISTING : 0) |
           (full_exit ? WIRE_FULL_EXIT : 0) | (job->keep_leftovers ? WIRE_KEEP_LEFTOVERS : 0) |
           (job->note_state ? WIRE_NOTE_STATE : 0) |
           (starts_agent && job->kind != JOB_SERVE ? WIRE_PASS_JOB : 0);
}

bool job_file_write(struct task *task, uint32_t *flags)
{
    const struct job *job = task->job;
    const struct program *program = job->program;
    bool starts_agent = !task_is_forked(task) && program->takes_agent &&
                        program->adapter->fork_point &&
                        !(task->in_debugger && program->adapter->debug_command);
    struct wire_job_header header = {.flags = flags_of(task, starts_agent), .rounds = job->rounds};
    AUTO_BUFFER file = {0};
    buffer_add(&file, &header, sizeof header);
    if (!add_request(task, &file))
        return false;
    if (!sets_variable(job->settings, "TMPDIR="))
        add_variable(&file, "TMPDIR", task->folder);
    if (starts_agent)
        add_agent(task, &file);
    for (size_t i = 0; i < job->tests.count; i++)
        buffer_format(&file, "%c%zu %s%c", WIRE_TEST, job->tests.items[i]->index,
                      job->tests.items[i]->key, '\0');
    uint64_t room = job->kind == JOB_LIST
                        ? JOB_FILE_MOST_RECORD_BYTES
                        : (uint64_t)RECORD_BYTES_PER_TEST * (job->tests.count + 1);
    header.request_bytes = file.length - sizeof header;
    header.file_bytes = wire_records_offset(&header) + SMALLER(room, JOB_FILE_MOST_RECORD_BYTES);
    memcpy(file.data, &header, sizeof header);
    *flags = header.flags;
    return file_write_all(task->job_fd, file.data, file.length) &&
           ftruncate(task->job_fd, (off_t)header.file_bytes) == 0;
}
