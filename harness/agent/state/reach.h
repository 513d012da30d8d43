/* Finds changes to the heap blocks that globals lead to. A block belongs to the global that is
 * fewest pointers away. New blocks need no check, since keeping one changes an older block. */
#pragma once

void reach_remember(void);

/* Marks the globals whose blocks have changed. */
void reach_compare(void);

/* Gives the blocks of the globals that are to be put back what they held. */
void reach_put_back(void);
