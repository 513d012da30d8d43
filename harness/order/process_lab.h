/* A lab whose trials are real processes. */
#pragma once

#include "adapter/adapter.h"
#include "order/algorithm/bisect.h"
#include "order/search.h"
#include "order/test_record.h"

/* Makes a trial an experiment, which leaves the tests' records alone. In a lab that is `apart`, it
 * applies to the last test. Valid when zeroed. */
struct treatment {
    struct intervention intervention;
    int64_t limit_us; /* As in struct job. */

    /* Filled by the lab. */
    struct buffer state_records;
    struct footprint footprint;
    char *failure; /* Of the last test that ran, as in struct finding. */
};

void treatment_release(struct treatment *treatment);

struct process_lab {
    struct lab lab;
    struct search *search;
    struct test_list tests; /* By their numbers. */
    struct test_record *records;
    /* Each test has a process of its own, so the tests may come from many programs, and only what
     * outlives a process passes between them. */
    bool apart;
    bool tries_imports; /* Each trial is a new process, and each test stands for its file. */
    const struct intervention *hiding; /* NULL, or the files that none of its trials find. */
    unsigned collisions;               /* How many batches of its trials have had any. */
    struct ordering ordering;
    size_t *number_of_index; /* For each test of the program, its number here or SIZE_MAX. */
    int64_t inquiry_start_us;
    void *owner;
};

/* Whether the two can run in one process. */
bool tests_can_share(const struct test *test, const struct test *other);

/* A job that runs the whole order in one process. */
struct job *process_lab_job(const struct process_lab *lab, const struct order *order);

enum status process_lab_run_alone(struct process_lab *lab, size_t test);

/* Shows how far the search for a test's culprits is. */
void process_lab_show_suspects(struct lab *base, size_t test, const struct order *suspects);

void process_lab_release(struct process_lab *lab);
