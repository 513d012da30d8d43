/* The check `large`, for sizes at which kernels start threads or work in blocks. */
#pragma once

#include "opinfo/test.h"

void check_large(struct sample *sample);
