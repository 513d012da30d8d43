/* The one ordered stream that every reporter sees. An event borrows all it points to. */
#pragma once

#include "model/program.h"
#include "model/summary.h"

enum event_kind {
    EVENT_RUN_STARTED,    /* run, count: the programs to start */
    EVENT_SUITE_LISTED,   /* suite, tests: those that this run is to run; others: the rest */
    EVENT_PROGRAM_LISTED, /* Comes after the program's EVENT_SUITE_LISTED or its error. */
    EVENT_TEST_STARTED,   /* test: once for each attempt, and for the first of a shared process */
    EVENT_TEST_FINISHED,  /* test, result: exactly once for each test of EVENT_SUITE_LISTED */
    EVENT_SUITE_FINISHED, /* suite: as it stands at the end; tally and duration_us of its tests */
    EVENT_SUITE_ERROR,    /* error */
    EVENT_NOTICE,         /* text, is_restated */
    EVENT_TICK,
    EVENT_RUN_FINISHED, /* run */
};

struct event {
    enum event_kind kind;
    const struct run_summary *run;
    const struct suite_summary *suite;
    const struct test_list *tests, *others;
    const struct test *test;
    const struct result *result;
    const struct suite_error *error;
    const struct tally *tally;
    const char *text; /* With EVENT_SUITE_FINISHED: NULL, or the id of its large build folder. */
    bool is_restated; /* The results say it in another way, so the notice is not kept in them. */
    size_t count;
    int64_t duration_us;
};

struct reporter {
    void (*report)(struct reporter *reporter, const struct event *event);
};
