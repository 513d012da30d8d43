#include "opinfo/families/common.h"

#include "opinfo/test.h"

#include <math.h>

void refuse_sample(const char *fault)
{
    give_up("%s: a sample %s; list it under .errors", test.op.name, fault);
}

const DLTensor *optional_tensor(arguments_t arguments, int position, const char *key)
{
    const struct opinfo_value *item = opinfo_item(arguments, position, key);
    return is_tensor(item) ? &item->tensor : NULL;
}

double number_at(const struct opinfo_value *value, int i, double absent)
{
    if (value && value->kind == OPINFO_LIST)
        return opinfo_number(value, value->count == 1 ? 0 : i, NULL, absent);
    return value && value->kind != OPINFO_NONE ? value->number : absent;
}

struct opinfo_value *tensor_like(const DLTensor *x, const DLTensor *shaped)
{
    return opinfo_new_tensor(opinfo_dtype_of(x), shaped->ndim, shaped->shape);
}

int64_t span(const int64_t *shape, int from, int to)
{
    int64_t count = 1;
    for (int axis = from; axis < to; axis++)
        count *= shape[axis];
    return count;
}

long double *elements_of(const DLTensor *x)
{
    if (!x)
        return NULL;
    int64_t count = opinfo_count(x);
    long double *elements = scratch(count, sizeof *elements);
    for (int64_t i = 0; i < count; i++)
        elements[i] = opinfo_get(x, i);
    return elements;
}

struct sum sum_of(const long double *x, int64_t count)
{
    struct sum sum = {real_of(0)};
    for (int64_t i = 0; i < count; i++)
        sum = (struct sum){plus(sum.value, real_of(x[i])), sum.scale + fabsl(x[i])};
    return sum;
}

void sum_add_product(struct sum *sum, long double x, long double y)
{
    sum->value = plus(sum->value, times(real_of(x), real_of(y)));
    sum->scale += fabsl(x * y);
}

struct real squares_about(const long double *x, int64_t count, struct real centre)
{
    struct real sum = real_of(0);
    for (int64_t i = 0; i < count; i++) {
        struct real gap = minus(real_of(x[i]), centre);
        sum = plus(sum, times(gap, gap));
    }
    return sum;
}

long double drift_of(int64_t terms)
{
    return test.dtype & (OPINFO_FLOAT16 | OPINFO_BFLOAT16) ? 1 : fmaxl(1, sqrtl(terms) / 4);
}

struct real exponentiate(struct real *x, int64_t count, long double *top)
{
    struct real sum = real_of(0);
    *top = -INFINITY;
    for (int64_t i = 0; i < count; i++)
        *top = fmaxl(*top, real_value(x[i]));
    for (int64_t i = 0; i < count; i++)
        sum = plus(sum, x[i] = real_apply(mpfr_exp, minus(x[i], real_of(*top))));
    return sum;
}
