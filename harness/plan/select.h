/* Which tests the user asked for. */
#pragma once

#include "model/program.h"

/* Valid when zeroed, which selects everything. */
struct selection {
    struct string_list filters, excludes; /* Globs. */
    struct string_list exact;             /* Ids or names. */
    struct string_list labels, excluded_labels;
    const char *keywords, *marks; /* NULL, or as in expression.h. */

    /* Each is the id of a test, or the start that the ids of a group share. */
    struct string_list nodes;
    struct string_list whole_paths; /* Beside nodes, all in these absolute paths or named suites. */
};

bool selection_includes(const struct selection *selection, const struct test *test);

/* Removes and frees the programs that cannot hold a selected test, so that they are not started. */
void selection_drop_programs(const struct selection *selection, struct program_list *programs);

/* Whether one of the globs matches the test's id, its name, its suite's id or its entry. */
bool test_matches_any_glob(const struct test *test, const struct string_list *globs);

/* Whether `glob` matches every test that the program could hold. */
bool program_matches_glob(const struct program *program, const char *glob);
bool test_is_called(const struct test *test, const char *id_or_name);
bool any_test_is_called(const struct test_list *tests, const char *id_or_name);
bool any_test_is_in_node(const struct test_list *tests, const char *node);
