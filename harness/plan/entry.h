/* One selected test on its way to a result, through its repeats and retries. */
#pragma once

#include "model/program.h"
#include "model/result.h"

struct entry {
    struct test *test;
    struct result result;
    unsigned to_start, running; /* Attempts. */
    unsigned retries_used;
    bool failed_for_good;
    bool queued, reported;
    int64_t priority; /* Higher ones start first. */
};

void entry_init(struct entry *entry, struct test *test, unsigned repeat);
void entry_start_attempt(struct entry *entry);

/* Takes over `attempt`. One that did not run, or that earns a retry, is to be started again. */
void entry_end_attempt(struct entry *entry, struct attempt *attempt);

/* Gives it a verdict without running it. */
void entry_decide(struct entry *entry, enum status status, const char *message);
bool entry_is_done(const struct entry *entry);

/* Sets the result's status from the attempts so far. */
void entry_conclude(struct entry *entry);
