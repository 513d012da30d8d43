/* The status line of a run: a bar, counts, the time left and the longest-running tests. */
#pragma once

#include "model/event.h"
#include "report/terminal.h"

struct running_test {
    const struct test *test;
    int64_t start_us;
    int64_t named_after_us; /* How long it had run when it was last named, or 0. */
};

/* Valid when zeroed. */
struct progress {
    int64_t start_us;
    size_t programs, programs_listed, tests, finished, failed;
    struct {
        ARRAY_OF(struct running_test);
    } running; /* Oldest first. */
};

void progress_follow(struct progress *progress, const struct event *event);
void progress_draw(const struct progress *progress, struct terminal *terminal);

/* A test that has run for a minute, or twice as long as when this last gave it. Otherwise NULL. */
const struct running_test *progress_next_slow_test(struct progress *progress);
void progress_release(struct progress *progress);
