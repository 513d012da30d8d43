/* All that harness knows about a test framework. Each folder here fills one struct adapter, named
 * FOLDER_adapter. A field left zero means that the framework cannot do that or does not need it. An
 * adapter never starts a process, waits or prints. */
#pragma once

#include "adapter/candidate.h"
#include "adapter/request.h"

/* How the agent gets into a framework's programs and stops them there. */
struct agent_use {
    const char *stops_at;       /* The agent's name for the place. NULL if nothing is forked. */
    bool is_loaded_by_program;  /* It loads request.agent_path and calls it. */
    bool server_output_matters; /* What its server prints is kept for the reports. */
    const struct adapter *substitute; /* Runs a program that the agent cannot be loaded into. */
};

/* Which orders a framework can run its tests in, within one process. */
struct ordering {
    bool shares_process;    /* Several tests can run in one process. The rest depends on this. */
    bool follows_job;       /* Any order. Otherwise only the declared one, or its own shuffle. */
    bool repeats;           /* It can run a job's tests for several rounds. */
    bool imports_all_files; /* Its server imports every file; a new process only its tests'. */
    bool surveys_in_forks;  /* A survey may have many tests, since each gets a fork. */

    /* Fills `indices` with the indices of all listed tests, in the order that the seed gives. The
     * prediction is wrong if a filter narrowed the listing. */
    void (*predict)(const struct program *program, uint32_t seed, size_t *indices);
};

/* A build system's command that runs one test of a program. */
struct single_test {
    char *key;                    /* The caller frees it. */
    struct string_list arguments; /* Without those that select the test or name a report. */
    const char *lost_property;    /* NULL, or what the build system set that is not honoured. */
    bool must_be_listed; /* If it is not, that is an error. Otherwise the commands run whole. */
};

/* How to recognise a framework in the tests that a build system declares. */
struct build_use {
    const char *protocol;        /* What a build system calls this way of judging a program. */
    bool prints_tap;             /* A program that is declared to print TAP may be split. */
    const char *variable_prefix; /* A declared test that sets such a variable is run whole. */

    /* Globs with FNM_EXTMATCH. A command whose arguments all match the first one may be split. A
     * flag that matches the second counts as joined to the next argument by "=". */
    const char *own_flags, *flags_with_values;

    /* Whether the command runs one test, so that it can join the others in one forked suite. `name`
     * is the build system's name for it. */
    bool (*read_single_test)(const char *name, const struct string_list *arguments,
                             const struct verdict_rules *rules, struct single_test *single);

    /* Adds the folders in which the command surely runs every test. `path` may be NULL. */
    void (*add_folders_run)(const char *path, const struct settings *settings,
                            struct string_list *folders);
};

struct order_log;

/* How `bisect --from` reads the framework's own console output. */
struct log_reader {
    const char *source; /* What prints such output, for messages. */
    bool (*recognise)(const struct order_log *log, const char *text);
    void (*read_line)(struct order_log *log, const char *line);

    /* Adds the names that logs and reports may give a test, besides its id, name and key. */
    void (*add_spellings)(const struct test *test, struct string_list *spellings);
};

/* An option of the framework that does not do under harness what it does by itself. */
struct ignored_option {
    const char *glob;   /* For one argument, with FNM_EXTMATCH. */
    const char *remark; /* What the summary says after that argument. */
    bool works_in_one_process;
};

#define USE_OWN_REPORTS "is ignored; use harness's --junit, --json or --tap"
#define USE_OWN_ORDER "does not order tests that run apart; use harness's --shuffle"
#define USE_OWN_STOP "does not stop the other tests; use harness's --fail-fast"

struct adapter {
    const char *name;
    bool runs_whole; /* A program is one test, judged by its exit status and all of its output. */
    bool reads_standard_output; /* Its verdict must not depend on standard error. */
    /* If set, this runs a program that cannot be listed. Earlier releases ran all of them so. */
    const struct adapter *whole;
    const char *source_suffix; /* It collects the files with this ending by itself. */
    struct agent_use agent;
    struct ordering ordering;
    struct build_use build;
    struct log_reader log;

    /* Environment variables that could drop its tests, or their verdicts. No suite inherits them,
     * since any program that is run whole may use this framework. Ends with NULL. */
    const char *const *outer_variables;

    const struct ignored_option *ignored_options; /* Ends with a row of zeros. */
    const char *const *listing_options; /* With one of these, a run only lists. Ends with NULL. */
    bool takes_expressions;             /* It has -k and -m itself. */

    /* These name the framework's own variables, which are never reported as leaked state. */
    const char *mangled_namespace;
    const char *const *own_symbols; /* Globs, and then NULL. */

    /* Decides, by reading alone, whether the file is a suite of this framework. `program` holds the
     * defaults for this file, and is kept only if this returns true. The adapter may change the
     * defaults, and may hand the program to another adapter. */
    bool (*recognise)(const struct candidate *file, struct program *program);

    /* Merges a newly found program into an earlier one. Returns false if they must stay apart. */
    bool (*absorb)(struct program *earlier, const struct program *later);

    /* Fails if something is missing that the program needs before it can be started. */
    bool (*check)(const struct program *program, struct error *error);

    void (*request)(const struct job *job, struct request *request);

    /* Called after a listing that exited, with any status. Adds the tests to the job's program. */
    bool (*read_listing)(const struct job *job, const struct evidence *evidence,
                         struct error *error);

    /* Fills one zeroed completion for each test of the job. For a shared process this is also
     * called while it runs, to see how far it is. */
    void (*read_run)(const struct job *job, const struct evidence *evidence,
                     struct completion *completions);

    /* For a framework whose runtime tells the tracer about functions. The first fills in the
     * command that splits its sources, as agent/python/outline.py describes. The second adds the
     * interpreters that may run the program. */
    void (*outline_request)(const struct program *program, struct request *request);
    void (*add_interpreters)(const struct program *program, struct string_list *paths);

    /* Adds the words that make the request debug its test. Without this, it runs in gdb. */
    void (*debug_command)(const struct job *job, struct string_list *arguments);

    /* Adds the command line that runs the job's tests without harness, in one process. It is only
     * asked for orders that `ordering` allows. Returns false if the flags cannot say that. */
    bool (*native_command)(const struct job *job, struct string_list *arguments);
};

/* The adapters that local.am lists, in the order in which they are offered a file. Ends with
 * NULL. */
extern const struct adapter *const adapters[];

/* These two return NULL if there is none. */
const struct adapter *adapter_named(const char *name);
const struct adapter *adapter_for_protocol(const char *protocol);

/* The adapter that takes any executable file, and judges it by its exit status. */
const struct adapter *adapter_for_any_program(void);

/* Turns the program into one test, or one for each of its declared tests. */
void adapter_run_whole(struct program *program);

/* Whether all of the arguments from `first` on are in the adapter's `own_flags`. */
bool adapter_takes_arguments(const struct adapter *adapter, const struct string_list *arguments,
                             size_t first);

/* The name of the file's framework, if it is one that harness cannot split. Otherwise NULL. */
const char *adapter_name_unsplit_framework(const struct candidate *file);

/* Whether a framework collects files with this ending by itself. */
bool adapters_collect(const char *path);

/* Calls the job's native_command if its framework has one and can run its order. */
bool adapter_native_command(const struct job *job, struct string_list *arguments);
