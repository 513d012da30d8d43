/* The report files that the command line asks for. */
#pragma once

#include "cli/options.h"
#include "report/results.h"

/* The values of the option groups. Each is a path, "-" or NULL. */
struct reports {
    const char *json;
};

extern const struct option report_options[], json_report_options[];

bool reports_wanted(const struct reports *reports);

/* If one goes to standard output, the console moves to standard error. */
FILE *reports_console_stream(const struct reports *reports);

/* Before any test runs: whether each can be written. */
MUST_CHECK bool reports_check(const struct reports *reports, struct error *error);

/* Writes all that it can, and says on standard error which it could not. */
MUST_CHECK bool reports_write(const struct reports *reports, struct results *results);
