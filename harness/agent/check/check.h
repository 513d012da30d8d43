#pragma once

/* Call this before the fork. */
void check_prepare(void);
