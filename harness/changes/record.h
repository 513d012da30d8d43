/* What --changed knows of one program: its last listing, and what each test used when it last
 * ran. */
#pragma once

#include "changes/compare.h"

enum part_of_run {
    PART_OWN, /* With the set-up that the test shared. */
    PART_START,
    PART_ENDING,
    PART_COUNT
};

struct recorded_test {
    char *id;
    uint64_t settings;   /* A digest. See context.h. */
    uint64_t listed_for; /* The request of the last listing that had it. */
    uint64_t absences;   /* From listings for other requests since then. */
    char *reason;     /* NULL, or why it has to run whatever it used: a phrase after "because". */
    bool is_in_doubt; /* The reason is that not all that it uses can be seen. */
    char *start_difference; /* NULL, or how the program's latest start was unlike this test's. */
    struct use_set *sets[PART_COUNT];
    bool is_fresh, has_failed; /* In this run. */
};

/* What selecting a test depends on. */
struct listed_test {
    char *suite; /* The name of its file, or "" for the program itself. */
    char *key, *name;
    char *skip;
    struct string_list labels;
    uint64_t traits;
    bool has_unsteady_id;
};

/* Valid when zeroed. */
struct record {
    uint64_t request;             /* A digest. See context.h. */
    struct use_set *listing_uses; /* May be NULL. */
    bool has_listing; /* It is what the same request gives, while none of those uses changes. */
    struct {
        ARRAY_OF(struct listed_test);
    } listing;
    struct {
        ARRAY_OF(struct recorded_test *);
    } tests;
    struct map tests_by_id;
    struct use_list stored_uses; /* All that its file has. */
    uint64_t stamps;             /* The sum of their stamps. */
};

/* Makes it on first use, with no sets. */
struct recorded_test *record_test(struct record *record, const char *id);

/* `reason` may be NULL. */
void recorded_test_set_reason(struct recorded_test *test, const char *reason, bool is_doubt);

/* Takes over the program's listing, and forgets the tests that are gone. */
void record_take_listing(struct record *record, const struct world *world,
                         const struct program *program, uint64_t request);
void record_give_listing(const struct record *record, const struct world *world,
                         struct program *program);
void record_release(struct record *record);
