/* What a hunt has seen of each test so far. Every trial of the search goes through here. */
#pragma once

#include "order/algorithm/pairs.h"

/* The tests that ran before one test, in a trial in which it had a certain verdict. */
struct witness {
    const struct order *ran; /* NULL if there has been no such trial. */
    size_t position;
};

struct hunted {
    enum status alone;
    int64_t duration_us; /* The shortest so far, or 0. */
    unsigned failures, inquiries;
    struct witness failed, passed;
    bool is_settled;
    bool is_left_out; /* It is skipped or hangs, so no pairs are made with it. */
    bool was_swept;   /* It has run before all quick tests. */
    bool ran_twice, always_fails;
};

struct ledger {
    struct lab *lab;
    struct shard shard;
    int64_t deadline_us; /* For the step of the search that is under way. */
    uint64_t random;
    struct hunted *tests;

    /* The tests that pairs are made of, once that is known. Pairs count positions in `members`. */
    struct order members;
    size_t *member_number;
    struct pairs pairs;
    struct order early_pairs; /* Those that ran before then, as two tests each. */

    struct {
        ARRAY_OF(struct order *);
    } kept; /* What witnesses point to. */
    struct {
        ARRAY_OF(struct order);
    } learnt; /* The orders that some seeds gave, for a lab that cannot predict them. */
};

void ledger_open(struct ledger *ledger, struct lab *lab, struct shard shard);
void ledger_release(struct ledger *ledger);

/* Whether the step of the search has to end. */
bool ledger_is_late(const struct ledger *ledger);

/* Runs the trials until the deadline. If a crash cuts one short, its remaining tests are added as a
 * new trial. */
void ledger_run(struct ledger *ledger, struct trial_list *trials);
bool trial_is_cut_short(const struct trial *trial);

/* Keeps the orders in which the first `count` trials ran, if seeds cannot be predicted. */
void ledger_learn(struct ledger *ledger, const struct trial_list *trials, size_t count);
bool ledger_must_learn(const struct ledger *ledger);

/* Decides which tests pairs are made of. Only the first call counts. */
void ledger_fix_members(struct ledger *ledger);
bool ledger_has_pair(const struct ledger *ledger, size_t first, size_t second);

/* The trial in which its verdict was not what it is alone. NULL if none, or if it is settled. */
const struct witness *ledger_suspicion(const struct ledger *ledger, size_t test);
