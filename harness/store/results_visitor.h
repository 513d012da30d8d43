/* What a reader of results or of a journal hands to its caller. */
#pragma once

#include "model/summary.h"

#include <jansson.h>

/* Any function may be NULL. What they get is borrowed. A document's records come in its own order.
 * A journal's come as: the run, the tests, the suites, and then errors and unreached programs. */
struct results_visitor {
    void (*run)(void *context, const struct run_summary *run);
    void (*test)(void *context, const struct result *result);
    void (*suite)(void *context, const struct suite_summary *suite);
    void (*error)(void *context, const char *suite, const char *message);
    void (*unreached)(void *context, const char *program); /* It was never listed. */
    /* A journal has no word of its last suites or of its exit, either of which may have failed. */
    void (*unclosed)(void *context, const char *program);
    void (*left_out)(void *context, const char *suite,
                     const char *name); /* Listed, not selected. */
    void (*note)(void *context, const char *text);
    /* If set, the file may hold findings instead. Their errors go to `error`, and the rest here. */
    void (*findings)(void *context, json_t *document);
};

/* What is known only at the end of the file. */
struct results_ending {
    bool complete;
    bool is_journal;
    struct run_summary journal_run; /* As it ended. A killed run is not `finished`. */
    bool summary_differs;           /* The document's summary does not count its tests. */
};
