#include "run/session.h"

#include "base/clock.h"
#include "run/outcome.h"
#include "run/watch.h"

#include <errno.h>
#include <stdlib.h>

enum {
    LOSSES_BEFORE_BLAME = 6,
    MOST_FAILED_STARTS = 300,
    RETRY_PAUSE_US = 100 * 1000,
};

static const struct wire_message no_report;

void session_return_task(struct session *session, struct task *task)
{
    ARRAY_KEEP(&session->tasks, item != task);
    session->return_task(session->context, task);
}

static void end_unreported(struct session *session, struct task *task, struct process_end end)
{
    task->job->duration_us = clock_now_us() - session->context->start_us - task->job->start_us;
    outcome_fill(task, &end, &no_report);
    session_return_task(session, task);
}

void session_drop_server(struct session *session)
{
    link_close(&session->server_link);
    if (session->server) {
        struct job *job = session->server->job;
        task_free(session->server);
        job_free(job);
    }
    session->server = NULL;
    session->server_state = SERVER_ABSENT;
}

/* Steps backwards through the tasks, which is safe even if some are returned on the way. */
static struct task *task_before(const struct session *session, size_t *place)
{
    *place = SMALLER(*place, session->tasks.count);
    return *place > 0 ? session->tasks.items[--*place] : NULL;
}

struct worker *session_next_worker(const struct session *session, struct worker *worker)
{
    struct worker *workers = session->context->workers;
    for (worker = worker ? worker + 1 : workers; worker < workers + session->context->options.slots;
         worker++)
        if (session->program && worker->program == session->program)
            return worker;
    return NULL;
}

/* The process that forked the task is gone. The task waits again, unless it was being ended. */
static void lose_task(struct session *session, struct task *task)
{
    task->link = NULL;
    if (task->forced)
        end_unreported(session, task, task->forced_end);
    else if (++task->losses >= LOSSES_BEFORE_BLAME)
        end_unreported(session, task, (struct process_end){END_SERVER_LOST, 0});
    else
        task_reset(task);
}

void session_abandon(struct session *session)
{
    if (!session->closing)
        salvage_take(&session->salvage, session->scratch.path);
    size_t place = SIZE_MAX;
    session_drop_server(session);
    link_close(&session->keeper_link);
    if (session->keeper_state == KEEPER_READY)
        session->keeper_state = KEEPER_ENDING;
    if (session->keeper)
        kill(session->keeper, SIGCONT);
    for (struct task *task; (task = task_before(session, &place));)
        if (task->link)
            lose_task(session, task);
    for (struct worker *worker = NULL; (worker = session_next_worker(session, worker));)
        while (worker->count > 0)
            worker_drop_top(worker);
}

void session_lose_layer(struct session *session, struct worker *worker, struct layer *lost)
{
    for (;;) {
        size_t place = SIZE_MAX;
        struct layer *top = worker_top(worker);
        for (struct task *task; (task = task_before(session, &place));) {
            if (task->link && task->link == top->link) {
                task_kill_group(task);
                lose_task(session, task);
            }
        }
        if (top == lost)
            break;
        task_kill_group(top->task);
        worker_drop_top(worker);
    }
    link_close(&lost->link);
    worker_end_top(worker);
}

void session_postpone(struct session *session, struct task *task, int cause)
{
    task_reset(task);
    task->retry_us = clock_now_us() + RETRY_PAUSE_US;
    bool may_pass = cause == EAGAIN || cause == ENOMEM || cause == EMFILE || cause == ENFILE ||
                    cause == ENOSPC || cause == EPIPE || cause == ECONNRESET ||
                    cause == ETOOMANYREFS || cause == ENOBUFS;
    if (may_pass && ++task->failed_starts < MOST_FAILED_STARTS)
        return;
    end_unreported(session, task, (struct process_end){END_NOT_STARTED, cause});
}

void session_cancel(struct session *session)
{
    const struct process_end cancelled = {END_CANCELLED, 0};
    size_t place = SIZE_MAX;
    for (struct task *task; (task = task_before(session, &place));) {
        if (task->link)
            task_force_end(task, cancelled, clock_now_us());
        else
            end_unreported(session, task, cancelled);
    }
    bool is_stalling = session->server_state == SERVER_STARTING ||
                       (session->server_state == SERVER_ENDING && session->context->signal);
    if (is_stalling)
        task_force_end(session->server, cancelled, clock_now_us());
    for (struct worker *worker = NULL; session->closing && session->context->signal &&
                                       (worker = session_next_worker(session, worker));)
        if (worker_top(worker)->is_kept && worker_top(worker)->state == LAYER_ENDING)
            task_force_end(worker_top(worker)->task, cancelled, clock_now_us());
}

void session_watch(struct session *session, int64_t now_us)
{
    bool answers = !session->server || watch_task(session->server, now_us);
    for (size_t i = 0; i < session->tasks.count; i++)
        if (session->tasks.items[i]->link && !watch_task(session->tasks.items[i], now_us))
            answers = false;
    for (struct worker *worker = NULL; (worker = session_next_worker(session, worker));)
        if (worker_top(worker)->state != LAYER_READY &&
            !watch_task(worker_top(worker)->task, now_us))
            answers = false;
    if (!answers)
        session_abandon(session);
    else if (session->keeper && session->keeper_state == KEEPER_ENDING)
        kill(session->keeper, SIGCONT); /* A test may have stopped it. */
}

bool session_become_spare(struct session *session)
{
    const struct program *program = session->program;
    struct task *closing = session->closing;
    if (session->keeper_state != KEEPER_READY || !session->keeper_is_alone ||
        !program->adapter->runs_whole || program->launch.fallback || program->declared.is_set_up)
        return false;
    *session = (struct session){.context = session->context,
                                .return_task = session->return_task,
                                .tasks = session->tasks,
                                .scratch = session->scratch,
                                .keeper_state = KEEPER_READY,
                                .keeper = session->keeper,
                                .keeper_link = session->keeper_link,
                                .keeper_is_alone = true,
                                .salvage = session->salvage,
                                .leftovers = session->leftovers,
                                .overlaps = session->overlaps};
    session->return_task(session->context, closing);
    return true;
}

void session_dismiss_spare(struct session *session)
{
    if (session->keeper_state == KEEPER_READY)
        (void)wire_send(session->keeper_link->fd, &(struct wire_message){.kind = WIRE_FINISH}, NULL,
                        0);
}

bool session_is_idle(const struct session *session)
{
    return session->tasks.count == 0 && !session->closing && session->salvage.names.count == 0 &&
           session->keeper_state == KEEPER_ABSENT && session->tear_down_errors.length == 0;
}

void session_free(struct session *session)
{
    scratch_close(&session->scratch);
    salvage_release(&session->salvage);
    buffer_release(&session->leftovers);
    buffer_release(&session->tear_down_errors);
    overlaps_release(&session->overlaps);
    free(session->tasks.items);
    free(session);
}
