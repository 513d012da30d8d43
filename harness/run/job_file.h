/* Turns a job and its adapter's request into the job file that a server reads. */
#pragma once

#include "model/job.h"
#include "run/context.h"

enum {
    JOB_FILE_MOST_RECORD_BYTES = 512 << 20
};

/* One attempt to start a job's process. */
struct job_start {
    const struct job *job;
    const struct run_context *context;
    const char *folder; /* The process's private temporary folder. */
    uint32_t id;
    bool is_forked, in_debugger;
    uint32_t offer;          /* The bits of enum wire_flag that let it become a layer. */
    bool inherits_variables; /* Its layer has its folder and its worker's number already. */
    bool is_extra_server;
    const char *trace_setting; /* NULL unless it is traced. */
};

/* The other files that a job's command line names. Each is NULL if it names none. */
struct job_paths {
    char *report, *input;
    bool report_is_guarded;
};

/* Writes to `fd`, and gives the flags for the job's message. On failure errno says why. */
MUST_CHECK bool job_file_write(const struct job_start *start, int fd, struct job_paths *paths,
                               uint32_t *flags);

/* Removes the files and frees their names. */
void job_paths_remove(struct job_paths *paths);
