/* The fast exit runs the handlers that a test registered and skips those from before the fork.
 * They are slow, and would delete what the other children still use. */
#pragma once

/* In the server: flushes C++'s streams, and looks up once what the children need. */
void fast_exit_prepare(void);

/* In a child, before any test code. */
void fast_exit_install(void);
