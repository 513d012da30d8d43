/* What a build system or harness.json says about a program. Only discover/ writes this. */
#pragma once

#include "model/settings.h"

struct adapter;

struct program_list {
    ARRAY_OF(struct program *);
};

/* Whose rules judge a program that is run whole. */
enum convention {
    CONVENTION_AUTOMAKE,
    CONVENTION_CTEST,
    CONVENTION_MESON
};

/* What a build system adds to its convention for one program. Valid when zeroed. */
struct verdict_rules {
    int64_t pass_status, skip_status;
    bool has_skip_status, has_no_hard_errors;
    struct string_list pass_patterns, fail_patterns, skip_patterns; /* See base/cmake_regex.h. */
    struct string_list required_files;                              /* Absolute. */
    char *obstacle; /* Why the program cannot be run at all, or NULL. */
    struct {
        bool is_optional; /* Without just one plan or a failure in TAP, it is a plain program. */
        bool is_protocol; /* The build system itself reads the program's TAP. */
        /* These depend on the version of Meson. */
        bool needs_order;          /* The points must be numbered 1, 2, 3 and so on. */
        bool failure_excuses_exit; /* After a failed point, a bad exit is no hard error. */
    } tap;
};

bool verdict_rules_have_patterns(const struct verdict_rules *rules);

/* Whether there is a rule other than the skip patterns. */
bool verdict_rules_go_beyond_skipping(const struct verdict_rules *rules);

void verdict_rules_release(struct verdict_rules *rules);

/* One of a program's tests that a build system runs by itself. */
struct declared_test {
    char *key;
    struct settings settings;
    char *name, *former_suite; /* As in struct declaration. */
    struct string_list whole_arguments;
};

/* What changes if a program has to run whole after all. Valid when zeroed. */
struct whole_run {
    const struct adapter *protocol; /* May be NULL. */
    struct verdict_rules rules;
    struct string_list launcher; /* If it has another one then. */
};

/* Valid when zeroed. */
struct declaration {
    char *origin; /* The build folder, which is what to name on a command line. */
    char *name;   /* The build system's name for it, and its test's name if it is run whole. */
    char *renamed_path, *new_name; /* In ids, `new_name` replaces `renamed_path`. */
    struct settings settings;
    enum convention convention;
    struct verdict_rules rules;
    struct string_list launcher; /* The words that come before the command of each new process. */
    bool may_run_whole;          /* The build system's own command runs if it cannot be listed. */
    struct whole_run whole;
    bool was_whole;     /* An earlier release did not split it. */
    char *former_suite; /* The id that it had then, if that was another. */
    char *folder_id;    /* Of its build folder, if that has many programs. */

    /* If there are any, these tests are the only ones to run. */
    struct {
        ARRAY_OF(struct declared_test);
    } tests;

    struct program_list after;     /* It starts once these are done, if they run at all. */
    struct program_list set_ups;   /* These run whenever it does, and it fails unless they pass. */
    struct program_list clean_ups; /* These run whenever it does. */
    bool is_set_up;                /* What it leaves running lives until its clean-ups are done. */
    bool is_linked; /* It depends on another program through these lists, or another on it. */
};

void declaration_release(struct declaration *declared);
