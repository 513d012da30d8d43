/* Compares results, and puts values into words. Differences become findings. */
#pragma once

#include "opinfo/test.h"

/* `what` leads each message, and may be empty. With `excuse`, an element also passes if it is just
 * the same there, so that a fault of the plain call is reported once, by `reference`. */
void compare_with_reference(const char *what, const struct opinfo_value *got,
                            const struct opinfo_value *excuse);

/* NULL if the two are the same, NaN for NaN and zero for zero; else their first difference. */
const char *difference(const struct opinfo_value *got, const struct opinfo_value *expected);

const char *value_text(const struct opinfo_value *value);

/* The operands that give this element of the current sample's elementwise result. */
void operands_at(const struct opinfo_value *arguments, const DLTensor *result, int64_t index,
                 long double *operands);
