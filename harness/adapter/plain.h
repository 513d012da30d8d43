/* What all programs that are run whole have in common. */
#pragma once

#include "adapter/adapter.h"

extern const struct adapter plain_adapter, tap_adapter;

/* What may be known about such a program. Each may be given several times. */
enum plain_detail {
    DETAIL_INTERPRETER = 'I',  /* A word that comes before its path. */
    DETAIL_SKIP_STATUS = 'X',  /* In decimal. */
    DETAIL_PASS_STATUS = 'Z',  /* The same. */
    DETAIL_PASS_PATTERN = 'P', /* These three are CMake's regular expressions. */
    DETAIL_FAIL_PATTERN = 'F',
    DETAIL_SKIP_PATTERN = 'S',
    DETAIL_OBSTACLE = 'O',      /* Why it cannot be run. */
    DETAIL_REQUIRED_FILE = 'R', /* An absolute path. */
};

void plain_add_detail(struct program *program, enum plain_detail kind, const char *text);

/* Adds the command line. Always returns true. */
bool plain_command(const struct job *job, struct string_list *arguments);

/* Fills in what follows from the end of the process. Returns whether its output is to be judged. */
bool plain_begin_verdict(const struct job *job, const struct evidence *evidence,
                         struct completion *completion);
void plain_fail_for_exit(const struct process_end *end, struct completion *completion);
