/* What a schedule asks of --changed. */
#pragma once

#include "model/program.h"

struct sparing {
    /* Whether the program need not be started, since none of its selected tests has to run. */
    bool (*spares)(struct sparing *sparing, const struct program *program);

    /* Gives such a program the listing that it would have. */
    void (*recall_listing)(struct sparing *sparing, struct program *program);

    /* Keeps those of a listed program's tests that have to run, and sets their `why_run`. */
    void (*keep_changed)(struct sparing *sparing, const struct program *program,
                         struct test_list *tests);

    /* Called after the last test of a program. `has_error` is for any error outside a test. */
    void (*finish)(struct sparing *sparing, const struct program *program, bool has_error);
};
