#pragma once

#include <stdint.h>

#define MILLISECOND_US INT64_C(1000)
#define SECOND_US INT64_C(1000000)

/* The monotonic clock, which all processes of a machine share. */
int64_t clock_now_us(void);
