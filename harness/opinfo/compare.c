#include "opinfo/compare.h"

#include "opinfo/findings.h"
#include "opinfo/value_text.h"

#include <math.h>
#include <string.h>

enum {
    MOST_REPEATED_FAILURES = 1000
};

/* Whether `a` has the shape of `b`, or the whole one that `b` stands for. */
static bool fits_shape(const DLTensor *a, const DLTensor *b)
{
    bool is_whole = a->ndim == b->ndim;
    for (int axis = 0; is_whole && axis < a->ndim; axis++)
        is_whole = a->shape[axis] == periods_whole_size(&test.sample->periods, b->shape[axis]);
    return is_whole || tensor_same_shape(a, b);
}

static bool same_type(const struct opinfo_value *a, const struct opinfo_value *b)
{
    if (!a || !b || a->kind != b->kind || a->count != b->count)
        return false;
    for (size_t i = 0; a->kind == OPINFO_DICTIONARY && i < a->count; i++)
        if (!opinfo_item(b, -1, a->items[i]->key))
            return false;
    return !is_tensor(a) || (opinfo_dtype_of(&a->tensor) == opinfo_dtype_of(&b->tensor) &&
                             fits_shape(&a->tensor, &b->tensor));
}

/* Returns the item of `other` that corresponds to item `i`. Both values have the same type. */
static const struct opinfo_value *counterpart(const struct opinfo_value *value, size_t i,
                                              const struct opinfo_value *other)
{
    return value->kind == OPINFO_DICTIONARY ? opinfo_item(other, -1, value->items[i]->key)
                                            : other->items[i];
}

static const char *item_name(const struct opinfo_value *value, size_t i)
{
    return value->items[i]->key ? value->items[i]->key : text("item %zu", i);
}

/* Returns the next element of `a` that is another number in `b`, or else the number of elements. */
static int64_t next_other_number(const DLTensor *a, const DLTensor *b, int64_t index)
{
    for (int64_t count = opinfo_count(a); (index = tensor_next_difference(a, b, index)) < count;
         index++) {
        for (int part = 0; part < 2; part++) {
            long double x = tensor_part(a, index, part),
                        y = tensor_part(b, index_in_piece(a, b, index), part);
            if (!(isnan(x) && isnan(y)) && (x != y || !signbit(x) != !signbit(y)))
                return index;
        }
    }
    return index;
}

const char *difference(const struct opinfo_value *got, const struct opinfo_value *expected)
{
    if (!same_type(got, expected))
        return text("got %s, expected %s", type_text(got, NULL),
                    type_text(expected, &test.sample->periods));
    if (got->number != expected->number && !(isnan(got->number) && isnan(expected->number)))
        return text("got %s, expected %s", value_text(got), value_text(expected));
    const DLTensor *a = &got->tensor, *b = &expected->tensor;
    int64_t index = is_tensor(got) ? next_other_number(a, b, 0) : 0;
    if (is_tensor(got) && index < opinfo_count(a))
        return text("element %lld: got %s, expected %s", (long long)index, element_text(a, index),
                    element_text(b, index_in_piece(a, b, index)));
    for (size_t i = 0; i < expected->count; i++) {
        const char *found = difference(counterpart(expected, i, got), expected->items[i]);
        if (found)
            return text("%s: %s", item_name(expected, i), found);
    }
    return NULL;
}

/* An infinity counts as the first number past the largest, so that a result near the overflow
 * threshold is held to the same tolerance as any other. */
static long double error_in_ulps(enum opinfo_dtype dtype, long double got, long double exact,
                                 long double magnitude)
{
    if (got == exact || (isnan(got) && isnan(exact)))
        return 0;
    if (isnan(got) || !isfinite(exact))
        return INFINITY;
    long double past = ldexpl(1, format_of(dtype)->top);
    if (isinf(got) && dtype_round(dtype, exact) == got)
        return 0;
    return fabsl((isinf(got) ? copysignl(past, got) : got) - exact) / dtype_ulp(dtype, magnitude);
}

/* Returns NULL if the number passes, or else a text that says how far off it is. */
static const char *verdict_on(enum opinfo_dtype dtype, long double got, long double exact,
                              long double scale)
{
    const struct format *format = format_of(dtype);
    if (!format->precision) /* An integer result that does not fit is undefined. */
        return got == exact || !(exact >= format->lowest && exact <= format->highest)
                   ? NULL
                   : "integers must be exact";
    if (got == 0 && exact == 0 && !signbit(got) != !signbit(exact))
        return op_operands(&test.op) && !(test.op.traits & OPINFO_ANY_ZERO)
                   ? "0 ULPs, but the sign of zero is wrong"
                   : NULL;
    if (got == exact)
        return NULL;
    long double magnitude = fmaxl(fabsl(exact), fmaxl(isfinite(scale) ? scale : 0, test.op.floor));
    long double ulps = error_in_ulps(dtype, got, exact, magnitude);
    long double relative = test.op.relative * magnitude / dtype_ulp(dtype, magnitude);
    long double allowed = fmaxl(test.op.ulps, isfinite(relative) ? fmaxl(relative, 0.5L) : 0);
    allowed *= test.sample->leeway;
    return ulps <= allowed ? NULL : text("error %.3Lg ULPs, allowed %.3Lg", ulps, allowed);
}

static bool is_fence(const DLTensor *tensor, int64_t index)
{
    const unsigned char *bytes = opinfo_address(tensor, index);
    return tensor->dtype.bits > 8 && bytes[0] == FENCE_PATTERN &&
           memcmp(bytes, bytes + 1, tensor->dtype.bits / 8 - 1) == 0;
}

static void report_element(const char *what, const DLTensor *got, const DLTensor *expected,
                           int64_t index, const char *verdict)
{
    long double operands[2] = {0};
    int count = op_operands(&test.op);
    int64_t in_piece = index_in_piece(got, expected, index);
    if (count)
        operands_at(test.sample->arguments, expected, in_piece, operands);
    struct finding *finding = findings_add(count ? operands : NULL);
    if (!finding)
        return;
    const char *place = text("element %lld", (long long)index);
    if (count)
        place = text("%s%s(%s%s%s)", test.sample->periods.count ? text("%s, ", place) : "",
                     test.op.name, number_text(test.dtype, operands[0]), count == 2 ? ", " : "",
                     count == 2 ? number_text(test.dtype, operands[1]) : "");
    if (is_fence(got, index))
        verdict = "it was not written, or comes from outside a tensor";
    finding->message = text("%s%s: got %s, expected %s (%s)", what, place, element_text(got, index),
                            element_text(expected, in_piece), verdict);
}

static const char *verdict_at(const DLTensor *got, int64_t index,
                              const struct opinfo_value *expected)
{
    const struct node *node = node_of(expected);
    enum opinfo_dtype dtype = opinfo_dtype_of(got);
    int64_t in_piece = index_in_piece(got, &expected->tensor, index);
    const char *verdict = NULL;
    for (int part = 0, parts = dtype_parts(dtype); part < parts && !verdict; part++) {
        int64_t at = in_piece * parts + part;
        verdict = verdict_on(dtype, tensor_part(got, index, part),
                             node->exact ? node->exact[at]
                                         : tensor_part(&expected->tensor, in_piece, part),
                             node->exact ? node->scale[at] : 0);
    }
    return verdict;
}

static void compare_tensors(const char *what, const DLTensor *got,
                            const struct opinfo_value *expected, const DLTensor *plain)
{
    int64_t count = opinfo_count(got);
    int64_t failures_left = test.check.takes == LARGE_SAMPLES ? MOST_REPEATED_FAILURES : count;
    for (int64_t i = 0;
         failures_left > 0 && (i = plain ? next_other_number(got, plain, i) : i) < count; i++) {
        const char *verdict = verdict_at(got, i, expected);
        if (!verdict || (plain && test.sample->excuses_plain_faults &&
                         verdict_at(plain, index_in_piece(got, plain, i), expected)))
            continue;
        report_element(what, got, &expected->tensor, i, verdict);
        failures_left--;
    }
}

static void compare_values(const char *what, const struct opinfo_value *got,
                           const struct opinfo_value *expected, const struct opinfo_value *plain)
{
    if (!same_type(plain, expected))
        plain = NULL;
    if (!same_type(got, expected) || got->number != expected->number) {
        opinfo_fail("%s%s", what, difference(got, expected));
        return;
    }
    if (is_tensor(got))
        compare_tensors(what, &got->tensor, expected, plain ? &plain->tensor : NULL);
    for (size_t i = 0; i < expected->count; i++)
        compare_values(text("%s%s: ", what, item_name(expected, i)), counterpart(expected, i, got),
                       expected->items[i], plain ? counterpart(expected, i, plain) : NULL);
}

void compare_with_reference(const char *what, const struct opinfo_value *got,
                            const struct opinfo_value *plain)
{
    if (!plain || got->kind == OPINFO_ERROR || difference(got, plain))
        compare_values(what, got, sample_expected(test.sample), plain);
}
