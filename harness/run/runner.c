#include "run/runner.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/limits.h"
#include "base/signals.h"
#include "run/advance.h"
#include "run/foreground.h"
#include "run/memory_use.h"
#include "run/messages.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    TICK_MS = 25,
    STALL_US = 1000 * 1000,
    SOURCE_TICK_US = 100 * 1000,
    KEEPER_EXIT_US = 5 * 1000 * 1000,
    SPARE_SERVERS = 4, /* So that the next suites load while others run and exit. */
    FDS_PER_SLOT = 2,
    FDS_PER_LAYER = 4,
    FDS_PER_SERVER = 4,
    OTHER_FDS = 32,
    FDS_TO_START = 20, /* With fewer, not even a plain program can be run. */
};

struct runner {
    struct run_context context;
    uv_timer_t tick;
    uv_signal_t child_ended;
    uv_async_t signalled;

    struct source *source;
    struct {
        ARRAY_OF(struct session *);
    } sessions;
    unsigned max_sessions, used_slots;
    bool *slot_taken;

    size_t jobs_out;
    int64_t last_tick_us, source_tick_us, memory_check_us;
    bool cancelling, skipped_tick;
    unsigned signal_count, tolerated_signals;
};

/* Visits each task that has a process, the fork servers too. */
static void each_started_task(struct runner *runner, void (*visit)(struct task *, int64_t),
                              int64_t value)
{
    for (size_t i = 0; i < runner->sessions.count; i++) {
        struct session *session = runner->sessions.items[i];
        for (size_t j = 0; j < session->tasks.count; j++)
            if (session->tasks.items[j]->link)
                visit(session->tasks.items[j], value);
        if (session->server && session->server_state != SERVER_READY)
            visit(session->server, value);
        for (struct worker *worker = NULL; (worker = session_next_worker(session, worker));)
            if (worker_top(worker)->state != LAYER_READY)
                visit(worker_top(worker)->task, value);
    }
}

static void send_signal(struct task *task, int64_t number)
{
    task_signal(task, (int)number);
}

static void cancel_at_once(struct task *task, int64_t now_us)
{
    task_force_end(task, (struct process_end){END_CANCELLED, 0}, now_us);
    task_signal(task, SIGKILL);
}

static void resume_after(struct task *task, int64_t pause_us)
{
    task->paused_us += pause_us;
    task->deadline_us += pause_us;
    task->kill_us += pause_us;
    task_signal(task, SIGCONT);
}

/* The tests are not in the terminal's process group, so Ctrl-Z is passed on by hand. */
static void pause_run(struct runner *runner)
{
    int64_t before_us = clock_now_us();
    each_started_task(runner, send_signal, SIGSTOP);
    raise(SIGSTOP);
    each_started_task(runner, resume_after, clock_now_us() - before_us);
}

static void reap_keepers(uv_signal_t *handle, int number)
{
    struct runner *runner = handle->data;
    (void)number;
    for (size_t i = 0; i < runner->sessions.count; i++)
        messages_reap_keeper(runner->sessions.items[i]);
}

static void obey_signals(uv_async_t *handle)
{
    struct runner *runner = handle->data;
    if (signals_take_pause())
        pause_run(runner);
    if (runner->signal_count == signals_stop_count())
        return;
    runner->signal_count = signals_stop_count();
    runner->context.signal = signals_first_stop();
    if (runner->signal_count > 1)
        each_started_task(runner, cancel_at_once, clock_now_us());
}

static void wake_loop(void *handle)
{
    uv_async_send(handle);
}

static void end_test_for_memory(void *context, pid_t group)
{
    struct runner *runner = context;
    struct process_end reason = {END_MEMORY_LIMIT, runner->context.options.memory_limit_bytes};
    for (size_t i = 0; group > 0 && i < runner->sessions.count; i++) {
        const struct task_list *tasks = &runner->sessions.items[i]->tasks;
        for (size_t j = 0; j < tasks->count; j++) {
            struct task *task = tasks->items[j];
            if (task->link && task->job->kind == JOB_TESTS && task_header(task).group == group)
                task_force_end(task, reason, 0);
        }
    }
}

static void tick(uv_timer_t *timer)
{
    struct runner *runner = timer->data;
    int64_t now_us = clock_now_us();
    /* After a slow reader held harness up, what came meanwhile is heard before any limit applies.
     */
    bool was_stalled = now_us - runner->last_tick_us > STALL_US && !runner->skipped_tick;
    runner->skipped_tick = was_stalled;
    runner->last_tick_us = now_us;
    for (size_t i = 0; !was_stalled && i < runner->sessions.count; i++)
        session_watch(runner->sessions.items[i], now_us);
    for (size_t i = 0; i < runner->sessions.count; i++)
        if (runner->sessions.items[i]->keeper)
            process_pass_on_niceness(runner->sessions.items[i]->keeper);
    if (runner->context.options.memory_limit_bytes > 0 && now_us >= runner->memory_check_us) {
        memory_use_find(runner->context.options.memory_limit_bytes, end_test_for_memory, runner);
        /* On a machine with many processes, looking gets a tenth of the time at most. */
        runner->memory_check_us = now_us + 10 * (clock_now_us() - now_us);
    }
    if (runner->source && runner->source->tick && now_us >= runner->source_tick_us) {
        runner->source_tick_us = now_us + SOURCE_TICK_US;
        runner->source->tick(runner->source);
    }
    /* Otherwise the loop would block in poll before the runner acts on this tick. */
    uv_stop(&runner->context.loop);
}

static unsigned servers_for(unsigned slots, size_t program_count)
{
    return (unsigned)SMALLER(slots + SPARE_SERVERS, LARGER(program_count, 1));
}

static unsigned trace_fds(const struct runner_options *options)
{
    return options->trace_reader ? 1 : 0;
}

static int64_t needed_fds(const struct runner_options *options)
{
    return OTHER_FDS + options->slots * (FDS_PER_SLOT + trace_fds(options)) +
           servers_for(options->slots, options->program_count) *
               (FDS_PER_SERVER + trace_fds(options));
}

/* Lowers the number of slots if need be. Layers get the descriptors that are left. */
static void fit_to_open_files(struct run_context *context)
{
    int64_t limit = sysconf(_SC_OPEN_MAX);
    while (context->options.slots > 1 && needed_fds(&context->options) > limit)
        context->options.slots--;
    context->spare_layers = (limit - needed_fds(&context->options) - context->options.slots) /
                            (FDS_PER_LAYER + trace_fds(&context->options));
}

static void watch_signals(struct runner *runner)
{
    uv_signal_init(&runner->context.loop, &runner->child_ended);
    uv_async_init(&runner->context.loop, &runner->signalled, obey_signals);
    runner->child_ended.data = runner->signalled.data = runner;
    uv_signal_start(&runner->child_ended, reap_keepers, SIGCHLD);
    signals_catch(wake_loop, &runner->signalled);
}

struct runner *runner_new(const struct runner_options *options, struct error *error)
{
    if (limit_on(RLIMIT_NOFILE) < FDS_TO_START) {
        error_set(error, "`ulimit -n %" PRId64 "` is too low; raise it to at least %d",
                  limit_on(RLIMIT_NOFILE), RUNNER_LEAST_OPEN_FILES);
        return NULL;
    }
    struct runner *runner = xcalloc(1, sizeof *runner);
    bool found =
        installation_find(&runner->context.installation, error) &&
        (access(file_temporary_folder(), W_OK | X_OK) == 0 ||
         error_set_errno(error, "cannot use the temporary folder %s (set TMPDIR to another)",
                         file_temporary_folder()));
    int status = found ? uv_loop_init(&runner->context.loop) : 0;
    if (!found || status < 0) {
        if (found)
            error_set(error, "cannot start the event loop: %s", uv_strerror(status));
        installation_release(&runner->context.installation);
        free(runner);
        return NULL;
    }
    runner->context.options = *options;
    fit_to_open_files(&runner->context);
    runner->context.workers =
        xcalloc(runner->context.options.slots, sizeof *runner->context.workers);
    runner->max_sessions = servers_for(runner->context.options.slots, options->program_count);
    runner->slot_taken = xcalloc(runner->context.options.slots, sizeof *runner->slot_taken);
    runner->last_tick_us = runner->context.start_us = clock_now_us();
    uv_timer_init(&runner->context.loop, &runner->tick);
    runner->tick.data = runner;
    uv_timer_start(&runner->tick, tick, TICK_MS, TICK_MS);
    watch_signals(runner);
    return runner;
}

unsigned runner_slots(const struct runner *runner)
{
    return runner->context.options.slots;
}

int runner_signal(const struct runner *runner)
{
    (void)runner;
    return signals_first_stop();
}

int64_t runner_start_us(const struct runner *runner)
{
    return runner->context.start_us;
}

static bool is_stopping(const struct runner *runner)
{
    return runner->cancelling || runner->signal_count > runner->tolerated_signals;
}

static void give_slots(struct runner *runner, struct task *task)
{
    struct job *job = task->job;
    job->start_us = clock_now_us() - runner->context.start_us;
    while (runner->slot_taken[job->slot])
        job->slot = (job->slot + 1) % runner->context.options.slots;
    runner->slot_taken[job->slot] = true;
    runner->used_slots += job->slots;

    if (runner->source->started)
        runner->source->started(runner->source, job);
}

/* Hands a task's job back to the source and frees the task. */
static void return_task(struct run_context *context, struct task *task)
{
    struct runner *runner = (struct runner *)context;
    struct job *job = task->job;

    task_free(task);
    if (job->slots > 0) {
        runner->slot_taken[job->slot] = false;
        runner->used_slots -= job->slots;
    }
    runner->jobs_out--;
    if (!runner->source->finished(runner->source, job))
        runner->cancelling = true;
}

static struct session *find_session(const struct runner *runner, const struct program *program)
{
    for (size_t i = 0; i < runner->sessions.count; i++)
        if (runner->sessions.items[i]->program == program)
            return runner->sessions.items[i];
    return NULL;
}

static struct session *session_of(struct runner *runner, struct program *program)
{
    struct session *session = find_session(runner, program);
    if (!session && !(session = find_session(runner, NULL))) {
        session = xcalloc(1, sizeof *session);
        *session = (struct session){&runner->context, return_task};
        ARRAY_PUSH(&runner->sessions, session);
    }
    session->program = program;
    return session;
}

static void accept_job(struct runner *runner, struct job *job)
{
    struct session *session = session_of(runner, job->program);
    struct task *task = task_new(&runner->context, &session->scratch, job);
    job->start_us = clock_now_us() - runner->context.start_us;
    runner->jobs_out++;
    if (job->kind == JOB_CLOSE) {
        session->closing = task;
        return;
    }
    give_slots(runner, task);
    ARRAY_PUSH(&session->tasks, task);
}

static void free_idle_sessions(struct runner *runner)
{
    size_t kept = 0;
    for (size_t i = 0; i < runner->sessions.count; i++) {
        struct session *session = runner->sessions.items[i];
        if (session_is_idle(session))
            session_free(session);
        else
            runner->sessions.items[kept++] = session;
    }
    runner->sessions.count = kept;
}

static struct job *next_job(struct runner *runner)
{
    unsigned open = 0;
    for (size_t i = 0; i < runner->sessions.count && open < runner->max_sessions; i++)
        open += runner->sessions.items[i]->program != NULL;
    struct capacity capacity = {.slots = runner->context.options.slots - runner->used_slots,
                                .total_slots = runner->context.options.slots,
                                .servers = runner->max_sessions - open,
                                .is_taken = runner->slot_taken,
                                .now_us = clock_now_us() - runner->context.start_us};
    return is_stopping(runner) ? NULL : runner->source->next(runner->source, &capacity);
}

/* Does all that can be done without waiting. A job that comes back at once may free another. */
static void make_progress(struct runner *runner)
{
    size_t jobs_out;
    do {
        free_idle_sessions(runner);
        for (struct job *job; (job = next_job(runner));)
            accept_job(runner, job);
        jobs_out = runner->jobs_out;
        for (size_t i = 0; i < runner->sessions.count; i++) {
            if (is_stopping(runner))
                session_cancel(runner->sessions.items[i]);
            advance_session(runner->sessions.items[i]);
        }
    } while (runner->jobs_out != jobs_out);
}

void runner_run(struct runner *runner, struct source *source)
{
    runner->source = source;
    runner->cancelling = false;
    for (make_progress(runner); runner->jobs_out > 0; make_progress(runner))
        uv_run(&runner->context.loop, UV_RUN_ONCE);
    runner->source = NULL;
}

void runner_cancel(struct runner *runner)
{
    runner->cancelling = true;
}

struct single_job {
    struct source source;
    struct job *job; /* NULL once it has been given out. */
};

static struct job *give_single_job(struct source *source, const struct capacity *free)
{
    (void)free;
    struct job *job = ((struct single_job *)source)->job;
    ((struct single_job *)source)->job = NULL;
    return job;
}

static bool keep_job(struct source *source, struct job *job)
{
    (void)source, (void)job;
    return true;
}

void runner_run_job(struct runner *runner, struct job *job)
{
    runner_run(runner, &(struct single_job){{give_single_job, keep_job}, job}.source);
}

bool runner_debug(struct runner *runner, struct job *job, struct error *error)
{
    return foreground_run(&runner->context, job, error);
}

void runner_run_despite_interrupt(struct runner *runner, struct source *source)
{
    runner->tolerated_signals = runner->context.signal == SIGINT;
    runner_run(runner, source);
    runner->tolerated_signals = 0;
}

void runner_free(struct runner *runner)
{
    int64_t deadline_us = clock_now_us() + KEEPER_EXIT_US;
    for (size_t i = 0; i < runner->sessions.count; i++) {
        if (!runner->sessions.items[i]->program)
            session_dismiss_spare(runner->sessions.items[i]);
        session_abandon(runner->sessions.items[i]);
        salvage_release(&runner->sessions.items[i]->salvage);
        buffer_release(&runner->sessions.items[i]->tear_down_errors);
    }
    for (free_idle_sessions(runner); runner->sessions.count > 0 && clock_now_us() < deadline_us;
         free_idle_sessions(runner))
        uv_run(&runner->context.loop, UV_RUN_ONCE);
    for (size_t i = 0; i < runner->sessions.count; i++)
        session_free(runner->sessions.items[i]);
    uv_close((uv_handle_t *)&runner->tick, NULL);
    signals_release();
    uv_close((uv_handle_t *)&runner->child_ended, NULL);
    uv_close((uv_handle_t *)&runner->signalled, NULL);
    uv_run(&runner->context.loop, UV_RUN_DEFAULT);
    uv_loop_close(&runner->context.loop);
    installation_release(&runner->context.installation);
    free(runner->sessions.items);
    for (unsigned slot = 0; slot < runner->context.options.slots; slot++)
        free(runner->context.workers[slot].items);
    free(runner->context.workers);
    free(runner->slot_taken);
    free(runner);
}
