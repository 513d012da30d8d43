/* What a person reads: each failure in full, a line for each suite, and a summary. */
#pragma once

#include "report/annotations.h"
#include "report/progress.h"

struct console_options {
    bool verbose;     /* A line for each test. */
    bool live_output; /* Tests' output has been shown already. */
    /* NULL, or adds the shell command that runs this test again. */
    void (*add_rerun_command)(void *context, const struct test *test, struct buffer *out);
    void *context;
};

/* The suites of a large build folder that have one test each. They share a line. */
struct folder_line {
    char *folder, *first_suite;
    size_t suites;
    struct tally tally;
};

struct console {
    struct console_options options;
    struct terminal terminal;
    struct progress progress;
    struct annotations annotations;
    struct buffer lines;

    size_t suites;
    struct string_list recap; /* The first failures, for the summary. */
    size_t recap_total;
    struct string_list notices;
    struct suite_summary_list with_output; /* A program's output waits for all its suites. */
    char *last_fallback_program;
    struct {
        ARRAY_OF(struct folder_line);
    } folders;
};

void console_open(struct console *console, FILE *stream, const struct console_options *options);

/* `event->test` may be NULL, as it is for merged results. */
void console_follow(struct console *console, const struct event *event);

/* Prints the summary, which ends with the closing line. */
void console_summarise(struct console *console, const struct tally *tally, int64_t duration_us);
void console_release(struct console *console);
