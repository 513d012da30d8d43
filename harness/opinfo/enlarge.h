/* Makes large samples for an operator that has only small ones of its own. */
#pragma once

/* Replaces the test's samples. There may be none afterwards. */
void enlarge_samples(void);
