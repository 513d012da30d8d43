/* What hunt and bisect have to say about one test. */
#pragma once

#include "order/state/change.h"

enum finding_kind {
    FINDING_NONE,
    FINDING_VICTIM,  /* Passes alone, fails after its culprits. */
    FINDING_BRITTLE, /* Fails alone, passes after its culprits. */
    FINDING_SELF,    /* Fails on its second run. */
    FINDING_FLAKY,   /* Varies with no change of order. */
    FINDING_ALWAYS_FAILS,
    FINDING_UNFINISHED,
};

/* What the reruns showed. */
struct finding_evidence {
    size_t trials;
    /* Of the last runs with the culprits, how many had the effect. Without culprits, how many of
     * the last runs alone failed. */
    unsigned shown, runs;
    bool outlives_process;  /* Its verdict alone changed once and then stayed. */
    bool only_side_by_side; /* It failed only while other trials ran. */
    bool fails_only_last;   /* It passes if another test follows it. */
};

/* How the culprits' effect reaches the test. */
enum finding_route {
    THROUGH_PROCESS,
    THROUGH_OUTSIDE, /* Also when each has a process of its own. */
    THROUGH_IMPORT,  /* The culprits are files, whose import is enough. */
    FINDING_ROUTE_COUNT
};

/* Owns its strings. Tests are given by their ids. */
struct finding {
    enum finding_kind kind;
    char *test;
    struct string_list culprits;
    enum finding_route route;
    unsigned group;          /* From 1. Findings of one kind with the same culprits share it. */
    struct state_list state; /* The confirmed changes come first. */
    struct string_list state_left_out;
    char *reproduce;
    /* NULL, or where the test failed or how its process ended. Never the test's own message, which
     * may quote the environment. */
    char *failure;
    char *note; /* May be NULL. */
};

struct finding_list {
    ARRAY_OF(struct finding);
};

const char *finding_kind_name(enum finding_kind kind);
bool finding_kind_has_culprits(enum finding_kind kind);
const char *finding_route_name(enum finding_route route);

/* How many of its changes are confirmed. */
size_t finding_causes(const struct finding *finding);
bool findings_belong_together(const struct finding *one, const struct finding *other);
void finding_release(struct finding *finding);
