/* What harness must know about a test framework. An adapter never spawns, waits or prints. */
#pragma once

#include "adapter/candidate.h"
#include "base/error.h"
#include "model/job.h"
#include "model/verdict.h"

/* The command line for a job. The runner fills the first part and the adapter the second. */
struct request {
    const char *report_path;  /* A file for the framework's own report. NULL for JOB_SERVE. */
    const char *input_path;   /* Where `input` will be written. */
    const char *agent_path;   /* The agent library. */
    const char *agent_folder; /* Where it and the Python parts are installed. */

    struct string_list arguments;   /* From the program's name on, with the user's arguments. */
    struct string_list environment; /* Only for a new process or a server. */
    struct buffer input;            /* For what is too long for a command line. */
};

/* What a job has left so far. */
struct evidence {
    const struct process_end *end; /* NULL while it is still running. */
    const char *report_path;       /* The file may be missing or cut short. */
    int output_fd;
    struct buffer records; /* Written through the agent; see records.h. */
    bool records_overflowed;
};

struct adapter {
    const char *name;

    /* Where the agent stops the program (see agent.h), or NULL to start it anew for each job. */
    const char *fork_point;

    /* The program loads the agent by itself, from request.agent_path. */
    bool loads_agent;

    /* Whether the file is a suite of this framework, by reading alone. `program` has its defaults
     * for this file, and is kept only on true. The adapter may change them, and may hand the
     * program to another adapter. */
    bool (*recognise)(const struct candidate *file, struct program *program);

    /* NULL, or folds a newly found program into an earlier one that can serve both. */
    bool (*absorb)(struct program *earlier, const struct program *found);

    /* NULL, or lists without a process. Returns false if a JOB_LIST is needed after all. */
    bool (*list_unstarted)(struct program *program);

    void (*request)(const struct job *job, struct request *request);

    /* Called after a listing that exited, with any status. Adds the tests to the program. */
    bool (*read_listing)(struct program *program, const struct evidence *evidence,
                         struct error *error);

    /* Fills one zeroed completion for each test of the job. For a shared process this is also
     * called while it runs, to see how far it is. */
    void (*read_run)(const struct job *job, const struct evidence *evidence,
                     struct completion *completions);

    /* NULL for gdb on the native command. Else adds the command line that debugs the job's test. */
    void (*debug_command)(const struct job *job, struct string_list *arguments);

    /* NULL, or adds the command line that runs the job's tests without harness, in one process and
     * in the job's order. Returns false if the framework's flags cannot say that. */
    bool (*native_command)(const struct job *job, struct string_list *arguments);
};

/* Every adapter, in the order in which they are offered a file, and then NULL. */
extern const struct adapter *const adapters[];

/* The program's path and then the user's arguments, which is how most requests start. */
void request_add_program(struct string_list *arguments, const struct job *job);
