/* The checks that give the operator the same numbers in other layouts and at other addresses. */
#pragma once

#include "opinfo/test.h"

void check_noncontiguous(struct sample *sample);
void check_placement(struct sample *sample);
void check_out(struct sample *sample);
void check_inplace(struct sample *sample);

/* Whether other checks may pass it tensors that are not contiguous. */
bool takes_any_strides(void);
