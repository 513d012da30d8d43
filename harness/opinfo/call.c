#include "opinfo/call.h"

#include "opinfo/compare.h"
#include "opinfo/findings.h"

#include <math.h>

void call_check_bounds(const char *how, const char *what, const struct opinfo_value *value)
{
    ptrdiff_t offset;
    const char *verb = is_tensor(value) ? tensor_trespass(value, &offset) : NULL;
    struct finding *finding = verb ? findings_add_trespass() : NULL;
    if (finding)
        finding->message =
            text("%s%s outside %s, at byte %td from its first element", how, verb, what, offset);
    for (size_t i = 0; i < value->count; i++)
        call_check_bounds(how, what, value->items[i]);
}

void call_check_inputs(const char *how, const struct opinfo_value *used,
                       const struct opinfo_value *written)
{
    const struct opinfo_value *before = test.sample->arguments;
    for (size_t i = 0; i < before->count; i++) {
        const struct opinfo_value *item = used->items[i];
        const char *name = item->key ? text("its input %s", item->key) : text("its input %zu", i);
        const char *change =
            item == written || item == state_of(used) ? NULL : difference(item, before->items[i]);
        call_check_bounds(how, name, item);
        if (change)
            opinfo_fail("%schanged %s: %s", how, name, change);
    }
}

static struct form guarded(struct form form)
{
    return (struct form){form.layout, form.place == UNGUARDED ? AFTER_GUARD : form.place};
}

/* A NaN survives in a kernel that adds to its output, or scales it by 0, without clearing it. */
static void fill_with_nan(struct opinfo_value *out)
{
    for (int64_t i = 0, count = is_tensor(out) ? opinfo_count(&out->tensor) : 0; i < count; i++)
        if (format_of(opinfo_dtype_of(&out->tensor))->precision)
            opinfo_set(&out->tensor, i, NAN);
    for (size_t i = 0; i < out->count; i++)
        fill_with_nan(out->items[i]);
}

struct opinfo_value *call_perform(struct plan plan)
{
    const char *how = plan.how ? plan.how : "";
    const struct periods *periods = plan.is_whole ? &test.sample->periods : NULL;
    const struct opinfo_value *model =
        plan.variant == OPINFO_OUT ? result_model(test.sample) : NULL;
    storage_recycle();
    if (plan.out.place == BEFORE_GUARD)
        plan.out.place = OUTPUT_BEFORE_GUARD;
    test.output = (struct arrangement){guarded(plan.out), guarded(plan.out), periods};
    struct opinfo_call call = {
        plan.variant ? plan.variant : OPINFO_FUNCTION, plan.alias,
        value_arranged(test.sample->arguments,
                       (struct arrangement){guarded(plan.first), guarded(plan.rest), periods}),
        .is_large = test.check.takes == LARGE_SAMPLES && !test.is_trial};
    if (plan.variant == OPINFO_INPLACE)
        call.out = call.arguments->items[0];
    if (model)
        fill_with_nan(call.out = value_blank(model, test.output));
    storage_set_last_words(text("%son the sample: %s\n", how, test.sample->label));
    struct opinfo_value *result = op_backend(&test.op).call(&test.op, &call);
    storage_set_last_words(NULL);
    if (!result)
        give_up("%s: the back end returned NULL", test.op.name);
    call_check_bounds(how, "the output", call.out ? call.out : result);
    call_check_inputs(how, call.arguments, call.out);
    if (call.out && result->kind != OPINFO_ERROR) {
        const char *change = difference(result, call.out);
        if (change)
            opinfo_fail("%sreturned something else than it wrote: %s", how, change);
        result = call.out;
    }
    return with_state(plan.is_whole ? result : value_copy(result), call.arguments);
}

struct opinfo_value *plain_result(struct sample *sample)
{
    if (!sample->plain)
        sample->plain = call_perform((struct plan){0});
    return sample->plain;
}

const struct opinfo_value *result_model(struct sample *sample)
{
    const struct opinfo_value *plain = plain_result(sample);
    return plain->kind == OPINFO_ERROR ? sample_expected(sample) : plain;
}

void call_and_compare(struct plan plan)
{
    const struct opinfo_value *plain = plain_result(test.sample);
    compare_with_reference(plan.how, call_perform(plan), plain);
}

struct plan plan_for_inputs(const char *how, enum layout layout, enum place place)
{
    return (struct plan){how, .first = {layout, place}, .rest = {layout, place},
                         .out.place = place};
}
