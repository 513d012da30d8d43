/* A fork and its exit cost by the number of mappings and of private pages. These lessen both. Every
 * address keeps its contents, and whether it can be written. */
#pragma once

/* For a server with one thread, before its first fork. */
void light_forks_prepare(void);

/* In a prepared server with many jobs, this moves the heap to huge pages, which the kernel shares
 * and releases in one step. It takes a few milliseconds at most, since tests' deadlines run on. */
void light_forks_before_fork(void);
