/* The hunt among tests that can meet: in one process, or with --reset also in separate ones. */
#pragma once

#include "order/algorithm/hunt.h"
#include "order/state/survey.h"

struct hunt_group {
    struct process_lab lab;
    struct hunt hunt;
    struct survey survey;
    bool *is_enlisted; /* For each test, whether the survey has it. */
    const char *step;  /* For the status line. */
};

/* Takes over the list. */
struct hunt_group *hunt_group_new(struct search *search, struct test_list tests, bool apart);

/* Takes the steps that come before blind pairs, or what is left of them. `deadline_us` may be
 * INT64_MAX. The search by evidence then gets `evidence_us`. Returns how long that took. */
int64_t hunt_group_search(struct hunt_group *group, int64_t deadline_us, int64_t evidence_us);
bool hunt_group_has_steps_left(const struct hunt_group *group);

/* Finds out about each test that has failed, or that uses a file which another has left. */
void hunt_group_settle(struct hunt_group *group);
void hunt_group_cover_pairs(struct hunt_group *group, int64_t deadline_us);

/* Adds the pairs, the tests that always fail and those left unsettled to the findings. */
void hunt_group_conclude(struct hunt_group *group);
void hunt_group_free(struct hunt_group *group);
