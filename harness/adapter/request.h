/* What the runner and an adapter hand each other for one job. */
#pragma once

#include "model/job.h"
#include "model/verdict.h"

enum {
    LONGEST_ARGUMENT = 100 * 1000 /* Linux allows 128 KiB for one argument. */
};

enum report_use {
    REPORT_UNUSED,
    REPORT_BY_PATH,
    REPORT_GUARDED, /* By a path that only the job's own process can open. */
};

/* The command line for a job. The runner fills the first part and the adapter the second. */
struct request {
    const char *report_path;    /* Get it through request_report. NULL for JOB_SERVE. */
    const char *input_path;     /* Where `input` will be written. */
    const char *program_folder; /* A temporary folder for all of the program's processes. */
    bool is_extra_server;       /* It serves one worker, beside the program's first server. */
    bool is_for_debugger;
    const char *agent_path;   /* The agent library. */
    const char *agent_folder; /* Where it and the Python parts are installed. */

    struct string_list arguments;   /* From the program's name on, with the user's arguments. */
    struct string_list environment; /* Only for a new process or a server. */
    struct buffer input;            /* For what is too long for a command line. */
    enum report_use report_use;
};

/* What a job's process has produced so far. */
struct evidence {
    const struct process_end *end; /* NULL while it is still running. */
    const char *report_path;       /* The file may be missing or cut short. */
    int output_fd;
    int stdout_fd;         /* Standard output alone, if the adapter reads that. */
    struct buffer records; /* Written through the agent; see records.h. */
    bool records_overflowed;
};

/* Adds the program and then the user's arguments, which is how most requests start. */
void request_add_program(struct string_list *arguments, const struct job *job);

/* Adds an argument made of `lead` and the path for the framework's own report. A server's report
 * goes to /dev/null. REPORT_GUARDED keeps a forked copy of a test from writing the report; it
 * becomes REPORT_BY_PATH for a program that cannot be guarded. */
void request_report(struct request *request, const struct job *job, const char *lead,
                    enum report_use use);

/* Unsets those of the variables that harness itself has inherited. `names` ends with NULL. */
void request_unset_inherited(struct request *request, const char *const *names);

void request_release(struct request *request);
