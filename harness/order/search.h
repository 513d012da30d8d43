/* What hunt and bisect have in common: their options, the listed programs, a runner that keeps
 * servers warm between trials, and the findings. */
#pragma once

#include "driver/workspace.h"
#include "order/files/footprint.h"
#include "order/findings.h"
#include "order/report/console.h"

/* Set `options` and zero the rest. */
struct search {
    const struct options *options;
    struct workspace workspace;
    struct runner *runner;
    struct test_list tests;   /* All that can run, program by program in declared order. */
    struct program_list open; /* Oldest first. */
    struct atlas atlas;
    struct findings findings;
    struct findings_console console;
    struct buffer activity; /* For the status line. */
    int64_t progress_due_us;
    int64_t deadline_us; /* If not 0, the search stops then, and ends the trials that run. */
    bool reset_has_failed;
    int reset_signal; /* What interrupted the reset command, or 0. */
    bool has_failed;  /* There can be no trustworthy answer, and the user has been told why. */
};

/* Finds the programs that may hold a test of `selection`. */
MUST_CHECK bool search_open(struct search *search, const struct selection *selection,
                            struct error *error);

/* Lists all programs in parallel. A program stays open only if it holds the test called `wanted`,
 * which may be NULL, or if there is no other. */
MUST_CHECK bool search_list(struct search *search, const char *wanted, struct error *error);

/* Jobs of one program. They are made as they are needed, and freed after `finished`. */
struct job_feed {
    struct program *program;
    size_t count;
    unsigned width;    /* How many may run at once. */
    int64_t cutoff_us; /* If not 0, no job starts after it. With a deadline, they also end then. */
    void *context;
    struct job *(*make)(void *context, size_t number); /* NULL skips the number. */
    void (*finished)(void *context, struct job *job);  /* Also for one that was cancelled. */
};

void search_run(struct search *search, const struct job_feed *feed);

/* Runs the reset command, if there is one. Its failure stops the search. */
void search_reset(struct search *search);

/* By a signal or a failed reset, and not just by its deadline. */
bool search_is_interrupted(const struct search *search);
bool search_is_stopped(const struct search *search);
int64_t search_elapsed_us(const struct search *search);
void search_set_activity(struct search *search, const char *format, ...) PRINTF_LIKE(2, 3);

/* Prints a line above the status line. */
void search_say(struct search *search, const char *format, ...) PRINTF_LIKE(2, 3);

/* Says why there is no trustworthy answer. */
void search_fail(struct search *search, const char *format, ...) PRINTF_LIKE(2, 3);

/* Writes the reports, and returns the exit status. */
int search_finish(struct search *search);
void search_release(struct search *search);
