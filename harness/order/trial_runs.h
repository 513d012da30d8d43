/* Runs the trials of a process lab as jobs, and keeps apart those that would meet at a file. */
#pragma once

#include "order/process_lab.h"

/* The `run` of a struct process_lab. */
void trial_runs_do(struct lab *base, struct trial_list *trials);
