/* The reports that a suite is asked to write by itself: --xml, --output and their like. */
#pragma once

#include "agent/criterion/library.h"

bool outputs_requested(void);
void outputs_write(struct criterion_global_stats *stats);
