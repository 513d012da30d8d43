/* What the agent can learn from the files of the running program, without libelf. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Looks for each name in the symbol table of the program, which stripping removes. The address of a
 * name that is not found is NULL. */
void image_find_own_symbols(const char *const *names, void **addresses, size_t count);

/* Visits each variable in that table. */
typedef void variable_visitor(const char *name, void *start, size_t size);
void image_each_own_variable(variable_visitor *visit);

/* Visits each loaded section of the program and its libraries. `base` is the library's address. */
typedef void section_visitor(const char *name, void *start, size_t size, uintptr_t base);
void image_each_section(section_visitor *visit);

/* Visits each place among the variables without an initial value that has room for `size` bytes,
 * until `visit` returns true. */
void image_search_variables(size_t size, bool (*visit)(void *place));

/* Whether a sanitizer or a coverage tool has work to do at exit. */
bool image_is_instrumented(void);
