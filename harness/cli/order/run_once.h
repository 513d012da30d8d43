#pragma once

#include "cli/order/study.h"

/* `harness bisect --once`: runs the tests in the order given, in one process unless the study has a
 * reset command, and prints their verdicts. Returns the exit status, which is the last test's. */
int run_once(struct study *study, const struct test_list *tests, uint32_t seed);
