/* Asking make about one Makefile. It builds and changes nothing. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/map.h"
#include "base/string_list.h"

#include <stdint.h>

/* Valid when zeroed. */
struct make_answer {
    struct buffer text;             /* The maps point into this. */
    struct map variables;           /* The expanded values of those that tests depend on. */
    struct map rules;               /* From a target to its prerequisites. */
    struct string_list environment; /* NAME=VALUE for what the Makefile exports. */
};

MUST_CHECK bool make_query(const char *folder, int64_t limit_us, struct make_answer *answer,
                           struct error *error);

/* The value of the variable with that name, without blanks around it. Never NULL. */
const char *make_value(const struct make_answer *answer, const char *name_format, ...)
    PRINTF_LIKE(2, 3);

void make_add_words(struct string_list *words, const char *text);
void make_answer_release(struct make_answer *answer);
