/* Puts values into words for the message of a failure. The text lives until the check ends. */
#pragma once

#include "opinfo/value.h"

const char *number_text(enum opinfo_dtype dtype, long double number);
const char *element_text(const DLTensor *tensor, int64_t index);
const char *type_text(const struct opinfo_value *value, const struct periods *periods);
const char *value_text(const struct opinfo_value *value);
const char *sample_text(const struct opinfo_value *value, const struct periods *periods);
