/* What the trials so far have shown of one test. */
#pragma once

#include "order/files/footprint.h"

/* Valid when zeroed. */
struct test_record {
    enum status last_failure; /* STATUS_PASSED if there was none. */
    int signal;
    char *message, *failure; /* `failure` is as in struct finding. */
    bool has_passed;
    bool has_run_apart; /* As in struct attempt. */
    int64_t longest_pass_us;
    unsigned timeouts;          /* How often it timed out before its first pass. */
    struct footprint footprint; /* Of its runs alone. */
};

/* Also lowers the time limit of a test that has hung. */
void test_record_add(struct test_record *record, struct test *test, const struct attempt *attempt);
void test_record_add_footprint(struct test_record *record, const struct test *test,
                               const struct footprint *alone);
void test_record_release(struct test_record *record);

/* NULL, or where the test failed or how its process ended. The caller frees it. */
char *describe_failure(const struct attempt *attempt);
