#include "order/state/experiment.h"

#include "base/clock.h"
#include "base/text.h"
#include "order/algorithm/cause.h"

#include <stdlib.h>
#include <string.h>

enum {
    CURING_RUNS = 2,
    LIMIT_PER_CONTROL = 4,
};

/* To put back half of a lock can make a test hang, so it does not get its whole time limit. */
#define SHORTEST_LIMIT_US (10 * SECOND_US)

struct treatment *experiments_add(struct trial_list *experiments, struct order order,
                                  enum noting noting)
{
    struct treatment *treatment = xcalloc(1, sizeof *treatment);
    treatment->intervention.noting = noting;
    ARRAY_PUSH(experiments, (struct trial){order, .treatment = treatment});
    return treatment;
}

void experiments_release(struct trial_list *experiments)
{
    for (size_t i = 0; i < experiments->count; i++) {
        treatment_release(experiments->items[i].treatment);
        free(experiments->items[i].treatment);
    }
    trial_list_release(experiments);
}

struct order experiment_order(const struct conclusion *conclusion)
{
    struct order order = order_copy(&conclusion->culprits);
    ARRAY_PUSH(&order, conclusion->test);
    return order;
}

bool experiment_shows_effect(const struct conclusion *conclusion, const struct trial *trial)
{
    enum status status = trial_status(trial, conclusion->test);
    return conclusion->kind == FINDING_BRITTLE ? status == STATUS_PASSED
                                               : status_is_failure(status);
}

static bool have_same_text(const char *one, const char *other)
{
    return one == other || (one && other && strcmp(one, other) == 0);
}

/* Anything can be broken by putting it back, so a brittle test must fail just as it does alone. */
static bool is_cure(const struct process_lab *lab, const struct conclusion *conclusion,
                    const struct trial *trial)
{
    const struct test_record *alone = &lab->records[conclusion->test];
    enum status status = trial_status(trial, conclusion->test);
    if (conclusion->kind != FINDING_BRITTLE)
        return status == STATUS_PASSED;
    if (!status_is_failure(alone->last_failure))
        return status_is_failure(status);
    return status == alone->last_failure &&
           have_same_text(trial->treatment->failure, alone->failure);
}

static void put_back(struct treatment *treatment, const struct state_change *change)
{
    struct intervention *intervention = &treatment->intervention;
    bool is_file = strcmp(change->kind, STATE_FILE) == 0;
    string_list_add_all(is_file ? &intervention->hidden : &intervention->put_back,
                        &change->put_back);
}

/* See cause.h. */
struct cause_lab {
    struct lab lab;
    struct process_lab *processes;
    const struct conclusion *conclusion;
    const struct trial *control; /* NULL if the test runs alone. */
    const struct state_list *candidates;
};

static enum status judge(const struct cause_lab *lab, const struct trial *trial)
{
    size_t test = lab->conclusion->test;
    if (is_cure(lab->processes, lab->conclusion, trial))
        return STATUS_PASSED;
    bool is_as_before =
        lab->control
            ? trial_status(trial, test) == trial_status(lab->control, test) &&
                  have_same_text(trial->treatment->failure, lab->control->treatment->failure)
            : experiment_shows_effect(lab->conclusion, trial);
    return is_as_before ? STATUS_FAILED : STATUS_CRASHED;
}

static void add_experiment(const struct cause_lab *lab, const struct order *chosen,
                           struct trial_list *experiments)
{
    struct treatment *treatment =
        experiments_add(experiments, experiment_order(lab->conclusion),
                        lab->control ? lab->control->treatment->intervention.noting : NOTING_NONE);
    if (lab->control && lab->control->duration_us > 0)
        treatment->limit_us =
            LARGER(SHORTEST_LIMIT_US, LIMIT_PER_CONTROL * lab->control->duration_us);
    for (size_t i = 0; i < chosen->count; i++)
        if (chosen->items[i] < lab->candidates->count)
            put_back(treatment, &lab->candidates->items[chosen->items[i]]);
}

static void run_experiments(struct lab *base, struct trial_list *trials)
{
    struct cause_lab *lab = (struct cause_lab *)base;
    struct lab *processes = &lab->processes->lab;
    AUTO_EXPERIMENTS experiments = {0};
    for (size_t i = 0; i < trials->count; i++)
        if (trials->items[i].steps.count == 0)
            add_experiment(lab, &trials->items[i].order, &experiments);
    processes->run(processes, &experiments);
    base->stopped = processes->stopped;
    for (size_t i = 0, next = 0; i < trials->count && !base->stopped; i++) {
        struct trial *trial = &trials->items[i];
        if (trial->steps.count > 0)
            continue;
        for (size_t j = 0; j < trial->order.count; j++)
            ARRAY_PUSH(&trial->steps, (struct trial_step){trial->order.items[j], STATUS_PASSED});
        trial->steps.items[trial->order.count - 1].status = judge(lab, &experiments.items[next++]);
    }
}

struct order experiment_find_cause(struct process_lab *lab, const struct conclusion *conclusion,
                                   const struct trial *control, const struct state_list *candidates)
{
    struct cause_lab causes = {
        {candidates->count + 1, lab->lab.width, .follows_any_order = true, .run = run_experiments},
        lab,
        conclusion,
        control,
        candidates};
    return cause_find(&causes.lab);
}

struct order experiment_find_files(struct process_lab *lab, size_t test, bool fails,
                                   const struct state_list *files)
{
    return experiment_find_cause(
        lab, &(struct conclusion){fails ? FINDING_VICTIM : FINDING_BRITTLE, test}, NULL, files);
}

void experiment_try_cause(struct process_lab *lab, const struct conclusion *conclusions,
                          size_t count, const struct state_list *cause, bool *is_cured)
{
    for (size_t i = 0; i < count; i++)
        is_cured[i] = true;
    for (int run = 0; run < CURING_RUNS; run++) {
        AUTO_EXPERIMENTS experiments = {0};
        for (size_t i = 0; i < count; i++) {
            struct order order =
                is_cured[i] ? experiment_order(&conclusions[i]) : (struct order){0};
            struct treatment *treatment =
                experiments_add(&experiments, order, lab->apart ? NOTING_NONE : NOTING_EXPERIMENT);
            for (size_t j = 0; j < cause->count; j++)
                put_back(treatment, &cause->items[j]);
        }
        lab->lab.run(&lab->lab, &experiments);
        for (size_t i = 0; i < count; i++)
            is_cured[i] = is_cure(lab, &conclusions[i], &experiments.items[i]);
    }
}
