/* Finds changes to the global and thread-local variables of the program and its libraries. */
#pragma once

#include "agent/state/support.h"

void globals_remember(void);

/* Calls `visit` with each remembered word that is not 0. `root` identifies where the word is. */
void globals_each_word(void (*visit)(uintptr_t word, uint32_t root));

/* Notes that memory which was reached from this word has changed. */
void globals_mark_root(uint32_t root);

/* Whether this word is to be put back. */
bool globals_is_wanted(uint32_t root);

/* Records the changes, and then puts back the bytes that the job asks for. */
void globals_report(void);
