/* Finds changes to the state that the kernel and the C library keep for a process. */
#pragma once

void process_remember(void);

/* Records the changes, and puts back those that the job asks for. */
void process_report(void);
