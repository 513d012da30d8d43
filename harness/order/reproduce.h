#pragma once

#include "order/process_lab.h"

/* A shell command that exits non-zero by showing the conclusion's failure, for the caller to free.
 * It needs harness only where the framework's own flags cannot do that. `hidden` is NULL, or the
 * files that the test must not find. */
char *reproduce_command(const struct process_lab *lab, const struct conclusion *conclusion,
                        const struct state_list *hidden);
