/* The fast exit runs the handlers that a test registered and skips those from before the fork.
 * They are slow, and would delete what the other children still use. */
#pragma once

#include <stdbool.h>

/* In the server: flushes C++'s streams, and looks up once what the children need. */
void fast_exit_prepare(void);

/* In the server: names one handler from before the fork that the fast exit is to run after all. */
void fast_exit_keep(void (*handler)(void));

/* In a child, before any test code. Does nothing where a sanitizer or a coverage tool needs the
 * full exit. */
void fast_exit_install(void);
bool fast_exit_is_installed(void);
