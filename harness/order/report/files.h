/* Findings as JSON, as JUnit XML and as a page. */
#pragma once

#include "order/findings.h"
#include "report/reports.h"

/* `status` is the exit status so far: unless it is 0, no report looks green. Returns it, or what it
 * becomes if a report was lost. */
MUST_CHECK int findings_write_reports(const struct findings *findings,
                                      const struct report_options *wanted, int status);
