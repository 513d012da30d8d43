/* What there is to run. A program is started once and holds suites, and a suite holds tests. A
 * compiled program is one suite; a pytest program has one for each file. */
#pragma once

#include "base/map.h"
#include "model/declaration.h"
#include "model/launch.h"
#include "model/step.h"

enum {
    MAX_TESTS = 2000000
};

#define TOO_MANY_TESTS "there are more tests than the limit of 2,000,000 in a run"

struct program;

struct suite {
    char *id;
    char *path; /* Absolute: what to name on a command line to get this suite. */
    struct program *program;
};

/* See plan/entry.h. Either may be NULL. */
struct entry {
    const char *name, *former_suite;
};

struct test {
    char *id;           /* SUITE::NAME, repaired and unique. */
    const char *name;   /* The end of `id`. */
    char *key;          /* What the framework calls it, byte for byte. */
    size_t index;       /* Its place in the program's listing. */
    char *location;     /* "file:line", or NULL. */
    int64_t timeout_us; /* Its own limit, or 0. */
    /* For a framework that selects by number: this is the Nth, from 1, of so many tests. */
    unsigned ordinal, ordinal_count;
    unsigned allowed_failures; /* For a framework that counts failed assertions. */
    struct step *step;         /* The last step of its set-up, or NULL. */
    char *worker_group;        /* NULL, or the name of the tests that must all run on one worker. */
    bool has_unsteady_id;      /* See family.h. */
    uint64_t traits; /* Under --changed, a digest of what hooks may have given it, such as marks. */
    char *why_run;   /* Under --changed, a phrase to follow "because". */
    struct suite *suite;
    struct entry entry;
    struct settings *own_settings;   /* What its framework says, such as labels. May be NULL. */
    const struct settings *settings; /* The program's settings, unless others apply to the test. */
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

enum instrument {
    INSTRUMENT_SHARED_ASAN = 1 << 0,
    INSTRUMENT_UBSAN = 1 << 1,
    INSTRUMENT_LLVM_COVERAGE = 1 << 2,
};

/* What discovery and the adapter learned by reading files. */
struct program_file {
    char *path;           /* Absolute: the file to execute, which may be a wrapper script. */
    char *executable;     /* The ELF file that runs in the end, if known. */
    unsigned instruments; /* Bits of enum instrument. */
    unsigned variant;     /* The adapter's own, such as a major version. */
    struct string_list interpreter; /* The words that come before the path of a script. */

    /* For a framework that collects source files by itself. */
    struct string_list inputs;          /* The absolute paths that it is to collect. */
    const struct string_list *excludes; /* Globs for those to leave out, or NULL. Not owned. */
    const char *python; /* The interpreter that the user asked for, or NULL. Not owned. */
};

/* What the adapter learned by asking the program for its tests. */
struct program_listing {
    struct {
        ARRAY_OF(struct suite *);
    } suites;
    struct test_list tests;
    struct {
        ARRAY_OF(struct step *);
    } steps;
    struct suite_error_list errors; /* Parts that could not be listed. */
    struct map suites_by_path, tests_by_id;
    char *python;      /* The interpreter that turned out to have the framework, or NULL. */
    unsigned plugins;  /* The adapter's bits for plugins that change how tests are run. */
    int64_t handovers; /* How many times its main gave tests to the framework, if that is known. */
};

struct program {
    char *id;
    const char *root; /* The folder that ids are relative to. Not owned. */
    const struct adapter *adapter;
    struct program_file found;
    struct declaration declared;
    struct settings settings; /* With the defaults, the rules and the command line applied. */
    struct launch launch;
    struct program_listing listed;
    struct string_list caveats; /* Ways in which its own runner would do something else. */
};

/* The program's id is `path` relative to `root`. */
struct program *program_new(const char *root, const char *path);

/* Gives it the id that a program at `path` would have. */
void program_set_id(struct program *program, const char *path);

/* Puts `name` in place of the file or folder `path`, in the ids of the program and its suites. */
void program_rename(struct program *program, const char *path, const char *name);

/* Lists the one test of a program that is run whole, or one for each of its declared tests. */
void program_list_whole(struct program *program);

/* The first of its declared tests that it has not listed, or NULL. */
const struct declared_test *program_find_unlisted(const struct program *program);

/* The summary gives each caveat once, after the program's id and a colon. */
void program_add_caveat(struct program *program, const char *text);
void program_free(struct program *program);
void program_list_release(struct program_list *programs);

/* The suite of the file at `path`, made on first use. A NULL path means the program's own suite. */
struct suite *program_suite(struct program *program, const char *path);

/* Adds a test in declared order. `name` may be NULL if it is the key. */
struct test *suite_add_test(struct suite *suite, const char *key, const char *name);

/* Makes them on first use. */
struct settings *test_own_settings(struct test *test);

/* `before` may be NULL. */
struct step *program_add_step(struct program *program, struct step *before, const char *name);

/* Drops the suites, tests and errors of a listing that turned out bad. */
void program_forget_listing(struct program *program);

void suite_error_list_add(struct suite_error_list *errors, const char *suite, const char *message);
void suite_error_list_release(struct suite_error_list *errors);
