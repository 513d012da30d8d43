/* A whole results document, from a run or from a merge. Tests wait in a temporary file with only
 * an index in memory, so that reports stream however much the tests printed. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "model/event.h"

#include <stdio.h>

struct result_row {
    char *id;
    const char *suite; /* Shared among the rows of a suite. */
    enum status status;
    unsigned run;
    bool has_points;
    int64_t duration_us, shared_setup_us; /* Those of its main attempt. */
    int64_t offset;
    size_t length;
};

/* Valid when zeroed. */
struct results {
    bool is_list;     /* Tests have no outcomes. */
    bool only_counts; /* No report needs the tests themselves, so they are not kept. */
    bool complete;
    struct {
        ARRAY_OF(struct run_summary);
    } runs;
    struct suite_summary_list suites;
    struct suite_error_list errors;
    struct string_list unlisted; /* The ids of the programs that a stopped run never listed. */
    struct string_list notes;    /* What the runs' summaries said, each text once. */
    struct tally tally;
    struct {
        ARRAY_OF(struct result_row);
    } tests;

    struct map suite_names;
    int spool; /* The temporary file, once it is needed. */
    int64_t spooled_bytes;
    struct buffer pending; /* Rows not yet in the spool. If the disk is full, they stay here. */
    bool spool_failed;
};

void results_add(struct results *results, const struct result *result);
void results_add_error(struct results *results, const char *suite, const char *message);
void results_add_note(struct results *results, const char *text);

/* Takes what belongs in the document from any event of a run. */
void results_follow(struct results *results, const struct event *event);

/* Orders suites and errors by suite, and tests by suite and id, so that reports of two runs can be
 * compared. A list keeps each suite's declared order. */
void results_sort(struct results *results);

/* The wall time of the longest shard. */
int64_t results_duration_us(const struct results *results);

/* Adds the row's JSON object, on one line. */
void results_load_json(const struct results *results, const struct result_row *row,
                       struct buffer *out);

/* Calls `visit` with the row in full. Not for a list. */
void results_visit(const struct results *results, const struct result_row *row,
                   void (*visit)(void *context, const struct result *result), void *context);
void results_release(struct results *results);
