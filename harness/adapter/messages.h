/* Taking a test's messages from what its framework printed. No pass ever depends on these. */
#pragma once

#include "adapter/request.h"

/* Adds a line unless the message is long already. The first line that starts with "FILE:LINE:"
 * gives the location. */
void messages_add_line(struct completion *completion, const char *line);

/* Visits each line that was printed while a test ran that has failed or has not ended. */
void messages_read_output(const struct job *job, const struct evidence *evidence,
                          struct completion *completions,
                          void (*visit)(struct completion *completion, const char *line));
