/* A program whose tests cannot be listed may run whole instead, the way its build system would run
 * it. */
#pragma once

#include "model/job.h"

/* Call this after a listing. If it takes that way, it drops the job's error. `was_ended` says that
 * harness had to end the listing. */
void whole_consider(struct job *listing, bool was_ended);
