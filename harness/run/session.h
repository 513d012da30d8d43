/* One open program, and what becomes of its tasks when something goes wrong. advance.h starts its
 * processes, and messages.h listens to them. */
#pragma once

#include "run/overlap.h"
#include "run/salvage.h"
#include "run/worker.h"

#include <sys/stat.h>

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
    struct run_context *context;
    /* Called with each task that is done. */
    void (*return_task)(struct run_context *context, struct task *task);
    struct program *program; /* NULL while it is a spare. */
    struct task_list tasks;
    struct scratch scratch;
    struct salvage salvage; /* From the folder of a keeper that was given up. */
    struct stat executable; /* The program's file when it was first started. */
    bool was_rebuilt, trouble_reported;

    enum keeper_state keeper_state;
    pid_t keeper; /* 0 once it is absent. */
    struct link *keeper_link;
    bool keeper_is_alone; /* Nothing was left below it when its last job ended. */

    enum server_state server_state;
    struct task *server; /* The keeper's job that is the fork server. */
    struct link *server_link;
    bool serves_alone;    /* Its server forks every test itself. */
    uint64_t start_files; /* A digest of what the server's start left in its TMPDIR. */
    bool ends_the_run;    /* Its server was told to finish, or was only started to report. */
    bool has_reported;    /* It has had its process for JOB_UNREPORTED_FILE. */
    unsigned deaths;
    int64_t listing_status;

    struct task *closing;
    struct buffer leftovers, tear_down_errors;
    struct overlaps overlaps;
};

/* Does all that is due on a tick of the clock. */
void session_watch(struct session *session, int64_t now_us);

/* Steps through the workers that hold this program's layers. Start with NULL. */
struct worker *session_next_worker(const struct session *session, struct worker *worker);

void session_return_task(struct session *session, struct task *task);
void session_drop_server(struct session *session);

/* A task could not be started for this errno. It is tried again later, or else returned. */
void session_postpone(struct session *session, struct task *task, int cause);

/* A layer has died or closed its channel. Those above it go with it, and their test waits again. */
void session_lose_layer(struct session *session, struct worker *worker, struct layer *lost);

/* Returns waiting tasks as cancelled and ends the running ones. */
void session_cancel(struct session *session);

/* Closes the channels, which makes the keeper and the server end all that they started. Running
 * tasks go back to waiting, unless they were being ended anyway. */
void session_abandon(struct session *session);

/* Ends its JOB_CLOSE at once if its keeper is as good as new. The session is then a spare, which
 * saves the next program the start of one. */
bool session_become_spare(struct session *session);
void session_dismiss_spare(struct session *session);

/* Whether it has neither a task nor a keeper. */
bool session_is_idle(const struct session *session);
void session_free(struct session *session);
