/* harness as a LOG_DRIVER of Automake: it runs one member of TESTS, and writes its .log and .trs
 * files with a result for each test. */
#pragma once

#include "driver/options.h"

struct log_driver_options {
    const char *test_name, *log_file, *trs_file;
    bool uses_colour, expects_failure, has_hard_errors, collects_skipped_logs;
};

/* The words after "--" are in `options->settings.arguments`: a log compiler if there is one, the
 * test, and its arguments. Returns the exit status, which is 0 whatever the tests' verdicts. */
int log_driver_command(const struct log_driver_options *driver, const struct options *options);
