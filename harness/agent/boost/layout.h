/* Boost.Test's tree of tests as libstdc++ lays it out. A program that includes the framework has no
 * symbol for it, so it is found by its looks. */
#pragma once

#include "agent/std_layout.h"

struct text_range {
    const char *begin, *end;
};

/* A shared_ptr to a test_unit_fixture. */
struct fixture_pointer {
    const void *fixture, *counter;
};

enum run_status {
    DISABLED,
    ENABLED
};

/* test_unit. */
struct unit {
    int type;
    struct text_range type_name, file;
    size_t line;
    unsigned long id, parent_id;
    struct vector labels, dependencies, preconditions;
    struct string name, description;
    unsigned limit_seconds;
    unsigned long expected_failures;
    enum run_status default_status, run_status;
    unsigned long rank;
    struct vector decorators, fixtures;
};

/* Looks for the framework's state, unless it has been found. */
bool layout_find_state(void);

/* Whether the program has global fixtures so far. Ask before the framework adds its observers. */
bool layout_has_global_fixtures(void);

typedef void unit_event(const void *observer, const struct unit *unit);

/* Adds an observer that is the first to hear of a run's start, and the last of each unit's end. */
void layout_observe(void (*start_run)(void), unit_event *end_unit, unit_event *skip_unit);

/* Call this at exit. If a report file is still open then, closing it uses a reporter that is gone.
 */
void layout_keep_report_open(void);

/* Keeps all other observers, such as global fixtures, from hearing any more. */
void layout_drop_other_observers(void);

/* Once all tests are added, this makes the functions below work. Returns the master suite, or NULL
 * if it does not have this layout. */
struct unit *layout_read_tree(void);

/* Visits all units, with each suite before what it holds. */
void layout_each_unit(void (*visit)(struct unit *unit, void *context), void *context);
struct unit *layout_parent(const struct unit *unit);
bool layout_is_current(const struct unit *unit);

/* The unit at a path such as "suite/test", or NULL. */
struct unit *layout_unit_at(const char *path, size_t length);

/* Adds a last fixture, which is the first to be torn down. */
void layout_add_fixture(struct unit *suite, void (*set_up)(void), void (*tear_down)(void));

/* Keeps the suite's fixtures from being torn down. */
void layout_drop_fixtures(struct unit *suite);
