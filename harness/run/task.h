/* Starting one job's process, and ending it early. */
#pragma once

#include "adapter/adapter.h"
#include "agent/wire.h"
#include "run/job_file.h"
#include "run/link.h"
#include "run/scratch.h"
#include "run/trace_log.h"

/* A file outside TMPDIR that a step of set-up wrote. */
struct step_file {
    const struct step *step;
    char *path;
};

struct step_files {
    ARRAY_OF(struct step_file);
};

/* What a layer passes on to the jobs that it forks. */
struct inheritance {
    struct step *step;  /* The last step that it has done, or NULL. */
    const char *folder; /* The TMPDIR that those steps saw, if its jobs are to use it too. */
    char *output;       /* What those steps printed, or NULL. */
    struct step_files files;
    bool is_doubtful;
};

/* A job on its way through the runner. */
struct task {
    struct job *job;
    struct run_context *context;
    struct scratch *scratch; /* Where its private folder comes from. */
    struct link *link;       /* The server that runs it. NULL while it waits. */
    pid_t keeper;            /* The keeper's pid, which is the Unix session id of the process. */
    uint32_t id, parent_id;  /* The second is 0 unless it is forked. */
    bool has_process;
    struct trace_log trace_log;
    int output_fd, job_fd;
    int stdout_fd; /* -1 unless its adapter reads standard output alone. */
    char *folder;
    struct job_paths paths;
    bool left_processes, in_debugger;
    bool is_extra_server;

    const struct inheritance *inherited; /* NULL unless a layer forks it. */
    uint32_t offer;            /* The bits of enum wire_flag that let it become a layer. */
    struct link *offered_link; /* Where it says so. */
    bool has_made_layer;
    int64_t shared_setup_us; /* The time of the layers that it became. */

    int64_t limit_us, deadline_us, paused_us;
    int64_t retry_us; /* When to try again after a failed fork. */
    unsigned failed_starts, losses;
    int64_t progress_check_us;
    size_t progress;
    int64_t shown_bytes, freed_bytes; /* How much output was shown live, and how much freed. */

    bool forced; /* The runner ends it, for the reason in `forced_end`. */
    struct process_end forced_end;
    int64_t forced_us, kill_us;
    unsigned kills_sent;
    bool crash_seen;
    char *backtrace;
};

struct task_list {
    ARRAY_OF(struct task *);
};

struct task *task_new(struct run_context *context, struct scratch *scratch, struct job *job);

/* Frees the task but not its job. */
void task_free(struct task *task);

/* Whether the job is for the fork server rather than for a new process. */
bool task_is_forked(const struct task *task);

/* Makes its folder and files, and gives the flags for its message. On failure errno says why. */
MUST_CHECK bool task_prepare(struct task *task, uint32_t *flags);

/* Asks the server at `link` to start it. A task that may serve passes a `channel`, any other -1.
 * On failure errno says why, and the task still waits. */
MUST_CHECK bool task_start(struct task *task, struct link *link, int channel);

/* The task's process now forks the tasks that are started through `link`. */
void task_become_server(struct task *task, struct link *link);

/* Gives the task's process and files to a new task for `job`. The task itself waits again. */
struct task *task_hand_over(struct task *task, struct job *job);

/* Kills its processes, for when its server can no longer do so. */
void task_kill_group(const struct task *task);

/* Drops its files, so that it waits again. */
void task_reset(struct task *task);

void task_signal(const struct task *task, int number);

/* Sends SIGTERM now and SIGKILL after a grace time. The first reason given stands. */
void task_force_end(struct task *task, struct process_end reason, int64_t when_us);

/* The time limit of the job's test at `position`. */
int64_t task_test_limit(const struct task *task, size_t position);

/* The job file's header, as the job's process left it. Zeroed if it cannot be read. */
struct wire_job_header task_header(const struct task *task);

/* The caller releases `evidence.records`. */
struct evidence task_evidence(const struct task *task, const struct process_end *end);
