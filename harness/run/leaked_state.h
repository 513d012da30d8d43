#pragma once

#include "model/job.h"

/* Fills the job's state from its records, with addresses turned into names. */
void leaked_state_read(struct job *job, const struct buffer *records);
