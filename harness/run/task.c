#include "run/task.h"

#include "base/clock.h"
#include "base/file.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define GRACE_US SECOND_US

struct task *task_new(struct run_context *context, struct scratch *scratch, struct job *job)
{
    struct task *task = xcalloc(1, sizeof *task);
    *task = (struct task){job, context, scratch, .output_fd = -1, .job_fd = -1, .stdout_fd = -1};
    return task;
}

static void wait_again(struct task *task)
{
    *task = (struct task){.job = task->job,
                          .context = task->context,
                          .scratch = task->scratch,
                          .output_fd = -1,
                          .job_fd = -1,
                          .stdout_fd = -1,
                          .has_made_layer = task->has_made_layer,
                          .shared_setup_us = task->shared_setup_us,
                          .failed_starts = task->failed_starts,
                          .losses = task->losses};
}

static const char *inherited_folder(const struct task *task)
{
    return task->inherited ? task->inherited->folder : NULL;
}

static const char *own_folder(const struct task *task)
{
    return task->folder ? task->folder : inherited_folder(task);
}

static void pass_on_trace(struct task *task, bool is_last)
{
    struct trace_reader *reader = task->context->options.trace_reader;
    struct trace trace = {task->job, task->id, task->parent_id, is_last,
                          .folder = own_folder(task)};
    if (!reader || !task->has_process)
        return;
    trace_log_read(&task->trace_log, &trace);
    reader->read(reader, &trace);
    buffer_release(&trace.notes);
}

void task_become_server(struct task *task, struct link *link)
{
    link->server = task->id;
    pass_on_trace(task, false);
}

void task_reset(struct task *task)
{
    pass_on_trace(task, true);
    trace_log_close(&task->trace_log);
    file_close(&task->output_fd);
    file_close(&task->job_fd);
    file_close(&task->stdout_fd);
    link_close(&task->offered_link);
    /* A set-up test's daemons may still need its folder, which then goes with the session's. */
    if (task->job->keep_leftovers)
        free(task->folder);
    else if (task->folder)
        scratch_return_folder(task->scratch, task->folder,
                              task->link && !task->left_processes && task->job->kind != JOB_SERVE);
    else if (inherited_folder(task))
        scratch_clear_folder(inherited_folder(task));
    job_paths_remove(&task->paths);
    free(task->backtrace);
    wait_again(task);
}

struct task *task_hand_over(struct task *task, struct job *job)
{
    struct task *heir = xcalloc(1, sizeof *heir);
    *heir = *task;
    heir->job = job;
    wait_again(task);
    return heir;
}

void task_kill_group(const struct task *task)
{
    pid_t pid = task_header(task).group;
    /* The keeper's session id tells its processes from others that reused a pid. */
    if (pid > 1 && (getsid(pid) < 0 || getsid(pid) == task->keeper))
        kill(-pid, SIGKILL);
}

void task_free(struct task *task)
{
    task_reset(task);
    free(task);
}

bool task_is_forked(const struct task *task)
{
    const struct job *job = task->job;
    return job->kind != JOB_SERVE && !job->new_process &&
           job->program->launch.mode == LAUNCH_FORK && task->context->options.wrapper.count == 0;
}

int64_t task_test_limit(const struct task *task, size_t position)
{
    const struct test *test = task->job->tests.items[position];
    int64_t limit_us = test->timeout_us > 0 ? test->timeout_us : test->settings->timeout_us;
    return task->job->limit_us > 0 ? SMALLER(task->job->limit_us, limit_us) : limit_us;
}

static int64_t first_limit(const struct task *task)
{
    const struct job *job = task->job;
    if (job->kind != JOB_TESTS)
        return task->context->options.list_timeout_us;
    return job->tests.count > 1 ? LARGER(job->settings->timeout_us, task_test_limit(task, 0))
                                : task_test_limit(task, 0);
}

static bool open_trace_log(struct task *task)
{
    const struct trace_reader *reader = task->context->options.trace_reader;
    return !reader ||
           (trace_log_open(&task->trace_log, task->context->installation.tracer_preload.path,
                           task->scratch->path) &&
            (!reader->is_for_trials ||
             trace_log_prepare_trial(&task->trace_log, own_folder(task), task->job->intervention)));
}

bool task_prepare(struct task *task, uint32_t *flags)
{
    task->folder = inherited_folder(task) ? NULL : scratch_take_folder(task->scratch);
    task->output_fd = memfd_create(WIRE_OUTPUT_FILE_NAME, MFD_CLOEXEC);
    task->job_fd = memfd_create(WIRE_JOB_FILE_NAME, MFD_CLOEXEC);
    bool is_split = task->job->program->adapter->reads_standard_output;
    task->stdout_fd = is_split ? memfd_create(WIRE_OUTPUT_FILE_NAME, MFD_CLOEXEC) : -1;
    if (!own_folder(task) || !open_trace_log(task))
        return false;
    const struct job_start start = {.job = task->job,
                                    .context = task->context,
                                    .folder = own_folder(task),
                                    .id = task->id,
                                    .is_forked = task_is_forked(task),
                                    .in_debugger = task->in_debugger,
                                    .offer = task->offer,
                                    .inherits_variables = inherited_folder(task) != NULL,
                                    .is_extra_server = task->is_extra_server,
                                    .trace_setting = task->trace_log.setting};
    return task->output_fd >= 0 && task->job_fd >= 0 && (!is_split || task->stdout_fd >= 0) &&
           job_file_write(&start, task->job_fd, &task->paths, flags);
}

bool task_start(struct task *task, struct link *link, int channel)
{
    task->id = ++task->context->last_task_id;
    struct wire_message message = {.kind = WIRE_START, .job = task->id};
    bool is_written = task_prepare(task, &message.flags);
    int extra_fd = channel >= 0 ? channel : task->stdout_fd;
    if (is_written &&
        wire_send(link->fd, &message, (int[]){task->output_fd, task->job_fd, extra_fd},
                  extra_fd < 0 ? 2 : 3)) {
        task->link = link;
        task->has_process = true;
        task->parent_id = link->server;
        task->limit_us = first_limit(task);
        task->deadline_us = clock_now_us() + task->limit_us;
        return true;
    }
    int cause = errno;
    task_reset(task);
    errno = cause;
    return false;
}

void task_signal(const struct task *task, int number)
{
    struct wire_message message = {.kind = WIRE_SIGNAL, .job = task->id, .value = number};
    /* SIGKILL is sent on every tick, so one that does not fit the channel is no loss. */
    (void)wire_send(task->link->fd, &message, NULL, 0);
}

void task_force_end(struct task *task, struct process_end reason, int64_t when_us)
{
    if (task->forced)
        return;
    task->forced = true;
    task->forced_end = reason;
    task->forced_us = when_us;
    task->kill_us = clock_now_us() + GRACE_US;
    bool is_runaway = reason.kind == END_OUTPUT_LIMIT || reason.kind == END_MEMORY_LIMIT;
    task_signal(task, is_runaway ? SIGKILL : SIGTERM);
    task_signal(task, SIGCONT);
}

struct wire_job_header task_header(const struct task *task)
{
    struct wire_job_header header;
    if (pread(task->job_fd, &header, sizeof header, 0) != sizeof header)
        return (struct wire_job_header){0};
    return header;
}

struct evidence task_evidence(const struct task *task, const struct process_end *end)
{
    struct wire_job_header header = task_header(task);
    struct evidence evidence = {.end = end,
                                .report_path = task->paths.report ? task->paths.report : "",
                                .output_fd = task->output_fd,
                                .stdout_fd = task->stdout_fd,
                                .records_overflowed = header.overflowed};
    if (header.overflowed && task->job->kind == JOB_LIST)
        return evidence;
    /* The test could have overwritten the header. */
    if (header.record_bytes > 0 && header.record_bytes <= JOB_FILE_MOST_RECORD_BYTES)
        file_read_range(task->job_fd, (int64_t)wire_records_offset(&header), header.record_bytes,
                        &evidence.records);
    return evidence;
}
