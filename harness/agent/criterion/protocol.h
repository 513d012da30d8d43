/* What the Criterion runtime and its adapter agree on, beyond wire.h. */
#pragma once

#include "agent/wire.h"

#define CRITERION_FORK_POINT "criterion"

/* The adapter sets this to a pattern that matches nothing and the runtime removes it, so a suite
 * that the agent failed to enter runs no test. */
#define CRITERION_PATTERN_VARIABLE "CRITERION_TEST_PATTERN"

enum criterion_record_kind {
    /* In a listing: the tests need Criterion's own runner, for the reason in the text. */
    RECORD_NEEDS_OWN_RUNNER = RECORD_PRIVATE,
    /* In a run, for report hooks only. */
    RECORD_BODY_BEGUN,
    RECORD_BODY_ENDED,       /* Value: the assertions that passed without a record. */
    RECORD_ASSERTION_PASSED, /* Value: the line. Text: the file, a NUL and the message. */
    RECORD_ASSERTION_FAILED, /* The same. */
    RECORD_THEORY_FAILED,    /* Text: the arguments. */
    RECORD_LOGGED,           /* Value: the severity. */
};
