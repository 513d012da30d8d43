/* Criterion's redirects last as long as a process. These can be undone for the next test. */
#pragma once

void redirect_undo(void);

/* Where the log goes, so that it stays out of what a test compares. */
int redirect_original_stderr(void);
