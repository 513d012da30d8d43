/* Starting one job's process, and ending it early. */
#pragma once

#include "run/state.h"

struct task *task_new(struct session *session, struct job *job);

/* Frees the task but not its job. */
void task_free(struct task *task);

/* Whether the job is for the fork server rather than for a new process. */
bool task_is_forked(const struct task *task);

/* On failure errno says why. */
MUST_CHECK bool task_open_files(struct task *task);

/* Asks the server at `link` to start it. A fork server's task passes its `channel`, any other -1.
 * On failure errno says why, and the task still waits. */
MUST_CHECK bool task_start(struct task *task, struct link *link, int channel);

/* Whether it still waits for a slot, here or in its server. */
bool task_is_on_standby(const struct task *task);

/* Whether its deadlines count. */
bool task_is_running(const struct task *task);
void task_start_clock(struct task *task);

/* Tells a server that holds it on standby to start it, if it has a slot by now. */
void task_release(struct task *task);
void task_note_released(struct task *task);

/* Drops its files, so that it waits again. */
void task_reset(struct task *task);

void task_signal(const struct task *task, int number);

/* Sends SIGTERM now and SIGKILL after a grace time. The first reason given stands. */
void task_force_end(struct task *task, struct process_end reason, int64_t when_us);

/* The time limit of the job's test at `position`. */
int64_t task_test_limit(const struct task *task, size_t position);

/* As the job's process left it. Zeroed if it cannot be read. */
struct wire_job_header task_header(const struct task *task);

/* The caller releases `evidence.records`. */
struct evidence task_evidence(const struct task *task, const struct process_end *end);
