/* Stands in front of a function that the program itself defines, where preloading cannot. The start
 * of the function becomes a jump, which is taken out again for a call of the real one. */
#pragma once

#include <stdbool.h>

struct detour {
    unsigned char *function; /* NULL unless it was found. */
    unsigned char other_bytes[16];
};

/* Does nothing if the program's symbol table lacks the name, or on another kind of processor. */
void detour_install(struct detour *detour, const char *name, void *replacement);

/* Takes the jump out, or puts it back. */
void detour_toggle(struct detour *detour);
