/* The runner's state, shared by the files of this folder alone. */
#pragma once

#include "adapter/adapter.h"
#include "agent/wire.h"
#include "run/installation.h"
#include "run/runner.h"
#include "run/scratch.h"

#include <sys/stat.h>
#include <uv.h>

/* The channel to a keeper or to a fork server. */
struct link {
    uv_poll_t poll;
    int fd;
    struct session *session;
};

/* A job on its way through the runner. */
struct task {
    struct job *job;
    struct session *session;
    struct link *link; /* The server that runs it. NULL while it waits. */
    uint32_t id;
    int output_fd, job_fd;
    char *folder, *report_path, *input_path;
    bool left_processes, in_debugger;
    bool is_held; /* Its server has it on standby, as far as is known here. */
    bool guarded; /* Its report's path is tied to its process. */

    int64_t limit_us, deadline_us, paused_us;
    int64_t retry_us; /* When to try again after a failed fork. */
    unsigned failed_starts, losses;
    int64_t progress_check_us;
    size_t progress;
    int64_t shown_bytes, freed_bytes; /* Of its output. */

    bool forced; /* The runner ends it, for the reason in `forced_end`. */
    struct process_end forced_end;
    int64_t forced_us, kill_us;
    bool crash_seen;
    char *backtrace;
};

struct task_list {
    ARRAY_OF(struct task *);
};

enum keeper_state {
    KEEPER_ABSENT,
    KEEPER_READY,
    KEEPER_ENDING
};
enum server_state {
    SERVER_ABSENT,
    SERVER_STARTING,
    SERVER_READY,
    SERVER_ENDING
};

/* An open program: its keeper, its fork server if it has one, and its tasks. */
struct session {
    struct runner *runner;
    struct program *program;
    struct task_list tasks;
    struct scratch scratch;
    unsigned instruments;
    bool instruments_known;
    struct stat executable; /* As it was when first started. */
    bool was_rebuilt, trouble_reported;

    enum keeper_state keeper_state;
    uv_process_t *keeper;
    struct link *keeper_link;

    enum server_state server_state;
    struct task *server; /* The keeper's job that is the fork server. */
    struct link *server_link;
    unsigned deaths;
    int64_t listing_status;

    struct task *closing;
    struct buffer leftovers;
};

enum {
    WATCHED_SIGNALS = 5
};

struct runner {
    struct runner_options options;
    struct installation installation;
    char *temporary_folder;
    uv_loop_t loop;
    uv_timer_t tick;
    uv_signal_t signals[WATCHED_SIGNALS];
    struct source *source;
    struct {
        ARRAY_OF(struct session *);
    } sessions;
    unsigned max_sessions, used_slots;
    bool *slot_taken;
    struct task *standby; /* It has no slot yet, and gets the next one. */
    size_t jobs_out;
    uint32_t last_task_id;
    int64_t start_us, source_tick_us, memory_check_us, tracing_us;
    bool cancelling;
    int signal; /* The first. */
    unsigned signal_count, tolerated_signals;
};

/* Hands a task's job back to the source and frees the task. */
void runner_return(struct runner *runner, struct task *task);
