/* What Catch2 shares with doctest, which is derived from it: above all the XML report. */
#pragma once

#include "adapter/adapter.h"

enum {
    CATCH2_LONGEST_MESSAGE = 256 * 1024,
    CATCH2_EXIT_ALL_SKIPPED = 4,
};

/* Fills the completions that have not begun yet, after those that have. */
void catch2_read_report(const struct job *job, const struct evidence *evidence,
                        struct completion *completions);

/* The reports write a control character or a byte that is not UTF-8 as \xNN. */
char *catch2_unescaped(const char *name);
char *catch2_trimmed(const char *text);

/* Neither framework repeats its tests, or takes an order other than its own or a seed's. */
bool catch2_can_follow(const struct job *job);
