#include "run/worker.h"

#include "base/clock.h"
#include "base/file.h"
#include "run/outcome.h"
#include "run/step_records.h"
#include "run/watch.h"

#include <errno.h>
#include <stdlib.h>

struct worker *worker_of(const struct task *task)
{
    return &task->context->workers[task->job->slot];
}

struct layer *worker_top(const struct worker *worker)
{
    return worker->count > 0 ? worker->items[worker->count - 1] : NULL;
}

static unsigned depth_of(const struct layer *layer)
{
    return layer ? step_depth(layer->inheritance.step) : 0;
}

/* A kept step holds things outside its memory, which a test that repeats it would collide with. */
static bool may_stay(const struct layer *layer, const struct job *job)
{
    const struct step *step = layer->inheritance.step;
    if (!step)
        return true;
    return layer->is_kept == job->sharing.is_kept &&
           step_at_depth(job->tests.items[0]->step, step->depth) == step &&
           (layer->is_kept ? step->depth <= job->sharing.used_depth : !step->breaks_tests);
}

void worker_end_top(struct worker *worker)
{
    struct layer *top = worker_top(worker);
    if (top->state == LAYER_ENDING)
        return;
    top->state = LAYER_ENDING;
    if (!top->is_kept) /* It runs no tear-down, so a test's short limit is not meant for it. */
        top->task->limit_us = top->task->context->options.list_timeout_us;
    top->task->deadline_us = clock_now_us() + top->task->limit_us;
    if (top->link &&
        !wire_send(top->link->fd, &(struct wire_message){.kind = WIRE_FINISH}, NULL, 0))
        link_close(&top->link);
}

/* A task trusts the layers that it made itself, or a file that keeps changing would hold it up. */
static bool is_stale(const struct layer *layer, const struct task *task)
{
    return !task->has_made_layer && step_inputs_have_changed(&layer->inputs);
}

bool worker_make_room(struct worker *worker, const struct task *task)
{
    if (worker->count > 0 && worker_top(worker)->state != LAYER_READY)
        return false;
    for (size_t i = 0; i < worker->count; i++) {
        const struct layer *layer = worker->items[i];
        if (!task || task->job->program != worker->program || !may_stay(layer, task->job) ||
            is_stale(layer, task)) {
            worker_end_top(worker);
            return false;
        }
    }
    return true;
}

static struct job *job_of_layer(const struct job *first)
{
    struct job *job = job_new(JOB_SERVE, first->program);
    job->slot = first->slot;
    return job;
}

static struct layer *push_layer(struct worker *worker, enum layer_state state, struct task *task)
{
    struct layer *layer = xcalloc(1, sizeof *layer);
    *layer = (struct layer){state, task};
    worker->program = task->job->program;
    ARRAY_PUSH(worker, layer);
    task->context->spare_layers--;
    return layer;
}

void worker_drop_top(struct worker *worker)
{
    struct layer *layer = worker->items[--worker->count];
    struct job *job = layer->task->job;
    layer->task->context->spare_layers++;
    link_close(&layer->link);
    task_free(layer->task);
    job_free(job);
    free(layer->inheritance.output);
    step_files_release(&layer->inheritance.files);
    step_inputs_release(&layer->inputs);
    free(layer);
    if (worker->count == 0)
        worker->program = NULL;
}

bool worker_start_server(struct worker *worker, const struct task *waiting, struct link *keeper)
{
    AUTO_CLOSE int far_end = -1;
    struct task *task = task_new(waiting->context, waiting->scratch, job_of_layer(waiting->job));
    struct layer *layer = push_layer(worker, LAYER_STARTING, task);
    task->is_extra_server = true;
    task->keeper = waiting->keeper;
    layer->link = link_open_beside(keeper, &far_end);
    if (layer->link && task_start(task, keeper, far_end))
        return true;
    int cause = errno;
    worker_drop_top(worker);
    errno = cause;
    return false;
}

static uint32_t offer_for(const struct worker *worker, const struct job *job)
{
    const struct sharing_plan *plan = &job->sharing;
    unsigned depth = depth_of(worker_top(worker));
    /* A recheck may have blamed the step since the job was planned. Its layer could not stay. */
    if (depth < plan->made_depth &&
        (plan->is_kept || !step_at_depth(job->tests.items[0]->step, depth + 1)->breaks_tests))
        return WIRE_SERVE_AFTER_STEP | (plan->is_kept ? WIRE_KEEP_STEP : 0);
    return worker->count == 0 && plan->forks_apart ? WIRE_SERVE_AT_ONCE : 0;
}

bool worker_start_test(struct worker *worker, struct task *task, struct link *server,
                       bool may_add_layer)
{
    AUTO_CLOSE int far_end = -1;
    const struct sharing_plan *plan = &task->job->sharing;
    const struct layer *layer = NULL;
    for (size_t i = 0; i < worker->count && depth_of(worker->items[i]) <= plan->used_depth; i++)
        layer = worker->items[i];
    task->inherited = layer ? &layer->inheritance : NULL;
    uint32_t offer = offer_for(worker, task->job);
    bool has_room = task->context->spare_layers > 0 || offer & WIRE_KEEP_STEP;
    if (offer && may_add_layer && has_room &&
        (task->offered_link = link_open_beside(server, &far_end)))
        task->offer = offer;
    return task_start(task, layer ? layer->link : server, far_end);
}

/* What the task's process passes on, now that it has done one more step. */
static struct inheritance inheritance_from(struct task *task, const struct wire_message *hello,
                                           const struct buffer *records)
{
    const struct inheritance *below = task->inherited ? task->inherited : &(struct inheritance){0};
    bool is_kept = task->offer & WIRE_KEEP_STEP;
    struct inheritance inheritance = {
        .step = step_at_depth(task->job->tests.items[0]->step, step_depth(below->step) + 1),
        .output = outcome_output(task),
        .is_doubtful = !is_kept && (below->is_doubtful || hello->flags & WIRE_DOUBTFUL)};
    if (!is_kept) /* A kept step may have files there, so the folder cannot be cleared for a test.
                   */
        inheritance.folder = task->folder ? task->folder : below->folder;
    task->shared_setup_us += step_records_note(task, records, true);
    step_records_add_files(task, records, &inheritance.files);
    return inheritance;
}

void worker_adopt(struct worker *worker, struct task *task, const struct wire_message *hello)
{
    struct inheritance inheritance = {0};
    struct evidence evidence = task_evidence(task, NULL);
    task->has_made_layer = true;
    watch_show_output(task, file_size(task->output_fd));
    if (task->offer & WIRE_SERVE_AFTER_STEP)
        inheritance = inheritance_from(task, hello, &evidence.records);
    struct layer *layer =
        push_layer(worker, LAYER_READY, task_hand_over(task, job_of_layer(task->job)));
    layer->inheritance = inheritance;
    step_inputs_read(&layer->inputs, &evidence.records);
    buffer_release(&evidence.records);
    layer->is_kept = layer->task->offer & WIRE_KEEP_STEP;
    if (layer->is_kept)
        program_add_caveat(task->job->program,
                           "with share_setup \"always\", its set-up is torn down once for each "
                           "worker, where a check for leaks cannot see what tests did to memory");
    layer->link = layer->task->offered_link;
    layer->task->offered_link = NULL;
    task_become_server(layer->task, layer->link);
    layer->task->deadline_us = INT64_MAX;
}
