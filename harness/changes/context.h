/* Digests of what harness itself gives a test, which no trace shows. */
#pragma once

#include "changes/world.h"
#include "plan/rules.h"
#include "run/options.h"

/* The working directory, the options and the variables that libc and the loader read unseen. */
uint64_t context_of_run(const struct world *world, const struct runner_options *options);

/* How the program is started and judged. Take it before the program is listed. */
uint64_t context_of_program(const struct world *world, uint64_t of_run,
                            const struct program *program);

uint64_t context_of_test(const struct world *world, uint64_t of_program, const struct test *test);

/* What the program is asked to list, and by which rules. */
uint64_t context_of_request(const struct world *world, uint64_t of_program,
                            const struct program *program, const struct rules *rules);
