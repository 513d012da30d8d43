/* Softmax and its logarithm, called as op(x, dim=). */
#include "opinfo/families/common.h"
#include "opinfo/test.h"

#include <math.h>

/* A row far from 0 needs its maximum subtracted, and a masked start upsets a running maximum. */
#define SAMPLES                                                                            \
    {"[], dim=0; [1], dim=0; [7], dim=0; [3,5], dim=-1; [3,5], dim=0; [2,3,4], dim=1;"     \
     "[0,3], dim=1; [2,0], dim=1; masked[4,70], dim=1",                                    \
     "[2,3], dim=2; [2,3], dim=-3",                                                        \
     "[2,17,2,3], dim=1; [2,2,3,33], dim=-1; [3,16], dim=1; [1031], dim=0; [67,9], dim=0;" \
     "near(1000)[2,19], dim=1; near(-1000)[2,19], dim=1; near(1000)[3,19], dim=0;"         \
     "wide[9,5], dim=1; edge[40,2], dim=1; masked[2,300], dim=1; all(3)[2,9], dim=1",      \
     "[66071], dim=0; masked[2,8221], dim=1; [4099,3], dim=0; [8221%7,19], dim=1;"         \
     "[3,66071%7], dim=0; [66071%7,3], dim=1; [67%7,5,521%11], dim=1"}

static const struct operation operations[] = {{"softmax", SAMPLES}, {"log_softmax", SAMPLES}};

/* The rounding of x - top is an absolute error of the exponent, and so a relative one of softmax.
 */
static void compute_row(struct opinfo_value *result, const long double *x, int64_t first,
                        int64_t length, int64_t step)
{
    struct real *terms = scratch(length, sizeof *terms);
    long double top, drift = drift_of(length);
    for (int64_t i = 0; i < length; i++)
        terms[i] = real_of(x[first + i * step]);
    struct real total = exponentiate(terms, length, &top), logarithm = real_apply(mpfr_log, total);
    bool is_logarithm = test.operation == &operations[1];
    for (int64_t i = 0, at = first; i < length; i++, at += step) {
        long double exact =
            real_value(is_logarithm ? minus(minus(real_of(x[at]), real_of(top)), logarithm)
                                    : over(terms[i], total));
        opinfo_set_exact(result, at, exact,
                         is_logarithm ? drift : exact * (drift + (top - x[at]) / 4));
    }
}

static struct opinfo_value *reference(arguments_t arguments)
{
    const DLTensor *x = tensor_argument(arguments, 0);
    const long double *elements = elements_of(x);
    int axis = tensor_axis(x, opinfo_number(arguments, 1, "dim", -1));
    int64_t length = x->ndim ? x->shape[axis] : 1, step = span(x->shape, axis + 1, x->ndim);
    struct opinfo_value *result = tensor_like(x, x);
    for (int64_t row = 0; row * length < opinfo_count(x); row++)
        compute_row(result, elements, row / step * step * length + row % step, length, step);
    return result;
}

const struct opinfo_family opinfo_softmax = {OPERATIONS(operations), .ulps = 8,
                                             .reference = reference};
