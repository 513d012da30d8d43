/* Noting what the loader has read, which it does past any function of libc. */
#pragma once

/* Call it once, when the program starts. */
void libraries_note_first(void);

/* Call it before dlopen, with the address that it is called from. */
void libraries_note_opening(const char *name, const void *caller);

/* Notes those that were loaded since the last call. */
void libraries_note_new(void);

/* The same, but it costs nothing unless dlopen has been called. */
void libraries_note_opened(void);
