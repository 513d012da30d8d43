/* The expressions of -k and -m: words, `not`, `and`, `or` and parentheses. */
#pragma once

#include <stdbool.h>

typedef bool word_test(const void *context, const char *word);

bool expression_is_valid(const char *text);

/* An empty expression holds. */
bool expression_holds(const char *text, word_test *holds, const void *context);
