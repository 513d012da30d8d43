/* From a conclusion to a finding: what the culprits left changed, and how to see the failure. */
#include "base/clock.h"
#include "cli/order/reproduce.h"
#include "plan/suspects.h"

#include <stdlib.h>
#include <string.h>

enum {
    HARMLESS_TESTS = 3
};

struct noting {
    struct process_lab *lab;
    const struct order *orders;
    struct state_list **states;
};

static struct job *make_noting_job(void *context, size_t number)
{
    struct noting *noting = context;
    struct job *job = process_lab_job(noting->lab, &noting->orders[number]);
    job->note_state = true;
    job->rounds = 1;
    job->owner = noting->states[number];
    study_reset(noting->lab->study);
    return job;
}

static void noting_job_finished(void *context, struct job *job)
{
    (void)context;
    *(struct state_list *)job->owner = job->state;
    job->state = (struct state_list){0};
}

/* It has only ever passed, and no finding involves it. */
static bool seems_harmless(const struct process_lab *lab, size_t number)
{
    const struct finding_list *findings = &lab->study->findings.list;
    for (size_t i = 0; i < findings->count; i++)
        for (size_t j = 0; j < findings->items[i].culprits.count; j++)
            if (findings->items[i].culprits.items[j] == lab->tests.items[number])
                return false;
    return lab->records[number].has_passed && !lab->records[number].has_failed;
}

/* One from each part of the suite, and if possible one that was noted for an earlier finding. */
static struct order choose_harmless(const struct process_lab *lab)
{
    struct order chosen = {0};
    for (size_t part = 0; part < HARMLESS_TESTS; part++) {
        size_t best = SIZE_MAX, end = lab->tests.count * (part + 1) / HARMLESS_TESTS;
        for (size_t i = lab->tests.count * part / HARMLESS_TESTS; i < end; i++)
            if ((best == SIZE_MAX || lab->records[i].is_noted) && seems_harmless(lab, i))
                best = i;
        if (best != SIZE_MAX)
            ARRAY_PUSH(&chosen, best);
    }
    return chosen;
}

static void name_state(struct process_lab *lab, const struct order *culprits,
                       struct state_list *out)
{
    AUTO_ORDER harmless = choose_harmless(lab);
    struct state_list left = {0}, usual[HARMLESS_TESTS], *states[HARMLESS_TESTS + 1] = {&left};
    struct order orders[HARMLESS_TESTS + 1] = {*culprits};
    size_t count = 1;
    for (size_t i = 0; i < harmless.count; i++) {
        struct test_record *record = &lab->records[harmless.items[i]];
        if (record->is_noted)
            continue;
        record->is_noted = true;
        orders[count] = (struct order){.items = &harmless.items[i], .count = 1};
        states[count++] = &record->state;
    }
    study_set_activity(lab->study, "looking for what was left changed");
    study_run(lab->study, &(struct job_feed){.program = lab->tests.items[0]->suite->program,
                                             .count = count,
                                             .width = lab->lab.width,
                                             .context = &(struct noting){lab, orders, states},
                                             .make = make_noting_job,
                                             .finished = noting_job_finished});
    for (size_t i = 0; i < harmless.count; i++)
        usual[i] = lab->records[harmless.items[i]].state;
    if (!study_is_stopped(lab->study))
        suspects_rank(&left, usual, harmless.count, out);
    state_list_release(&left);
}

static void add_tests(const struct process_lab *lab, const struct order *order,
                      struct test_list *out)
{
    for (size_t i = 0; i < order->count; i++)
        ARRAY_PUSH(out, lab->tests.items[order->items[i]]);
}

void process_lab_report(struct process_lab *lab, const struct conclusion *conclusion)
{
    struct findings *findings = &lab->study->findings;
    if (conclusion->kind == FINDING_UNFINISHED) {
        findings->unfinished = lab->tests.items[conclusion->test];
        add_tests(lab, &conclusion->culprits, &findings->suspects);
        findings_console_print_unfinished(&lab->study->console, findings);
        return;
    }
    ARRAY_PUSH(&findings->list,
               (struct finding){.kind = conclusion->kind,
                                .test = lab->tests.items[conclusion->test],
                                .across_processes = lab->apart,
                                .reproduce = reproduce_command(lab, conclusion),
                                .failure = xstrdup_optional(lab->records[conclusion->test].failure),
                                .evidence = conclusion->evidence,
                                .duration_us = clock_now_us() - lab->inquiry_start_us});
    struct finding *finding = &findings->list.items[findings->list.count - 1];
    if (finding_kind_has_culprits(conclusion->kind)) {
        AUTO_ORDER culprits = order_copy(&conclusion->culprits);
        if (conclusion->kind == FINDING_SELF)
            ARRAY_PUSH(&culprits, conclusion->test);
        add_tests(lab, &culprits, &finding->culprits);
        if (!lab->apart)
            name_state(lab, &culprits, &finding->state);
    }
    findings_console_print(&lab->study->console, finding);
}
