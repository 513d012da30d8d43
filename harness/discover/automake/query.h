/* Asking make about one Makefile. It builds and changes nothing. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/map.h"
#include "base/string_list.h"

#include <stdint.h>

/* What a recipe sees. */
struct make_view {
    struct map variables;           /* The expanded values of those that tests depend on. */
    struct string_list environment; /* NAME=VALUE for what is exported to it. */
};

/* Valid when zeroed. */
struct make_answer {
    struct buffer text, text_of_targets; /* The maps point into these. */
    struct make_view common;
    struct map views; /* By target, if targets may differ. */
    struct map rules; /* From a target to its prerequisites. */
};

/* `environment` has NAME=VALUE for what a make above this one exports. */
MUST_CHECK bool make_query(const char *folder, const struct string_list *environment,
                           int64_t limit_us, struct make_answer *answer, struct error *error);

/* `target` is "check-recursive" or the log of a test. */
const struct make_view *make_view_of(const struct make_answer *answer, const char *target);

/* The value of the variable with that name, without blanks around it. Never NULL. */
const char *make_value(const struct make_view *view, const char *name_format, ...)
    PRINTF_LIKE(2, 3);

void make_add_words(struct string_list *words, const char *text);

/* Those that only order the target follow a word "|". */
void make_add_prerequisites(struct string_list *words, const struct make_answer *answer,
                            const char *target);
void make_answer_release(struct make_answer *answer);
