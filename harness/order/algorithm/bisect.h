/* Classifies one test, and finds and confirms the tests that its verdict depends on. */
#pragma once

#include "order/algorithm/trial.h"
#include "order/finding.h"

enum {
    CONFIRMING_RUNS = 8
};

struct bisect_request {
    size_t test;
    const struct order *start; /* Tried first. It holds the test. */
    enum status alone_before;  /* How it did alone earlier on, or STATUS_NOT_RUN. */
    bool start_failed_before;  /* If so, the test is flaky unless it fails again. */
    bool thorough;             /* Search harder for an order if the start shows nothing. */
};

struct conclusion {
    enum finding_kind kind;
    size_t test;
    /* What runs before the test. Empty for a test that fails when run twice. For a flaky test, the
     * order in which it was seen to fail. */
    struct order culprits;
    struct finding_evidence evidence;
};

/* The kind is FINDING_NONE if the test never failed, and FINDING_UNFINISHED, with the suspects so
 * far, if the lab stopped. Release the culprits in any case. */
struct conclusion bisect(struct lab *lab, const struct bisect_request *request);
