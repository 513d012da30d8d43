/* For frameworks whose main hands its tests over to a function that runs them, once or several
 * times. At each such handover, the framework's code here offers every test. A listing then lists
 * those that the framework would run. Any other job chooses its own, and has the framework run only
 * those.
 *
 * A test's first step of set-up is main, up to the first handover. A second step goes on to the
 * test's own handover, and through the fixture of its group if it has one. */
#pragma once

#include "agent/handover_protocol.h"
#include "agent/job.h"

#define HANDOVER_FORMAT(place) __attribute__((format(printf, place, (place) + 1)))

/* One test of this handover. */
struct offer {
    char *name;
    const void *test;  /* The framework's own. */
    const void *group; /* What holds the test. */
    long number;       /* For a test that runs once for each of several numbers. */
};

/* One of the job's tests, in one round. */
struct choice {
    const struct offer *offer;
    size_t position;
    bool has_begun, has_ended;
};

struct choices {
    struct choice *items;
    size_t count;
};

/* Call this before main. */
void handover_enter(const struct agent_job *job);

/* Returns false if the framework is to run as if the agent were absent. */
bool handover_begin(const char *fork_point);

/* Does not return if the rest of main belongs to another process. */
void handover_end(void);

/* Ends the process, and has the program run whole. `reason` is a phrase to follow "because". */
_Noreturn void handover_refuse(const char *reason);

/* The result is valid until the next offer. */
HANDOVER_FORMAT(2) struct offer *handover_offer(const void *test, const char *name_format, ...);
struct offer *handover_offers(size_t *count);

bool handover_is_listing(void);

/* `fixture` names the set-up of the test's group, or is NULL. `limit_us` may be 0. */
void handover_list(const struct offer *offer, const char *fixture, int64_t limit_us);

/* Adds a record about the test that was listed last, or about no test. */
HANDOVER_FORMAT(2) void handover_note(uint32_t kind, const char *format, ...);

/* Ends the steps that end here, and gives this handover's part of the job, in the job's order. The
 * result stays valid and in place, and handover_end_fixture changes it. */
struct choices *handover_choose(void);

/* Whether the job is for tests that share this process. */
bool handover_is_shared(void);

/* Whether a step is waiting for the end of the chosen test's group fixture. */
bool handover_awaits_fixture(void);

/* Ends that step. The one choice may then be another test of the group, or be gone. */
void handover_end_fixture(bool has_failed);

/* Whether another process has to tear the group's fixture down. */
bool handover_fixture_is_kept(void);

void handover_begin_test(struct choice *choice);
void handover_record(const struct choice *choice, uint32_t kind, int64_t value, const char *text,
                     size_t length);

/* `message` may be NULL. It begins the test if need be. */
void handover_end_test(struct choice *choice, enum wire_outcome outcome, const char *message);

/* Fails the test that ended last, or else this process, for a fault outside any test. */
void handover_fail_outside(const char *message);

/* A library's own definition of a function, or NULL. It may have been loaded by dlopen. */
void *handover_find(const char *library, const char *function);
