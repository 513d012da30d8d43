/* This process's own memory, as /proc/self/maps gives it. */
#pragma once

#include <stddef.h>

typedef void mapping_visitor(char *start, size_t bytes, void *context);

/* Visits each mapping that has exactly these permissions, such as "rw-p". */
void mappings_each(const char *permissions, mapping_visitor *visit, void *context);
