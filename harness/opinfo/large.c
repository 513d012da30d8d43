#include "opinfo/large.h"

#include "opinfo/call.h"
#include "opinfo/compare.h"
#include "opinfo/findings.h"
#include "opinfo/memory_checks.h"

#include <math.h>

enum {
    MOST_REARRANGED_ELEMENTS = 300000
};

/* Nothing is known of how its errors grow, so they are measured against the largest element. */
static void loosen(struct opinfo_value *expected)
{
    int64_t count = is_tensor(expected) ? opinfo_count(&expected->tensor) : 0;
    long double largest = 0;
    for (int64_t i = 0; i < count; i++)
        largest = fmaxl(largest, fabsl(opinfo_get(&expected->tensor, i)));
    for (int64_t i = 0; i < count; i++)
        for (int part = 0; part < dtype_parts(opinfo_dtype_of(&expected->tensor)); part++)
            tensor_set_exact(expected, i, part, tensor_part(&expected->tensor, i, part), largest);
    for (size_t i = 0; i < expected->count; i++)
        loosen(expected->items[i]);
}

/* Returns false if the operator may refuse the sample, and has. */
static bool call_whole(struct plan plan)
{
    plan.is_whole = true;
    const struct opinfo_value *plain = plain_result(test.sample), *result = call_perform(plan);
    if (test.sample->is_guessed && result->kind == OPINFO_ERROR) {
        opinfo_decline(text("it refuses a large sample: %s", result->text));
        return false;
    }
    compare_with_reference(plan.how, result, plain);
    return true;
}

void check_large(struct sample *sample)
{
    bool repeats = sample->periods.count > 0;
    int64_t elements = value_whole_elements(sample->arguments, &sample->periods);
    if (elements > MAX_ELEMENTS)
        give_up("%s: the sample \"%s\" has more than %d elements; each axis that is as long as a "
                "period repeats too",
                test.op.name, sample->label, MAX_ELEMENTS);
    /* The check `reference` has tried an elementwise operator on enough numbers. */
    sample->excuses_plain_faults = op_operands(&test.op) > 0;
    if (sample->is_guessed && !repeats)
        loosen(sample_expected(sample));
    if (!repeats || !sample->excuses_plain_faults) {
        if (!sample->is_guessed || plain_result(sample)->kind != OPINFO_ERROR)
            compare_with_reference("", plain_result(sample), NULL);
    }
    if (((repeats || sample->is_guessed) && !call_whole((struct plan){""})) ||
        elements > MOST_REARRANGED_ELEMENTS)
        return;
    call_whole(
        plan_for_inputs("with tensors that end at a guard page, ", CONTIGUOUS, BEFORE_GUARD));
    int ndim = value_ndim(sample->arguments);
    enum layout layout = ndim > 2 ? CHANNELS_LAST : ndim == 2 ? TRANSPOSED : STRIDED;
    if (takes_any_strides())
        call_whole(
            plan_for_inputs(text("with %s inputs, ", layout_name(layout)), layout, AFTER_GUARD));
}
