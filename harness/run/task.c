#include "run/task.h"

#include "base/clock.h"
#include "base/file.h"
#include "run/job_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define GRACE_US SECOND_US

struct task *task_new(struct session *session, struct job *job)
{
    struct task *task = xcalloc(1, sizeof *task);
    *task = (struct task){.job = job, .session = session, .output_fd = -1, .job_fd = -1};
    return task;
}

void task_reset(struct task *task)
{
    if (task->output_fd >= 0)
        close(task->output_fd);
    if (task->job_fd >= 0)
        close(task->job_fd);
    /* A set-up test's daemons may still need its folder, which then goes with the session's. */
    if (task->job->keep_leftovers)
        free(task->folder);
    else if (task->folder)
        scratch_return_folder(&task->session->scratch, task->folder,
                              task->link && !task->left_processes && task->job->kind != JOB_SERVE);
    if (task->report_path)
        unlink(task->report_path);
    if (task->input_path)
        unlink(task->input_path);
    free(task->report_path);
    free(task->input_path);
    free(task->backtrace);
    *task = (struct task){.job = task->job,
                          .session = task->session,
                          .output_fd = -1,
                          .job_fd = -1,
                          .failed_starts = task->failed_starts,
                          .losses = task->losses};
}

void task_free(struct task *task)
{
    task_reset(task);
    free(task);
}

bool task_is_forked(const struct task *task)
{
    const struct job *job = task->job;
    const struct program *program = job->program;
    const struct string_list *wrapper = task->session->runner->options.wrapper;
    return job->kind != JOB_SERVE && !job->new_process && !program->fallback &&
           program->takes_agent && program->adapter->fork_point && !(wrapper && wrapper->count);
}

int64_t task_test_limit(const struct task *task, size_t position)
{
    const struct test *test = task->job->tests.items[position];
    return test->timeout_us > 0 ? test->timeout_us : test->settings->timeout_us;
}

static int64_t first_limit(const struct task *task)
{
    const struct job *job = task->job;
    if (job->kind != JOB_TESTS)
        return task->session->runner->options.list_timeout_us;
    return job->tests.count > 1 ? LARGER(job->settings->timeout_us, task_test_limit(task, 0))
                                : task_test_limit(task, 0);
}

bool task_open_files(struct task *task)
{
    task->folder = scratch_take_folder(&task->session->scratch);
    task->output_fd = memfd_create("harness-output", MFD_CLOEXEC);
    task->job_fd = memfd_create("harness-job", MFD_CLOEXEC);
    return task->folder && task->output_fd >= 0 && task->job_fd >= 0 &&
           fcntl(task->output_fd, F_SETFL, O_APPEND) == 0;
}

/* A fork server keeps the build that it started from, but a new process may get another. */
static void notice_rebuild(struct session *session)
{
    struct stat now = {0}, *first = &session->executable;
    const char *path = session->program->executable;
    if (!path || (stat(path, &now) < 0 && first->st_ino == 0))
        return;
    if (first->st_ino == 0)
        *first = now;
    session->was_rebuilt |= now.st_ino != first->st_ino || now.st_size != first->st_size ||
                            now.st_mtim.tv_sec != first->st_mtim.tv_sec ||
                            now.st_mtim.tv_nsec != first->st_mtim.tv_nsec;
}

void task_start_clock(struct task *task)
{
    task->limit_us = first_limit(task);
    task->deadline_us = clock_now_us() + task->limit_us;
}

bool task_is_on_standby(const struct task *task)
{
    return task == task->session->runner->standby;
}

bool task_is_running(const struct task *task)
{
    return task->link && (task->forced || !(task->is_held || task_is_on_standby(task)));
}

bool task_start(struct task *task, struct link *link, int channel)
{
    task->id = ++task->session->runner->last_task_id;
    struct wire_message message = {.kind = WIRE_START, .job = task->id};
    if (!task_is_forked(task))
        notice_rebuild(task->session);
    bool is_written = task_open_files(task) && job_file_write(task, &message.flags);
    task->is_held = task_is_on_standby(task);
    message.flags |= task->is_held ? WIRE_STANDBY : 0;
    if (is_written && wire_send(link->fd, &message, (int[]){task->output_fd, task->job_fd, channel},
                                channel < 0 ? 2 : 3)) {
        task->link = link;
        task_start_clock(task);
        return true;
    }
    int cause = errno;
    task_reset(task);
    errno = cause;
    return false;
}

void task_note_released(struct task *task)
{
    task->is_held = false;
    task_start_clock(task);
}

void task_release(struct task *task)
{
    struct wire_message message = {.kind = WIRE_RELEASE, .job = task->id};
    if (task->is_held && !task_is_on_standby(task) && wire_send(task->link->fd, &message, NULL, 0))
        task_note_released(task);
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
                                .report_path = task->report_path ? task->report_path : "",
                                .output_fd = task->output_fd,
                                .records_overflowed = header.overflowed};
    if (header.overflowed && task->job->kind == JOB_LIST)
        return evidence;
    /* The test could have overwritten the header. */
    if (header.record_bytes > 0 && header.record_bytes <= JOB_FILE_MOST_RECORD_BYTES)
        file_read_range(task->job_fd, (int64_t)wire_records_offset(&header), header.record_bytes,
                        &evidence.records);
    return evidence;
}
