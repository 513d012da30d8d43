/* Reading the order of a run that failed, from whatever CI kept of it. */
#pragma once

#include "base/error.h"
#include "model/program.h"
#include "plan/trial.h"

struct logged_order {
    struct order order; /* Positions in the given tests, with the seed if the file has one. */
    size_t unknown;     /* Names that match none of the tests. */
};

/* Takes harness's results, JUnit XML, the console output of GoogleTest or `pytest -v`, or one name
 * on each line. The order is that of the process in which `test` failed, or with `whole_run` that
 * of all processes. Release the order in any case. */
MUST_CHECK bool order_file_read(const char *path, const struct test_list *tests, size_t test,
                                bool whole_run, struct logged_order *out, struct error *error);
