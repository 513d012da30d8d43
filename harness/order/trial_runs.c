#include "order/trial_runs.h"

#include "order/files/collisions.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* After this many, a single test whose files are not known yet gets the machine to itself. */
    COLLISIONS_TO_DISTRUST = 4
};

struct batch {
    struct process_lab *lab;
    struct trial *trials;
    struct passage *passages; /* One for each trial. */
    bool repeats_collided;
    size_t position; /* For a lab that is `apart`: the test to run, in the one trial. */
    bool is_last;
};

static void add_step(struct process_lab *lab, struct trial *trial, size_t test,
                     const struct attempt *attempt)
{
    ARRAY_PUSH(&trial->steps, (struct trial_step){test, attempt->status, attempt->duration_us,
                                                  attempt->ran_apart});
    if (!trial->treatment) {
        test_record_add(&lab->records[test], lab->tests.items[test], attempt);
        return;
    }
    free(trial->treatment->failure);
    trial->treatment->failure =
        status_is_failure(attempt->status) ? describe_failure(attempt) : NULL;
}

/* A process that dies between two tests was setting up the second, as far as can be told. */
static void blame_next_test(struct process_lab *lab, struct trial *trial, const struct job *job)
{
    AUTO_FREE char *headline = xstrndup(job->error, strcspn(job->error, "\n"));
    for (size_t i = 0; i < job->tests.count; i++) {
        if (job->attempts[i].status == STATUS_NOT_RUN) {
            add_step(lab, trial, trial->order.items[i],
                     &(struct attempt){.status = STATUS_CRASHED, .message = headline});
            return;
        }
    }
}

static bool must_run_apart(const struct process_lab *lab, const struct order *order)
{
    for (size_t i = 0; lab->collisions > 0 && i < order->count; i++) {
        const struct footprint *known = &lab->records[order->items[i]].footprint;
        if (known->is_known ? collisions_threaten(known)
                            : order->count > 1 || lab->collisions >= COLLISIONS_TO_DISTRUST)
            return true;
    }
    return false;
}

static struct job *make_job(struct process_lab *lab, const struct order *order,
                            const struct treatment *treatment, struct passage *passage)
{
    struct job *job = process_lab_job(lab, order);
    job->intervention = treatment ? &treatment->intervention : lab->hiding;
    job->limit_us = treatment ? treatment->limit_us : 0;
    job->owner = passage;
    passage->footprint.skips_private =
        !treatment && (order->count > 1 || lab->records[order->items[0]].footprint.is_known);
    return job;
}

static struct job *make_shared_job(void *context, size_t number)
{
    struct batch *batch = context;
    struct trial *trial = &batch->trials[number];
    struct passage *passage = &batch->passages[number];
    if (trial->steps.count > 0 || trial->order.count == 0 ||
        (batch->repeats_collided && !passage->has_collided))
        return NULL;
    struct job *job = make_job(batch->lab, &trial->order, trial->treatment, passage);
    if (passage->has_collided || must_run_apart(batch->lab, &trial->order))
        job->slots = UINT_MAX;
    return job;
}

static void count_trial(struct process_lab *lab)
{
    lab->lab.trials++;
    lab->search->findings.trials++;
}

static void add_steps(struct process_lab *lab, struct trial *trial, const struct job *job)
{
    size_t count = job->tests.count;
    AUTO_FREE size_t *by_sequence = xcalloc(count, sizeof *by_sequence); /* Positions from 1. */
    for (size_t i = 0; i < count; i++)
        if (job->sequence[i] < count && job->attempts[i].status != STATUS_NOT_RUN)
            by_sequence[job->sequence[i]] = i + 1;
    for (size_t i = 0; i < count; i++)
        if (by_sequence[i] > 0)
            add_step(lab, trial, trial->order.items[by_sequence[i] - 1],
                     &job->attempts[by_sequence[i] - 1]);
    if (job->error && !job->cancelled && (!trial->order.seed || lab->lab.predict))
        blame_next_test(lab, trial, job);
}

static void shared_job_finished(void *context, struct job *job)
{
    struct batch *batch = context;
    struct process_lab *lab = batch->lab;
    struct passage *passage = job->owner;
    struct trial *trial = &batch->trials[passage - batch->passages];
    trial->duration_us = job->duration_us;
    trial->was_ended = job->cancelled;
    if (job->attempts && !(job->cancelled && trial->order.twice))
        add_steps(lab, trial, job);
    passage->start_us = job->start_us;
    passage->end_us = search_elapsed_us(lab->search);
    for (size_t i = 0; i < trial->steps.count; i++)
        passage->has_failure |= status_is_failure(trial->steps.items[i].status);
    if (trial->treatment) {
        buffer_set_length(&trial->treatment->state_records, 0);
        buffer_add(&trial->treatment->state_records, job->state_records.data,
                   job->state_records.length);
        footprint_add_all(&trial->treatment->footprint, &passage->footprint);
    } else if (trial->order.count == 1 && !job->cancelled) {
        test_record_add_footprint(&lab->records[trial->order.items[0]], job->tests.items[0],
                                  &passage->footprint);
    }
    if (!job->cancelled)
        count_trial(lab);
}

static void run_shared(struct process_lab *lab, struct trial *trials, size_t count)
{
    AUTO_FREE struct passage *passages = xcalloc(count, sizeof *passages);
    struct batch batch = {lab, trials, passages};
    const struct job_feed feed = {lab->tests.items[0]->suite->program,
                                  count,
                                  lab->lab.width,
                                  lab->lab.cutoff_us,
                                  &batch,
                                  make_shared_job,
                                  shared_job_finished};
    search_run(lab->search, &feed);
    if (collisions_find(passages, count)) {
        lab->collisions++;
        batch.repeats_collided = true;
        for (size_t i = 0; i < count; i++)
            trials[i].steps.count *= !passages[i].has_collided;
        search_run(lab->search, &feed);
    }
    for (size_t i = 0; i < count; i++)
        footprint_release(&passages[i].footprint);
}

static struct job *make_lone_job(void *context, size_t number)
{
    struct batch *batch = context;
    (void)number;
    size_t *test = &batch->trials->order.items[batch->position];
    return make_job(batch->lab, &ORDER_OF(*test), batch->is_last ? batch->trials->treatment : NULL,
                    batch->passages);
}

static void lone_job_finished(void *context, struct job *job)
{
    struct batch *batch = context;
    struct trial *trial = batch->trials;
    size_t test = trial->order.items[batch->position];
    struct footprint *footprint = &batch->passages->footprint;
    if (job->cancelled)
        return;
    add_step(batch->lab, trial, test, &job->attempts[0]);
    if (!trial->treatment)
        test_record_add_footprint(&batch->lab->records[test], job->tests.items[0], footprint);
    for (size_t i = 0; batch->is_last && i < footprint->count; i++)
        footprint->items[i].uses &= ~(unsigned)FILE_WRITTEN_EARLY;
    ARRAY_KEEP(footprint, !item.file->is_private);
    if (trial->treatment)
        footprint_add_all(&trial->treatment->footprint, footprint);
}

static void run_apart(struct process_lab *lab, struct trial *trial)
{
    size_t count = trial->order.count, turns = count * (trial->order.twice ? 2 : 1);
    for (size_t turn = 0; turn < turns && !trial->was_ended; turn++) {
        struct passage passage = {0};
        struct batch batch = {lab, trial, &passage, .position = turn % count,
                              .is_last = turn + 1 == turns};
        trial->steps.count = batch.position;
        search_run(
            lab->search,
            &(struct job_feed){lab->tests.items[trial->order.items[batch.position]]->suite->program,
                               1, 1, lab->lab.cutoff_us, &batch, make_lone_job, lone_job_finished});
        trial->was_ended = trial->steps.count == batch.position;
        footprint_release(&passage.footprint);
    }
    if (!trial->was_ended)
        count_trial(lab);
}

void trial_runs_do(struct lab *base, struct trial_list *trials)
{
    struct process_lab *lab = (struct process_lab *)base;
    struct search *search = lab->search;
    bool goes_in_turn = search->options->reset || lab->apart;
    if (!goes_in_turn)
        run_shared(lab, trials->items, trials->count);
    for (size_t i = 0; goes_in_turn && i < trials->count && !search_is_stopped(search); i++) {
        if (trials->items[i].steps.count > 0 ||
            (base->cutoff_us && base->now_us(base) >= base->cutoff_us))
            continue;
        search_reset(search);
        if (lab->apart)
            run_apart(lab, &trials->items[i]);
        else
            run_shared(lab, &trials->items[i], 1);
    }
    base->stopped = search_is_stopped(search);
}
