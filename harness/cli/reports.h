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

/* In place of reports_check, for a run or a merge: also starts the live reports. */
MUST_CHECK bool reports_open(struct reports *reports, struct error *error);

/* Takes every event that the console takes. `event->test` may be NULL in EVENT_TEST_FINISHED. */
void reports_follow(struct reports *reports, const struct event *event);

/* In place of reports_write, and before the console's summary. `status` is the exit status so far:
 * unless it is 0, no report looks green. Returns it, or what it becomes if a report was lost. */
MUST_CHECK int reports_finish(struct reports *reports, struct results *results, int status);

/* Safe at any point, also if nothing was opened. */
void reports_close(struct reports *reports);
