#include "order/lab_opening.h"

#include "base/clock.h"
#include "base/hash.h"
#include "order/trial_runs.h"

#include <string.h>

static int64_t read_clock(struct lab *lab)
{
    (void)lab;
    return clock_now_us();
}

static bool shares_files(struct lab *base, size_t test)
{
    const struct footprint *footprint = &((struct process_lab *)base)->records[test].footprint;
    for (size_t i = 0; i < footprint->count; i++) {
        const struct touch *touch = &footprint->items[i];
        if (touch->uses & (FILE_READ | FILE_LISTED) && !touch->file->is_private &&
            (file_is_written(touch->file) || touch->file->is_contested))
            return true;
    }
    return false;
}

/* A test's file, or in a program of its own the part of its name that others share. */
static uint64_t family_of(const struct test *test)
{
    if (test->suite->program->listed.suites.count > 1)
        return hash_text(test->suite->id, 0);
    size_t length = 1 + strcspn(test->name + (test->name[0] != '\0'), "./");
    return hash_bytes(test->name, length < strlen(test->name) ? length : 0,
                      hash_text(test->suite->id, 0));
}

static void predict(struct lab *base, uint32_t seed, size_t *tests)
{
    struct process_lab *lab = (struct process_lab *)base;
    const struct program *program = lab->tests.items[0]->suite->program;
    AUTO_FREE size_t *indices = xcalloc(program->listed.tests.count, sizeof *indices);
    lab->ordering.predict(program, seed, indices);
    for (size_t i = 0; i < program->listed.tests.count; i++)
        if (lab->number_of_index[indices[i]] != SIZE_MAX)
            *tests++ = lab->number_of_index[indices[i]];
}

static void use_framework_order(struct process_lab *lab)
{
    const struct program *program = lab->tests.items[0]->suite->program;
    lab->ordering = program->adapter->ordering;
    lab->lab.follows_any_order = lab->ordering.follows_job;
    lab->lab.can_shuffle = lab->ordering.shares_process && !lab->ordering.follows_job;
    lab->lab.can_repeat = lab->ordering.repeats;
    if (!lab->ordering.predict)
        return;
    lab->lab.predict = predict;
    lab->number_of_index = xcalloc(program->listed.tests.count, sizeof *lab->number_of_index);
    memset(lab->number_of_index, 0xff, program->listed.tests.count * sizeof *lab->number_of_index);
    for (size_t i = 0; i < lab->tests.count; i++)
        lab->number_of_index[lab->tests.items[i]->index] = i;
}

void process_lab_open(struct process_lab *lab, struct search *search, struct test_list tests,
                      bool apart)
{
    uint64_t *families = xcalloc(tests.count, sizeof *families);
    for (size_t i = 0; i < tests.count; i++)
        families[i] = family_of(tests.items[i]);
    *lab = (struct process_lab){
        .lab = {.count = tests.count,
                .width = search->options->reset ? 1 : runner_slots(search->runner),
                .follows_any_order = true,
                .can_repeat = true,
                .families = families,
                .run = trial_runs_do,
                .now_us = read_clock,
                .shares_files = shares_files,
                .narrowed = process_lab_show_suspects},
        .search = search,
        .tests = tests,
        .records = xcalloc(tests.count, sizeof *lab->records),
        .apart = apart,
        .inquiry_start_us = clock_now_us()};
    if (!apart)
        use_framework_order(lab);
}
