/* The heap blocks that globals lead to. Each belongs to the global that is fewest pointers away.
 * Blocks that a test allocates need no look: to stay reachable, they must change an older one. */
#pragma once

void reach_remember(void);

/* Marks the globals whose blocks have changed. */
void reach_compare(void);
