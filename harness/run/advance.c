#include "run/advance.h"

#include "base/file.h"
#include "base/path.h"
#include "run/caveat_records.h"
#include "run/messages.h"
#include "run/outcome.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
    LOSSES_BEFORE_ALONE = 2, /* A test that may be killing its server then runs alone. */
    KEEPER_CHANNEL_FD = 3,
};

static bool start_keeper(struct session *session)
{
    AUTO_CLOSE int far_end = -1;
    if (scratch_open(&session->scratch) &&
        (session->keeper_link =
             link_open(&session->context->loop, session, messages_read, &far_end))) {
        const char *arguments[] = {session->context->installation.keeper, session->scratch.path,
                                   NULL};
        pid_t pid =
            process_start(&(struct helper){arguments, NULL, PROCESS_NO_STREAM, PROCESS_NO_STREAM,
                                           PROCESS_NO_STREAM, far_end, KEEPER_CHANNEL_FD});
        if (pid > 0) {
            session->keeper = pid;
            session->keeper_state = KEEPER_READY;
            if (!salvage_restore(&session->salvage, session->scratch.path))
                program_add_caveat(session->program, "it had to be started again, and its own "
                                                     "reports may lack the earlier tests");
            return true;
        }
    }
    int cause = errno;
    link_close(&session->keeper_link);
    scratch_close(&session->scratch);
    errno = cause;
    return false;
}

/* A fork server keeps the build that it started from, but a new process may get another. */
static void notice_rebuild(struct session *session)
{
    struct stat now = {0}, *first = &session->executable;
    const char *path = session->program->found.executable;
    if (!path || (stat(path, &now) < 0 && first->st_ino == 0))
        return;
    if (first->st_ino == 0)
        *first = now;
    session->was_rebuilt |= now.st_ino != first->st_ino || now.st_size != first->st_size ||
                            now.st_mtim.tv_sec != first->st_mtim.tv_sec ||
                            now.st_mtim.tv_nsec != first->st_mtim.tv_nsec;
}

static bool start_task(struct session *session, struct task *task, struct link *link, int channel)
{
    if (!task_is_forked(task))
        notice_rebuild(session);
    task->keeper = session->keeper;
    session->keeper_is_alone = false;
    return task_start(task, link, channel);
}

static bool start_server(struct session *session, unsigned slot, bool only_reports)
{
    AUTO_CLOSE int far_end = -1;
    if (!(session->server_link =
              link_open(&session->context->loop, session, messages_read, &far_end)))
        return false;
    session->server =
        task_new(session->context, &session->scratch, job_new(JOB_SERVE, session->program));
    session->server->job->slot = slot;
    session->server->job->only_reports = session->ends_the_run = only_reports;
    session->server_state = only_reports ? SERVER_ENDING : SERVER_STARTING;
    bool started = start_task(session, session->server, session->keeper_link, far_end);
    int cause = errno;
    if (!started)
        session_drop_server(session);
    errno = cause;
    return started;
}

static bool start_on_worker(struct session *session, struct task *task)
{
    struct worker *worker = worker_of(task);

    task->keeper = session->keeper;
    if (session->program->launch.knows_worker && worker->count == 0 &&
        task->job->slot != session->server->job->slot)
        return worker_start_server(worker, task, session->keeper_link);
    return worker_start_test(worker, task, session->server_link, !session->serves_alone);
}

/* Returns false, with errno set, if something could not be started. */
static bool advance_task(struct session *session, struct task *task)
{
    if (task->job->kind == JOB_TESTS && !worker_make_room(worker_of(task), task))
        return true;
    if (session->keeper_state == KEEPER_ABSENT && !start_keeper(session))
        return false;
    if (session->keeper_state != KEEPER_READY)
        return true;
    if (!task_is_forked(task))
        return start_task(session, task, session->keeper_link, -1);
    if (session->server_state == SERVER_ABSENT)
        return start_server(session, task->job->slot, false);
    if (session->server_state != SERVER_READY)
        return true;
    return task->job->kind == JOB_TESTS ? start_on_worker(session, task)
                                        : start_task(session, task, session->server_link, -1);
}

static bool must_wait_for_others(const struct session *session, const struct task *task)
{
    for (size_t i = 0; i < session->tasks.count; i++) {
        const struct task *other = session->tasks.items[i];
        bool is_suspect = other->losses >= LOSSES_BEFORE_ALONE;
        if (task->losses >= LOSSES_BEFORE_ALONE ? other->link != NULL : is_suspect)
            return true;
    }
    return false;
}

/* Returns whether none is left. */
static bool end_layers(const struct session *session)
{
    bool has_layers = false;
    for (struct worker *worker = NULL; (worker = session_next_worker(session, worker));) {
        if (worker_top(worker)->state == LAYER_STARTING)
            task_force_end(worker_top(worker)->task, (struct process_end){END_CANCELLED, 0}, 0);
        has_layers |= !worker_make_room(worker, NULL);
    }
    return !has_layers;
}

static void finish_closing(struct session *session)
{
    struct task *task = session->closing;
    session->closing = NULL;
    if (session->leftovers.length > 0)
        task->job->leftovers = buffer_detach(&session->leftovers);
    if (session->tear_down_errors.length > 0) {
        AUTO_FREE char *at_exit = task->job->error;
        buffer_format(&session->tear_down_errors, "%s%s", at_exit ? "\n" : "",
                      at_exit ? at_exit : "");
        task->job->error = buffer_detach(&session->tear_down_errors);
    }
    session->return_task(session->context, task);
}

/* Returns whether a process was started to report what the program's other processes left. */
static bool start_reporting(struct session *session)
{
    struct job *closing = session->closing->job;
    if (session->has_reported || closing->error ||
        !path_exists_in(session->scratch.path, JOB_UNREPORTED_FILE))
        return false;
    session->has_reported = true;
    if (!start_server(session, 0, true))
        closing->error = xformat("cannot start the process for its reports: %s", strerror(errno));
    return !closing->error;
}

static void advance_closing(struct session *session)
{
    const struct wire_message finish = {.kind = WIRE_FINISH};
    if (!end_layers(session) || session_become_spare(session))
        return;
    if (session->keeper_state == KEEPER_ABSENT && session->salvage.names.count > 0 &&
        !start_keeper(session))
        salvage_release(&session->salvage);
    if (session->server_state == SERVER_READY) {
        session->server_state = SERVER_ENDING;
        session->ends_the_run = true;
        session->server->deadline_us = clock_now_us() + session->server->limit_us;
        (void)wire_send(session->server_link->fd, &finish, NULL, 0);
    } else if (session->server_state == SERVER_ABSENT && session->keeper_state == KEEPER_READY) {
        if (start_reporting(session))
            return;
        caveat_records_read_file(session->program, session->scratch.path);
        session->keeper_state = KEEPER_ENDING;
        if (!wire_send(session->keeper_link->fd, &finish, NULL, 0))
            link_close(&session->keeper_link);
    } else if (session->keeper_state == KEEPER_ABSENT) {
        finish_closing(session);
    }
}

void advance_session(struct session *session)
{
    for (size_t i = 0; i < session->tasks.count; i++) {
        struct task *task = session->tasks.items[i];
        if (task->link)
            continue;
        if (task->retry_us > 0 && clock_now_us() < task->retry_us)
            return;
        if (session->server_state == SERVER_ABSENT && outcome_without_process(task->job)) {
            session_return_task(session, task);
            return;
        }
        if (!must_wait_for_others(session, task) && !advance_task(session, task)) {
            session_postpone(session, task, errno);
            return;
        }
    }
    if (session->closing)
        advance_closing(session);
}
