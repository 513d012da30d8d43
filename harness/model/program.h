/* What there is to run. A program is started once and holds suites, and a suite holds tests. A
 * compiled program is one suite; a pytest program has one for each file. */
#pragma once

#include "base/map.h"
#include "model/settings.h"

enum {
    MAX_TESTS = 2000000
};

struct adapter;
struct program;

struct suite {
    char *id;
    char *path; /* Absolute: what to name on a command line to get this suite. */
    struct program *program;
};

struct test {
    char *id;           /* SUITE::NAME, repaired and unique. */
    const char *name;   /* The end of `id`. */
    char *key;          /* What the framework calls it, byte for byte. */
    size_t index;       /* Its place in the program's listing. */
    char *location;     /* "file:line", or NULL. */
    int64_t timeout_us; /* Its own limit, or 0. */
    struct suite *suite;
    const struct settings *settings; /* Its program's, unless it has its own. */
};

struct test_list {
    ARRAY_OF(struct test *);
};

/* Something that keeps a suite from giving a whole answer. */
struct suite_error {
    char *suite, *message;
};

struct suite_error_list {
    ARRAY_OF(struct suite_error);
};

struct program_list {
    ARRAY_OF(struct program *);
};

/* What a build system says about one test of a program. */
struct declared_test {
    char *key;
    struct settings settings;
};

/* Whose rules judge a program that is run whole. */
enum convention {
    CONVENTION_AUTOMAKE,
    CONVENTION_CTEST,
    CONVENTION_MESON
};

/* What a build system or the configuration says about a program. */
struct declaration {
    char *origin; /* The build folder, which is what to name on a command line. */
    char *name;   /* Of the one test of a program that is run whole. */
    enum convention convention;
    const struct adapter *whole_adapter; /* NULL, or runs it whole if it cannot be listed. */
    char *renamed_path, *new_name;       /* In ids, the one is replaced by the other. */
    struct settings settings;
    /* If there are any, these tests are the only ones to run. */
    struct {
        ARRAY_OF(struct declared_test);
    } tests;
    struct program_list after;     /* It starts once these are done, if they run at all. */
    struct program_list set_ups;   /* These run whenever it does, and it fails unless they pass. */
    struct program_list clean_ups; /* These run whenever it does. */
    bool is_set_up;                /* What it leaves running lives until its clean-ups are done. */
    size_t place;                  /* Among the programs of the current schedule. */
    bool is_linked; /* It has one of these ties to another program, in either direction. */
};

struct program {
    char *id;
    char *path;       /* Absolute: the file to execute, which may be a wrapper script. */
    char *executable; /* The ELF file that runs in the end, if known. */
    const char *root; /* Where ids start. Not owned. */
    const struct adapter *adapter;
    const char *framework;
    unsigned variant;          /* The adapter's own, such as a major version. */
    struct string_list inputs; /* For an interpreter: the absolute paths it is to collect. */
    const char *python;        /* The interpreter that the user asked for, or NULL. Not owned. */
    void *details;             /* The adapter's own, in one block of memory. */
    struct declaration declared;
    struct settings settings; /* With the defaults, the rules and the command line applied. */

    bool takes_agent;      /* Whether the agent can be loaded into it. */
    bool needs_full_exit;  /* It is instrumented. */
    bool unguarded_report; /* Its report's path cannot be tied to one process. */
    char *fallback;        /* Why it is not forked, or NULL. */

    /* Filled by the listing. */
    struct {
        ARRAY_OF(struct suite *);
    } suites;
    struct test_list tests;
    struct suite_error_list errors; /* Parts that could not be listed. */
    struct map suites_by_path, tests_by_id;

    void *session; /* The runner's. */
};

/* The id is `path` from `root`. */
struct program *program_new(const char *root, const char *path);

/* Gives it the id that a program at `path` would have. */
void program_set_id(struct program *program, const char *path);

/* In its id and those of its suites, `name` stands for the file or folder at `path`. */
void program_rename(struct program *program, const char *path, const char *name);

/* Lists the one test of a program that is run whole. Always returns true. */
bool program_list_whole(struct program *program);

/* For a listing that failed or found nothing. If a build system runs this program as one test, it
 * becomes that test, and this returns true. */
bool program_fall_back_to_whole(struct program *program);
void program_free(struct program *program);
void program_list_release(struct program_list *programs);

/* The suite of the file at `path`, made on first use. NULL names the program's own. */
struct suite *program_suite(struct program *program, const char *path);

/* Adds a test in declared order. `name` may be NULL if it is the key. */
struct test *suite_add_test(struct suite *suite, const char *key, const char *name);

/* Drops the suites, tests and errors of a listing that turned out bad. */
void program_forget_listing(struct program *program);

void suite_error_list_add(struct suite_error_list *errors, const char *suite, const char *message);
void suite_error_list_release(struct suite_error_list *errors);
