/* What earlier runs in a folder say about the order of the next, and about what to run again. */
#pragma once

#include "model/program.h"
#include "plan/timings.h"

#define FAILURE_PRIORITY (INT64_C(1) << 60)

/* Valid when zeroed. */
struct history {
    struct timings timings;
    bool has_gap; /* Some record was lost, so any test may have failed unless its suite is sure. */
    bool awaits_journal;       /* When it was saved, a run had yet to end. */
    struct map programs_by_id; /* Made by history_index. */
};

/* To learn from a run, note its results and the tests that it left out, then its suites, then what
 * it did not finish. A test is forgotten once its suite is listed without it. */
void history_note_left_out(struct history *history, const char *suite, const char *id);
void history_note_result(struct history *history, const struct run_summary *run,
                         const struct result *result);
void history_note_suite(struct history *history, const struct run_summary *run,
                        const struct suite_summary *summary);
void history_note_unfinished(struct history *history, const char *suite_or_program);
void history_note_gap(struct history *history);

/* Call it once, after the learning and before the questions below. */
void history_index(struct history *history, const struct program_list *programs);

/* Higher for what should start sooner: last time's failures, and then the longest. */
int64_t history_test_priority(const struct history *history, const struct test *test);
int64_t history_program_priority(const struct history *history, const struct program *program);
void history_order_programs(const struct history *history, struct program_list *programs);

bool history_knows_program(const struct history *history, const struct program *program);

/* Whether a gap hides how some of the program's tests last ended. */
bool history_doubts_program(const struct history *history, const struct program *program);

/* A test is due if it failed or did not run when it was last selected, or may have. */
bool history_program_is_due(const struct history *history, const struct program *program);
bool history_suite_is_due(const struct timed_suite *suite);

/* STATUS_PASSED if the history does not know the test. */
enum status history_last_status(const struct history *history, const struct test *test);

/* Keeps those of a listed program's tests that are due. */
void history_keep_due(const struct history *history, const struct program *program,
                      struct test_list *tests);

/* Adds the ids of the due tests that these programs did not list. */
void history_add_due_but_unlisted(const struct history *history,
                                  const struct program_list *programs, struct string_list *ids);

/* The id of a program that is due but not among these, or NULL. */
const char *history_due_elsewhere(const struct history *history,
                                  const struct program_list *programs);
void history_release(struct history *history);
