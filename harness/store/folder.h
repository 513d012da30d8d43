/* The folder .harness in the root: a journal for each run, and the history learned from them.
 * Runs may share it, and a run does without it if it cannot be written. */
#pragma once

#include "base/error.h"
#include "plan/history.h"

bool store_has_folder(const char *root);

/* Makes the folder and its .gitignore, unless they exist. */
bool store_make_folder(const char *root, struct error *error);

/* Reads the history and learns from the journals of runs that have ended since. Where it can, it
 * saves that and prunes old journals. Any sign of a lost record becomes a gap in the history. */
void store_load_history(const char *root, bool starts_run, struct history *history,
                        struct string_list *notices);

/* For a run that failed and has no journal. It leaves a mark in the user's own folder, which makes
 * a gap in the history once .harness can be written again. Returns whether it could. */
bool store_note_unrecorded_failure(const char *root);

/* Returns a new journal's descriptor, or -1. Other runs leave the file alone until it is closed. */
int store_create_journal(const char *root, struct error *error);
