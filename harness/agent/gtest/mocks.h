/* gMock reports leaked mocks from the destructor of a static registry. A suite of any framework may
 * use it. */
#pragma once

#include <stdbool.h>

/* Call this in the server. It makes each test run that destructor, if it has a symbol. */
void mocks_keep_leak_check(void);

/* Call this in a fork that will not tear down the set-up so far, whose mocks are thus no leaks.
 * Returns false if the program has no symbols for that, or no gMock. */
bool mocks_allow_leaks_so_far(void);
