/* Boost.Test's tree of tests, as --list_content=DOT prints it, and what a run of it would do. */
#pragma once

#include "base/buffer.h"
#include "base/string_list.h"

struct unit;

struct unit_list {
    ARRAY_OF(struct unit *);
};

struct unit {
    unsigned long id;
    char *path; /* Empty for the master suite. */
    const char *name;
    char *location; /* May be NULL. */
    bool is_suite, is_enabled_by_default;
    unsigned limit_seconds, expected_failures;
    struct string_list labels;
    struct unit *parent;
    struct unit_list children, dependencies;

    bool is_enabled;  /* In a run with the user's filters. */
    bool is_left_out; /* Those filters are about it, and do not enable it. */
    void *step;       /* For the caller's use. */
};

/* Fills `units` with each suite before what it holds. Fails unless the text is a whole tree. */
MUST_CHECK bool boost_tree_read(char *text, struct unit_list *units);

/* Applies the values of --run_test, of which there may be none. */
void boost_tree_filter(const struct unit_list *units, const struct string_list *filters);

/* Adds all that must run before the unit. Returns one of them that is disabled, or NULL. */
const struct unit *boost_tree_add_dependencies(const struct unit *unit, struct unit_list *needed);

void boost_tree_release(struct unit_list *units);
