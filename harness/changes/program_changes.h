/* One program under --changed: why each of its tests has to run, and its next record. */
#pragma once

#include "changes/record_folder.h"
#include "changes/recording.h"
#include "plan/history.h"

struct start_verdict {
    const struct use_set *old;
    char *difference; /* From the start of this run, or NULL. */
};

struct program_changes {
    struct program *program;
    struct knowledge *knowledge;
    const struct history *history;
    uint64_t context, request; /* See context.h. */
    const struct adapter *first_adapter;

    char *path;
    enum record_state state;
    struct record record;
    struct recording recording;
    struct {
        ARRAY_OF(struct start_verdict);
    } starts;

    const char *reason_for_all; /* NULL, or why every selected test has to run. */
    bool is_spared, is_finished;
};

/* Reads the record and compares it with the world. Set all before `state` first. */
void program_changes_load(struct program_changes *changes);

/* Whether the record says what the program would list. */
bool program_changes_know_listing(struct program_changes *changes);
void program_changes_recall_listing(struct program_changes *changes);

/* Call it once the program itself has listed its tests. */
void program_changes_end_start(struct program_changes *changes);

/* Keeps the tests that have to run, and sets their `why_run`. */
void program_changes_keep(struct program_changes *changes, struct test_list *tests);

void program_changes_note_result(struct program_changes *changes, const struct test *test,
                                 const struct result *result);

/* Brings the record up to date. Returns whether it is worth writing. */
bool program_changes_conclude(struct program_changes *changes, bool has_error);
void program_changes_release(struct program_changes *changes);
