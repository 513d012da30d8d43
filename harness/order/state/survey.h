/* Learns what each test leaves changed when it runs alone. */
#pragma once

#include "order/algorithm/leavers.h"
#include "order/process_lab.h"

/* Valid when zeroed. */
struct survey {
    struct order waiting; /* The tests to be surveyed. */
    struct leaving_list leavings;
};

/* Surveys as many of the waiting tests as it can until the deadline. */
void survey_go_on(struct survey *survey, struct process_lab *lab, int64_t deadline_us);

/* The tests that leave something, also a file that another uses. See leavers.h. */
struct order survey_leavers(const struct survey *survey, const struct process_lab *lab);
void survey_release(struct survey *survey);
