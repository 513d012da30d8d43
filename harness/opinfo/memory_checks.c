#include "opinfo/memory_checks.h"

#include "opinfo/c_backend.h"
#include "opinfo/call.h"
#include "opinfo/compare.h"
#include "opinfo/filling.h"
#include "opinfo/findings.h"

enum {
    MOST_EXPANDED_ELEMENTS = 2500,
    EXPANDED_LEEWAY = 32 /* The rounding errors of equal terms do not cancel. */
};

enum whom {
    FIRST_TENSOR = 1 << 0,
    OTHER_TENSORS = 1 << 1,
    ALL_TENSORS = FIRST_TENSOR | OTHER_TENSORS
};

/* A fault that is known for one check must not fail another. */
static bool has_no_known_fault(const char *check)
{
    for (size_t i = 0; test.op.known && test.op.known[i]; i++)
        if (known_applies(test.op.known[i], &test.op, test.dtype, check))
            return false;
    return true;
}

bool takes_any_strides(void)
{
    return !test.op.dense && has_no_known_fault("noncontiguous");
}

/* Makes the tensor constant along the axis, unless that could make the sample invalid. */
static bool expand(struct opinfo_value *value, int axis_from_end)
{
    DLTensor *tensor = &value->tensor;
    int axis = tensor->ndim - 1 - axis_from_end;
    if (axis < 0 || tensor->shape[axis] < 2 || !may_repeat_along(value, axis))
        return false;
    tensor_fill_from(tensor, &tensor_resized(tensor, axis, 1)->tensor);
    node_of(value)->expanded_axes = 1U << axis;
    return true;
}

/* Stride 0 needs equal numbers, so this makes a sample of its own. */
static void try_expanded(struct sample *sample, enum whom whom, int axis_from_end)
{
    struct sample *made = sample_like(sample);
    struct tensor_list inputs = inputs_of(made->arguments);
    unsigned done = 0;
    for (size_t i = 0; i < inputs.count; i++) {
        enum whom this = i == 0 ? FIRST_TENSOR : OTHER_TENSORS;
        if (whom & this && expand(inputs.items[i], axis_from_end))
            done |= this;
    }
    made->excuses_plain_faults = true;
    made->leeway = op_operands(&test.op) ? 1 : EXPANDED_LEEWAY;
    if (!test.op.reference && test.op.family != &opinfo_indexing) /* A mask can decide a size. */
        made->shaped_like = sample;
    test.sample = made;
    if (done == whom && plain_result(made)->kind != OPINFO_ERROR)
        call_and_compare(plan_for_inputs(text("with %s %s along dim %d, ",
                                              whom == ALL_TENSORS    ? "inputs"
                                              : whom == FIRST_TENSOR ? "the first input"
                                                                     : "the later inputs",
                                              layout_name(EXPANDED), -1 - axis_from_end),
                                         EXPANDED, AFTER_GUARD));
    test.sample = sample;
}

/* NumPy has such tensors and PyTorch has not, so a kernel may refuse them. */
static void try_reversed(struct sample *sample)
{
    struct plan plan =
        plan_for_inputs(text("with %s inputs, ", layout_name(REVERSED)), REVERSED, AFTER_GUARD);
    const struct opinfo_value *plain = plain_result(sample), *result = call_perform(plan);
    if (result->kind != OPINFO_ERROR)
        compare_with_reference(plan.how, result, plain);
}

void check_noncontiguous(struct sample *sample)
{
    int ndim = value_ndim(sample->arguments);
    bool has_several = tensors_of(sample->arguments).count > 1;
    for (enum layout layout = STRIDED; layout < REVERSED; layout++) {
        const char *name = layout_name(layout);
        if (!layout_suits(layout, ndim))
            continue;
        call_and_compare(plan_for_inputs(text("with %s inputs, ", name), layout, AFTER_GUARD));
        if (!has_several)
            continue;
        call_and_compare(
            (struct plan){text("with only the first input %s, ", name), .first = {layout}});
        call_and_compare(
            (struct plan){text("with only the later inputs %s, ", name), .rest = {layout}});
    }
    if (ndim > 0 && test.op.backend == &c_backend)
        try_reversed(sample);
    int64_t elements = value_elements(sample->arguments);
    for (int axis = 0; axis < ndim && elements > 0 && elements <= MOST_EXPANDED_ELEMENTS; axis++)
        for (enum whom whom = FIRST_TENSOR; whom <= ALL_TENSORS; whom++)
            try_expanded(sample, whom, axis);
}

void check_placement(struct sample *sample)
{
    /* Another back end lets the library place the output only in this variant. */
    enum opinfo_variant variant = test.op.variants & OPINFO_OUT &&
                                          test.op.family != &opinfo_module &&
                                          has_no_known_fault("out")
                                      ? OPINFO_OUT
                                      : OPINFO_FUNCTION;
    const struct form shifted = {.place = SHIFTED};
    const struct plan plans[] = {
        plan_for_inputs("with unaligned tensors, ", CONTIGUOUS, SHIFTED),
        {"with only the first input unaligned, ", .first = shifted},
        {"with all but the first input unaligned, ", .rest = shifted, .out = shifted},
        plan_for_inputs("with tensors that end at a guard page, ", CONTIGUOUS, BEFORE_GUARD),
    };
    for (size_t i = 0; i < LENGTH_OF(plans); i++) {
        struct plan plan = plans[i];
        plan.variant = variant;
        call_and_compare(plan);
    }
    /* Only bounds count here, since `noncontiguous` judges the values. */
    for (enum layout layout = STRIDED; layout <= CHANNELS_LAST && takes_any_strides(); layout++)
        if (layout_suits(layout, value_ndim(sample->arguments)))
            call_perform(plan_for_inputs(
                text("with %s inputs that end at a guard page, ", layout_name(layout)), layout,
                BEFORE_GUARD));
}

void check_out(struct sample *sample)
{
    int ndim = value_ndim(result_model(sample));
    for (enum layout layout = CONTIGUOUS; layout <= (test.op.dense ? CONTIGUOUS : CHANNELS_LAST);
         layout++)
        if (layout_suits(layout, ndim))
            call_and_compare((struct plan){text("with a %s output, ", layout_name(layout)),
                                           OPINFO_OUT, .out = {layout}});
}

static bool fits_in_place(const struct opinfo_value *first, const struct opinfo_value *result)
{
    return is_tensor(first) && is_tensor(result) &&
           opinfo_dtype_of(&first->tensor) == opinfo_dtype_of(&result->tensor) &&
           tensor_same_shape(&first->tensor, &result->tensor);
}

void check_inplace(struct sample *sample)
{
    const struct opinfo_value *model = result_model(sample);
    if (!sample->arguments->count || !fits_in_place(sample->arguments->items[0], model)) {
        opinfo_decline("the result has another dtype or shape than the first argument");
        return;
    }
    for (enum layout layout = CONTIGUOUS; layout <= (test.op.dense ? CONTIGUOUS : TRANSPOSED);
         layout++) {
        struct plan plan =
            plan_for_inputs(text("in place and %s, ", layout_name(layout)), layout, AFTER_GUARD);
        plan.variant = OPINFO_INPLACE;
        if (layout_suits(layout, value_ndim(model)))
            call_and_compare(plan);
    }
}
