/* Turns a job and its adapter's request into the job file that a server reads. */
#pragma once

#include "run/state.h"

enum {
    JOB_FILE_MOST_RECORD_BYTES = 512 << 20
};

/* Fills the task's job file, and gives the flags for its message. On failure errno says why. */
MUST_CHECK bool job_file_write(struct task *task, uint32_t *flags);
