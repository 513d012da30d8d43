/* One call of the operator on the current sample. Every call is also checked for changed inputs,
 * and for reads and writes outside its tensors. */
#pragma once

#include "opinfo/test.h"

struct plan {
    const char *how;             /* Starts the message of a failure. May be NULL. */
    enum opinfo_variant variant; /* 0 means OPINFO_FUNCTION. */
    const char *alias;
    /* Of the first tensor, the others and the output. A call has no unguarded tensor, so that place
     * means AFTER_GUARD. */
    struct form first, rest, out;
    bool is_whole; /* Repeats the sample to its full size. That result lasts until the next call. */
};

struct opinfo_value *call_perform(struct plan plan);
struct opinfo_value *plain_result(struct sample *sample);

/* A value that is shaped like the sample's result. */
const struct opinfo_value *result_model(struct sample *sample);

/* Performs the call, whose every element must be right, or as the plain call gave it. */
void call_and_compare(struct plan plan);

/* A plan with one layout and place for all inputs. The output gets the place. */
struct plan plan_for_inputs(const char *how, enum layout layout, enum place place);

/* For a consumer, which makes its own calls. `written` is NULL, or an input that may change. */
void call_check_inputs(const char *how, const struct opinfo_value *used,
                       const struct opinfo_value *written);
void call_check_bounds(const char *how, const char *what, const struct opinfo_value *value);
