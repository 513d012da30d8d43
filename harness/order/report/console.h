/* Findings for people, as they come. */
#pragma once

#include "model/program.h"
#include "order/findings.h"
#include "report/terminal.h"

struct findings_console {
    struct terminal terminal;
    char *prefix; /* NULL, or what the ids of all tests start with, which is not shown. */
};

/* Names are enough within one suite. */
void findings_console_shorten(struct findings_console *console, const struct test_list *tests);
const char *findings_console_name(const struct findings_console *console, const char *id);

/* Prints the finding at this position with the later ones of its group. `trials` may be 0. */
void findings_console_print(struct findings_console *console, const struct findings *findings,
                            size_t position, size_t trials, int64_t duration_us);
void findings_console_print_unfinished(struct findings_console *console,
                                       const struct findings *findings);

/* The closing lines of a hunt. The duration may be 0. */
void findings_console_summarise(struct findings_console *console, const struct findings *findings,
                                int64_t duration_us);
void findings_console_release(struct findings_console *console);
