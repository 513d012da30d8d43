/* --changed, for one run: which tests have passed with what they use as it is now, and what the
 * others use when they run. */
#pragma once

#include "base/error.h"
#include "model/trace.h"
#include "plan/schedule_options.h"
#include "run/options.h"

struct changes_request {
    const char *root;
    const struct program_list *programs;
    const struct schedule_options *schedule; /* Only what selects tests need be set. */
    const struct runner_options *runner;
    const char *reason_for_all; /* If set, no test is left out, but the run still records. */
};

struct changes;

/* Reads the records, and decides which programs need not start. All that the request points to
 * must outlive the result. Returns NULL if harness is not installed whole. */
struct changes *changes_open(const struct changes_request *request, struct error *error);

struct sparing *changes_sparing(struct changes *changes);
struct trace_reader *changes_trace_reader(struct changes *changes);
void changes_follow(struct changes *changes, const struct event *event);

/* Call it after the last test. Adds what the user should know. */
void changes_finish(struct changes *changes, struct string_list *notices);

/* The rest is for --watch. */

/* A number for all that differs from the records, which is 0 if nothing does. The
 * absolute paths in `ignored` do not count. */
uint64_t changes_novelty(struct changes *changes, const struct map *ignored);

/* Whether some test may use what its record does not show. */
bool changes_have_doubt(const struct changes *changes);

/* Add absolute paths: those that tests have used, and those that they wrote in this run. */
void changes_add_used(struct changes *changes, struct string_list *paths);
void changes_add_written(const struct changes *changes, struct string_list *paths);

void changes_free(struct changes *changes);
