/* A fork and its exit cost by the number of mappings and of private pages. These lessen both. Every
 * address keeps its contents, and whether it can be written. */
#pragma once

/* For a server with one thread, before its first fork. */
void light_forks_prepare(void);

/* The kernel shares and releases a huge page in one step. Making them costs a copy of the heap, so
 * this is for a server that has shown that it has many jobs. */
void light_forks_use_huge_pages(void);
