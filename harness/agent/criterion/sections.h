/* ELF sections of the loaded program and libraries, where Criterion's macros leave report hooks. */
#pragma once

#include <stddef.h>

typedef void section_visitor(const char *name, void *start, size_t size);

/* Visits every section that is in memory, except those of the library that holds `excluded`. */
void sections_visit(section_visitor *visit, const void *excluded);
