#include "order/state/survey.h"

#include "agent/wire.h"
#include "base/hash.h"
#include "order/state/experiment.h"
#include "order/state/leaked_state.h"

#include <stdlib.h>

enum {
    MOST_TESTS_IN_JOB = 64,
    JOBS_PER_SLOT = 16, /* In one batch, whose records are all held in memory. */
};

struct surveying {
    struct survey *survey;
    struct state_reader reader;
    bool *is_done; /* For each test. */
};

static void add_leavings(struct surveying *surveying, size_t test, const char *records,
                         size_t length)
{
    CLEANUP(state_list_release) struct state_list state = {0};
    leaked_state_read(&surveying->reader, records, length, &state);
    for (size_t i = 0; i < state.count; i++) {
        const struct state_change *change = &state.items[i];
        uint64_t place =
            hash_text(change->name, hash_text(change->location ? change->location : "", 0));
        ARRAY_PUSH(&surveying->survey->leavings,
                   (struct leaving){test, place, change->digest, change->weight});
    }
}

/* The state that follows a test's first record is that test's. */
static void read_job(struct surveying *surveying, const struct trial *trial)
{
    const struct buffer *records = &trial->treatment->state_records;
    size_t start = 0, position = 0;
    for (size_t offset = 0, end = 0; end < records->length; end = offset) {
        const struct wire_record *record =
            wire_next_record(records->data, records->length, &offset);
        if (!record)
            break;
        if (record->kind != RECORD_BEGIN || record->position == position ||
            record->position >= trial->order.count)
            continue;
        add_leavings(surveying, trial->order.items[position], records->data + start, end - start);
        start = end;
        position = record->position;
    }
    if (start < records->length)
        add_leavings(surveying, trial->order.items[position], records->data + start,
                     records->length - start);
    for (size_t i = 0; i < trial->order.count; i++)
        surveying->is_done[trial->order.items[i]] = i < trial->steps.count;
}

/* It takes long to remember a whole interpreter, so its tests share that where they can. */
static size_t tests_in_job(const struct process_lab *lab, size_t waiting)
{
    bool can_fork = lab->ordering.surveys_in_forks &&
                    lab->tests.items[0]->suite->program->launch.mode == LAUNCH_FORK;
    for (size_t i = 0; can_fork && i < lab->tests.count; i++)
        can_fork = lab->tests.items[i]->settings->isolate == ISOLATE_FORK;
    size_t jobs = (size_t)2 * lab->lab.width;
    return can_fork && !lab->search->options->reset
               ? SMALLER((waiting + jobs - 1) / jobs, MOST_TESTS_IN_JOB)
               : 1;
}

void survey_go_on(struct survey *survey, struct process_lab *lab, int64_t deadline_us)
{
    AUTO_FREE bool *is_done = xcalloc(lab->tests.count, sizeof *is_done);
    struct surveying surveying = {survey, {.skips_locations = true}, is_done};
    struct order *waiting = &survey->waiting;
    size_t size = tests_in_job(lab, waiting->count);
    lab->lab.cutoff_us = deadline_us;
    if (lab->apart)
        order_release(waiting);
    for (size_t before = SIZE_MAX; waiting->count > 0 && waiting->count < before;) {
        AUTO_EXPERIMENTS jobs = {0};
        for (size_t i = 0;
             i < waiting->count && jobs.count < (size_t)JOBS_PER_SLOT * lab->lab.width; i += size)
            experiments_add(&jobs, order_slice(waiting, i, SMALLER(i + size, waiting->count)),
                            NOTING_SURVEY);
        lab->lab.run(&lab->lab, &jobs);
        for (size_t i = 0; i < jobs.count; i++)
            read_job(&surveying, &jobs.items[i]);
        before = waiting->count;
        ARRAY_KEEP(waiting, !is_done[item]);
    }
    lab->lab.cutoff_us = 0;
    state_reader_release(&surveying.reader);
}

static bool is_noticed_by_another(const struct process_lab *lab, size_t test,
                                  const struct touch *touch)
{
    for (size_t other = 0; other < lab->tests.count; other++)
        if (other != test && footprint_notices(&lab->records[other].footprint, touch))
            return true;
    return false;
}

struct order survey_leavers(const struct survey *survey, const struct process_lab *lab)
{
    struct leaving_list all = {0};
    for (size_t i = 0; i < survey->leavings.count; i++)
        ARRAY_PUSH(&all, survey->leavings.items[i]);
    for (size_t test = 0; test < lab->tests.count; test++) {
        const struct footprint *footprint = &lab->records[test].footprint;
        for (const struct touch *touch = footprint->items;
             touch && touch < footprint->items + footprint->count; touch++)
            if (touch->uses & FILE_WRITTEN &&
                (!touch->file->is_private || touch->uses & FILE_LEFT) &&
                is_noticed_by_another(lab, test, touch))
                ARRAY_PUSH(
                    &all, (struct leaving){test, hash_text(touch->file->path, 0), test,
                                           touch->file->is_private ? STATE_UNNAMED : STATE_DIRECT});
    }
    struct order leavers = leavers_rank(&all, lab->tests.count);
    free(all.items);
    return leavers;
}

void survey_release(struct survey *survey)
{
    order_release(&survey->waiting);
    free(survey->leavings.items);
}
