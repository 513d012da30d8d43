/* A build system's test is an entry. Its name selects the tests that harness makes of it. If an
 * earlier release ran it whole, so does the id that it had then. A program that is named outside a
 * build counts as an entry with its file's name, if it was run whole then. */
#pragma once

#include "model/program.h"
#include "plan/timings.h"

/* Zeroed if there is none, or if the program has an entry for each test. */
struct entry entry_of_program(const struct program *program);

/* Whether `matches` holds for the entry's name, its former suite or its former id. */
bool entry_matches(struct entry entry, const char *text,
                   bool (*matches)(const char *name, const char *text));

/* Moves what is known under a former suite's id to the test that it is now, unless that has a
 * record of its own. */
void entry_update_timings(struct timings *timings, const struct program_list *programs);
