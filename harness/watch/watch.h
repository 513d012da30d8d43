#pragma once

#include "driver/options.h"

/* `harness --watch`. Returns the exit status of the last run, or that of a signal. */
int watch_command(const struct options *options);
