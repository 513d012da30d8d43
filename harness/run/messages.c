#include "run/messages.h"

#include "base/text.h"
#include "run/orphans.h"
#include "run/outcome.h"
#include "run/watch.h"
#include "run/whole.h"

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

enum {
    DEATHS_BEFORE_EXEC = 3
};

static void fall_back(struct session *session, enum fallback fallback, const char *detail)
{
    if (session->program->launch.mode == LAUNCH_FORK)
        launch_fall_back(&session->program->launch, LAUNCH_WITH_AGENT, fallback, detail);
}

static void layer_ended(struct session *session, struct worker *worker, struct layer *layer,
                        const struct wire_message *message)
{
    struct process_end end = watch_final_end(layer->task, message);
    bool was_ending = layer->state == LAYER_ENDING && end.kind != END_CANCELLED;
    if (layer->state == LAYER_STARTING && end.kind != END_CANCELLED)
        fall_back(session, FALLBACK_NO_SERVER, NULL);
    if (layer->is_kept && was_ending && !process_end_is_clean(&end)) {
        AUTO_FREE char *what = xformat("the tear-down of %s", layer->inheritance.step->name),
                       *error = NULL;
        outcome_describe_error(layer->task, what, &end, &error);
        buffer_start_line(&session->tear_down_errors);
        buffer_add_text(&session->tear_down_errors, error);
    }
    session_lose_layer(session, worker, layer);
    worker_drop_top(worker);
}

static void server_died(struct session *session)
{
    if (++session->deaths >= DEATHS_BEFORE_EXEC)
        fall_back(session, FALLBACK_SERVER_DIED, NULL);
    session_abandon(session);
}

/* Kills the process groups of the running jobs, which the keeper can no longer do. */
static void keeper_died(struct session *session)
{
    for (size_t i = 0; i <= session->tasks.count; i++) {
        struct task *task = i < session->tasks.count ? session->tasks.items[i] : session->server;
        bool is_serving = task == session->server && session->server_state == SERVER_READY;
        if (task && task->link == session->keeper_link && !is_serving)
            task_kill_group(task);
    }
    session_abandon(session);
}

static void server_ended(struct session *session, const struct process_end *end)
{
    struct task *first = session->tasks.count > 0 ? session->tasks.items[0] : NULL;
    if (session->server_state == SERVER_READY) {
        server_died(session);
        return;
    }
    if (session->server_state == SERVER_STARTING && end->kind != END_CANCELLED) {
        if (end->kind == END_TIMED_OUT && first && first->job->kind == JOB_LIST) {
            outcome_describe_error(session->server, "start-up", end, &first->job->error);
            first->job->duration_us = end->value;
            session_return_task(session, first);
        } else {
            fall_back(session, FALLBACK_NO_SERVER, NULL);
        }
    } else if (session->closing && session->ends_the_run && end->kind != END_CANCELLED) {
        struct job *job = session->closing->job;
        free(job->output);
        job->output = NULL;
        if (end->kind != END_EXITED || (end->value != 0 && end->value != session->listing_status))
            outcome_describe_error(session->server, "at exit, the suite", end, &job->error);
        else if (session->program->adapter->agent.server_output_matters)
            job->output = outcome_output(session->server);
    }
    session_drop_server(session);
}

/* A server could not be forked, so a task that waits for it has to wait longer. */
static void postpone_first(struct session *session, int cause)
{
    for (size_t i = 0; i < session->tasks.count; i++) {
        if (!session->tasks.items[i]->link) {
            session_postpone(session, session->tasks.items[i], cause);
            return;
        }
    }
}

/* Adds an error, once for each program, if something makes its results doubtful. */
static void report_troubles(struct session *session, const struct task *task)
{
    struct job *job = task->job;
    bool lacks_report =
        task->paths.report &&
        (job->error || (job->attempts && job->attempts[0].status == STATUS_CRASHED));
    const char *trouble = NULL;
    if (session->was_rebuilt)
        trouble = "its file changed during the run, so its results mix two builds; run it again";
    else if (lacks_report && scratch_is_full(&session->scratch))
        trouble = "the temporary folder is full, so it cannot write its reports; free space or set "
                  "TMPDIR";
    if (!trouble || session->trouble_reported)
        return;
    AUTO_FREE char *earlier = job->error;
    job->error = xformat("%s%s%s", trouble, earlier ? "\n" : "", earlier ? earlier : "");
    session->trouble_reported = true;
}

/* Files that several tests inherit from one start are not what a test would find alone. */
static void note_doubt(const struct session *session, const struct task *task)
{
    struct job *job = task->job;
    job->shared_step = task->inherited ? task->inherited->step : NULL;
    if (!task_is_forked(task) || !status_is_failure(job->attempts[0].status))
        return;
    if (session->start_files != 0 &&
        session->start_files != scratch_digest(session->server->folder))
        job->doubt = DOUBT_START;
    else if (task->inherited && task->inherited->is_doubtful)
        job->doubt = DOUBT_STEP;
}

/* Returns whether a listing that failed is worth another try. */
static bool prepare_to_list_again(const struct task *task)
{
    struct launch *launch = &task->job->program->launch;
    if (launch->after_listing == LIST_AGAIN) {
        launch->after_listing = KEEP_LISTING_ERROR;
        return true;
    }
    if (launch->after_listing == RUN_WHOLE || !task->paths.report_is_guarded)
        return false;
    launch->unguarded_report = true; /* Its main may fork before it runs the tests. */
    return true;
}

static void task_ended(struct session *session, struct task *task,
                       const struct wire_message *message)
{
    struct job *job = task->job;
    struct process_end end = watch_final_end(task, message);
    task->left_processes = message->text[0] != '\0';
    session->keeper_is_alone =
        task->link == session->keeper_link && message->flags & WIRE_NO_DESCENDANTS;
    if (task == session->server) {
        server_ended(session, &end);
        return;
    }
    /* A listing's time includes the start of its server. */
    if (job->kind == JOB_TESTS)
        job->start_us = message->start_us - session->context->start_us;
    job->duration_us = message->end_us - session->context->start_us - job->start_us;
    outcome_fill(task, &end, message);
    if (job->kind == JOB_LIST && !job->error && !job->cancelled)
        session->listing_status = end.value;
    if (job->kind == JOB_LIST && job->error && !task->forced && prepare_to_list_again(task)) {
        free(job->error);
        job->error = NULL;
        task_reset(task);
        return;
    }
    if (job->kind == JOB_LIST && !job->cancelled)
        whole_consider(job, task->forced);
    if (job->kind == JOB_TESTS) {
        note_doubt(session, task);
        overlaps_note(&session->overlaps, task, &session->tasks);
    }
    report_troubles(session, task);
    session_return_task(session, task);
}

static void greet(struct session *session, const struct wire_message *hello)
{
    session->server->deadline_us = INT64_MAX;
    if (hello->value == WIRE_VERSION && !hello->text[0]) {
        session->server_state = SERVER_READY;
        task_become_server(session->server, session->server_link);
        session->serves_alone = hello->flags & WIRE_SERVES_ALONE;
        session->program->launch.knows_worker = hello->flags & WIRE_KNOWS_WORKER;

        bool shares_on_purpose = session->program->settings.shared_fixtures.count > 0;
        session->start_files = shares_on_purpose ? 0 : scratch_digest(session->server->folder);
        return;
    }
    fall_back(session, hello->text[0] ? FALLBACK_REFUSED : FALLBACK_OTHER_AGENT, hello->text);
    session->server_state = SERVER_ENDING;
    session->server->deadline_us = clock_now_us() + session->server->limit_us;
}

static void greet_extra_server(struct session *session, struct worker *worker,
                               const struct wire_message *hello)
{
    struct layer *layer = worker_top(worker);
    layer->state = LAYER_READY;
    layer->task->deadline_us = INT64_MAX;
    task_become_server(layer->task, layer->link);
    if (hello->text[0]) {
        fall_back(session, FALLBACK_REFUSED, hello->text);
        worker_end_top(worker);
    }
}

/* Finds the layer that has this link, or that is the job with this id. */
static struct layer *find_layer(const struct session *session, const struct link *link, uint32_t id)
{
    for (struct worker *worker = NULL; (worker = session_next_worker(session, worker));)
        for (size_t i = 0; i < worker->count; i++)
            if (link ? worker->items[i]->link == link : worker->items[i]->task->id == id)
                return worker->items[i];
    return NULL;
}

static struct task *task_offered(const struct session *session, const struct link *link)
{
    for (size_t i = 0; i < session->tasks.count; i++)
        if (session->tasks.items[i]->offered_link == link)
            return session->tasks.items[i];
    return NULL;
}

static void handle_hello(struct session *session, const struct link *link,
                         const struct wire_message *hello)
{
    struct task *task = task_offered(session, link);
    struct layer *layer = find_layer(session, link, 0);
    if (link == session->server_link && session->server_state == SERVER_STARTING)
        greet(session, hello);
    else if (task && !task->forced)
        worker_adopt(worker_of(task), task, hello);
    else if (layer && layer->state == LAYER_STARTING)
        greet_extra_server(session, worker_of(layer->task), hello);
}

static struct task *find_task(const struct session *session, uint32_t id)
{
    for (size_t i = 0; i < session->tasks.count; i++)
        if (session->tasks.items[i]->link && session->tasks.items[i]->id == id)
            return session->tasks.items[i];
    return session->server && session->server->id == id ? session->server : NULL;
}

static void handle_layer_message(struct session *session, struct layer *layer,
                                 const struct wire_message *message)
{
    struct worker *worker = worker_of(layer->task);
    if (message->kind == WIRE_ENDED) {
        layer_ended(session, worker, layer, message);
    } else if (message->kind == WIRE_STOPPED) {
        watch_for_crash(layer->task);
        task_signal(layer->task, SIGCONT);
    } else if (message->kind == WIRE_NO_FORK) {
        worker_drop_top(worker);
        postpone_first(session, message->value);
    }
}

static void handle_task_message(struct session *session, struct task *task,
                                const struct wire_message *message)
{
    if (message->kind == WIRE_ENDED) {
        task_ended(session, task, message);
    } else if (message->kind == WIRE_STOPPED) {
        watch_for_crash(task);
        /* A test may stop itself and time out, but it must not hold up the others. */
        if (task == session->server && session->server_state == SERVER_READY)
            task_signal(task, SIGCONT);
    } else if (message->kind == WIRE_NO_FORK && task != session->server) {
        task->has_process = false;
        session_postpone(session, task, message->value);
    } else if (message->kind == WIRE_NO_FORK) {
        session_drop_server(session);
        postpone_first(session, message->value);
    }
}

static void drain(struct session *session, struct link *link);

/* Reads what the job's own process said before its parent reported on it. */
static void catch_up(struct session *session, uint32_t id)
{
    struct task *task = find_task(session, id);
    struct layer *layer = task ? NULL : find_layer(session, NULL, id);
    if (task)
        drain(session, task == session->server ? session->server_link : task->offered_link);
    else if (layer)
        drain(session, layer->link);
}

static void handle_message(struct session *session, const struct link *link,
                           const struct wire_message *message)
{
    if (message->kind == WIRE_HELLO) {
        handle_hello(session, link, message);
    } else if (message->kind == WIRE_LEFTOVERS) {
        buffer_add_text(&session->leftovers, session->leftovers.length > 0 ? ", " : "");
        text_repair(&session->leftovers, message->text, strlen(message->text));
    } else {
        catch_up(session, message->job);
        struct task *task = find_task(session, message->job);
        struct layer *layer = task ? NULL : find_layer(session, NULL, message->job);
        if (task)
            handle_task_message(session, task, message);
        else if (layer)
            handle_layer_message(session, layer, message);
    }
}

static void handle_hang_up(struct session *session, struct link *link)
{
    struct task *task = task_offered(session, link);
    struct layer *layer = find_layer(session, link, 0);
    if (link == session->keeper_link && session->keeper_state == KEEPER_READY)
        keeper_died(session);
    else if (link == session->server_link && session->server_state == SERVER_READY)
        server_died(session);
    else if (layer && layer->state == LAYER_READY)
        session_lose_layer(session, worker_of(layer->task), layer);
    else if (layer || task)
        link_close(layer ? &layer->link : &task->offered_link);
    else
        link_close(link == session->keeper_link ? &session->keeper_link : &session->server_link);
}

/* `link` may be NULL, and a message may close it. */
static void drain(struct session *session, struct link *link)
{
    struct wire_message message;
    int received = -1;
    while (link && link->fd >= 0 && (received = wire_receive(link->fd, &message, NULL)) > 0)
        handle_message(session, link, &message);
    if (received == 0)
        handle_hang_up(session, link);
}

void messages_read(uv_poll_t *poll, int status, int events)
{
    (void)status;
    (void)events;
    drain(poll->data, (struct link *)poll);
}

void messages_reap_keeper(struct session *session)
{
    pid_t keeper = session->keeper;
    siginfo_t end = {0};
    if (!keeper || waitid(P_PID, (id_t)keeper, &end, WEXITED | WNOHANG | WNOWAIT) < 0 ||
        !end.si_pid)
        return;
    session->keeper = 0;
    drain(session, session->keeper_link);
    if (session->keeper_state == KEEPER_READY)
        keeper_died(session);
    link_close(&session->keeper_link);
    session->keeper_state = KEEPER_ABSENT;
    if (end.si_code != CLD_EXITED)
        orphans_end(keeper);
    waitpid(keeper, NULL, 0);
    scratch_close(&session->scratch);
}
