/* Makes the forks of a long run cheaper, without changing what any page holds.
 *
 * Python counts references, so even an empty test writes to hundreds of its server's pages. Having
 * the kernel copy them in one call is cheaper than a fault for each. Some children show which pages
 * those are. */
#pragma once

/* In the server, before each fork of a job. */
void hot_pages_before_fork(void);

/* In the child, first and last. */
void hot_pages_copy(void);
void hot_pages_report(void);
