/* What hunt and bisect have in common: their options, the listed programs, a runner that keeps
 * servers warm between trials, and the findings. */
#pragma once

#include "cli/reports.h"
#include "cli/workspace.h"
#include "report/findings.h"

/* Zero it, and give it as the values of study_options. */
struct study {
    struct workspace workspace;
    struct reports reports;
    const char *reset, *isolate;

    struct runner *runner;
    struct test_list tests;   /* All that can run, program by program in declared order. */
    struct program_list open; /* Oldest first. */
    struct findings findings;
    struct findings_console console;
    struct buffer activity; /* For the status line. */
    int64_t progress_due_us;
    bool reset_has_failed;
    int reset_signal; /* What interrupted the reset command, or 0. */
    bool has_failed;  /* There can be no trustworthy answer, and the user has been told why. */
};

extern const struct option study_options[];

MUST_CHECK bool study_open(struct study *study, const struct command_line *line,
                           struct error *error);

/* Lists all programs side by side. Only the one that holds the test called `wanted` stays open, or
 * the only one there is. `wanted` may be NULL. */
MUST_CHECK bool study_list(struct study *study, const char *wanted, struct error *error);

/* Jobs of one program. They are made as they are needed, and freed after `finished`. */
struct job_feed {
    struct program *program;
    size_t count;
    unsigned width; /* How many may run at once. */
    void *context;
    struct job *(*make)(void *context, size_t number); /* NULL skips the number. */
    void (*finished)(void *context, struct job *job);
};

void study_run(struct study *study, const struct job_feed *feed);

/* Runs the reset command, if there is one. Its failure stops the study. */
void study_reset(struct study *study);
bool study_is_stopped(const struct study *study);
int64_t study_elapsed_us(const struct study *study);
void study_set_activity(struct study *study, const char *format, ...) PRINTF_LIKE(2, 3);

/* Prints a line that stays. */
void study_say(struct study *study, const char *format, ...) PRINTF_LIKE(2, 3);

/* Says why there is no trustworthy answer. */
void study_fail(struct study *study, const char *format, ...) PRINTF_LIKE(2, 3);

/* Writes the report, and returns the exit status. */
int study_finish(struct study *study);
void study_release(struct study *study);
