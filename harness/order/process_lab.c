#include "order/process_lab.h"

#include "base/clock.h"
#include "base/text.h"

#include <limits.h>
#include <stdlib.h>

bool tests_can_share(const struct test *test, const struct test *other)
{
    const struct program *program = test->suite->program;
    return test == other ||
           (program == other->suite->program && program->adapter->ordering.shares_process &&
            settings_start_alike(test->settings, other->settings));
}

struct job *process_lab_job(const struct process_lab *lab, const struct order *order)
{
    const struct test *first = lab->tests.items[order->items[0]];
    struct job *job = job_new(JOB_TESTS, first->suite->program);
    job->settings = first->settings;
    job->new_process =
        lab->tries_imports || !settings_start_alike(job->settings, &job->program->settings);
    job->shuffled = order->seed != 0;
    job->seed = order->seed;
    job->rounds = order->twice ? 2 : 1;
    for (size_t i = 0; i < order->count; i++) {
        struct test *test = lab->tests.items[order->items[i]];
        ARRAY_PUSH(&job->tests, test);
        job->new_process |= test->settings->isolate != ISOLATE_FORK;
        job->slots =
            test->settings->locks.count > 0 ? UINT_MAX : LARGER(job->slots, test->settings->slots);
    }
    return job;
}

void process_lab_show_suspects(struct lab *base, size_t test, const struct order *suspects)
{
    struct process_lab *lab = (struct process_lab *)base;
    const char *name = findings_console_name(&lab->search->console, lab->tests.items[test]->id);
    if (suspects && suspects->twice)
        search_set_activity(lab->search, "running %s twice", name);
    else if (suspects)
        search_set_activity(lab->search, "%zu suspect%s for %s", suspects->count,
                            text_plural(suspects->count), name);
    else
        search_set_activity(lab->search, "looking for an order that matters to %s", name);
    if (!suspects)
        lab->inquiry_start_us = clock_now_us();
}

void process_lab_release(struct process_lab *lab)
{
    for (size_t i = 0; i < lab->tests.count; i++)
        test_record_release(&lab->records[i]);
    free((uint64_t *)lab->lab.families);
    free(lab->records);
    free(lab->tests.items);
    free(lab->number_of_index);
}

enum status process_lab_run_alone(struct process_lab *lab, size_t test)
{
    AUTO_TRIALS trials = {0};
    trial_list_add(&trials, order_copy(&ORDER_OF(test)));
    lab->lab.run(&lab->lab, &trials);
    return trial_status(&trials.items[0], test);
}

void treatment_release(struct treatment *treatment)
{
    string_list_release(&treatment->intervention.put_back);
    string_list_release(&treatment->intervention.hidden);
    buffer_release(&treatment->state_records);
    footprint_release(&treatment->footprint);
    free(treatment->failure);
    *treatment = (struct treatment){0};
}
