#pragma once

/* Call this before the fork. */
void cmocka_prepare(void);
