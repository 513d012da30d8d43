/* SLEEF's functions of 128-bit vectors, within the error bounds and ranges of its reference manual.
 * Each has the instruction set that SLEEF picks for this processor. */
#include "formulas.h"

#include <float.h>
#include <math.h>
#include <sleef.h>
#include <string.h>

union vector {
    __m128 f4;
    __m128d d2;
};

typedef union vector function_of_vectors(union vector x, union vector y);

/* The last vector is filled up with zeros. */
static const char *apply(function_of_vectors *function, enum opinfo_dtype dtype,
                         const struct opinfo_value *arguments, DLTensor *out)
{
    const DLTensor *x = &arguments->items[0]->tensor,
                   *y = &arguments->items[arguments->count - 1]->tensor;
    if (opinfo_dtype_of(x) != dtype)
        return "takes another dtype";
    size_t bytes = (size_t)opinfo_count(out) * out->dtype.bits / 8;
    for (size_t done = 0; done < bytes; done += sizeof(union vector)) {
        size_t length = bytes - done < sizeof(union vector) ? bytes - done : sizeof(union vector);
        union vector first = {0}, second = {0};
        memcpy(&first, (char *)x->data + done, length);
        memcpy(&second, (char *)y->data + done, length);
        union vector result = function(first, second);
        memcpy((char *)out->data + done, &result, length);
    }
    return NULL;
}

#define DTYPE_f4 OPINFO_FLOAT32
#define DTYPE_d2 OPINFO_FLOAT64
#define OPERANDS_unary(type) x.type
#define OPERANDS_binary(type) x.type, y.type

#define DESCRIBE(name, type, arity, exact, ...)                                            \
    static union vector call_##name(union vector x, union vector y)                        \
    {                                                                                      \
        (void)y;                                                                           \
        return (union vector){.type = Sleef_##name(OPERANDS_##arity(type))};               \
    }                                                                                      \
    static const char *kernel_##name(const struct opinfo_value *arguments, DLTensor *out)  \
    {                                                                                      \
        return apply(call_##name, DTYPE_##type, arguments, out);                           \
    }                                                                                      \
    OPINFO(#name, .kernel = kernel_##name, .dtypes = DTYPE_##type, .untested_dtypes = ~0U, \
           .dense = true, .exact_##arity = exact, .ulps = __VA_ARGS__)

/* The arguments are the name, its suffix, the arity, the reference and the ULPs. */
#define FLOAT(name, suffix, ...) DESCRIBE(name##f4##suffix, f4, __VA_ARGS__)
#define DOUBLE(name, suffix, ...) DESCRIBE(name##d2##suffix, d2, __VA_ARGS__)
#define BOTH(...)       \
    FLOAT(__VA_ARGS__); \
    DOUBLE(__VA_ARGS__)
#define FINE_AND_FAST(name, arity, exact) \
    BOTH(name, _u10, arity, exact, 1);    \
    BOTH(name, _u35, arity, exact, 3.5)

#define WITHIN(limit) .domain = {-(limit), limit}
/* With these, an error of the least normal number passes. */
#define OR_FLT_MIN .floor = 2 * FLT_MIN / FLT_EPSILON
#define OR_DBL_MIN .floor = 2 * DBL_MIN / DBL_EPSILON

FINE_AND_FAST(acos, unary, mpfr_acos);
FINE_AND_FAST(asin, unary, mpfr_asin);
FINE_AND_FAST(atan, unary, mpfr_atan);
FINE_AND_FAST(cbrt, unary, mpfr_cbrt);
FINE_AND_FAST(cos, unary, mpfr_cos);
FINE_AND_FAST(log, unary, mpfr_log);
FINE_AND_FAST(sin, unary, mpfr_sin);
FINE_AND_FAST(tan, unary, mpfr_tan);

BOTH(erf, _u10, unary, mpfr_erf, 1);
BOTH(exp, _u10, unary, mpfr_exp, 1);
BOTH(exp10, _u10, unary, mpfr_exp10, 1.09);
BOTH(exp2, _u10, unary, mpfr_exp2, 1);
BOTH(expm1, _u10, unary, mpfr_expm1, 1);
BOTH(log10, _u10, unary, mpfr_log10, 1);
BOTH(log1p, _u10, unary, mpfr_log1p, 1);
BOTH(log2, _u10, unary, mpfr_log2, 1);
BOTH(sqrt, _u05, unary, mpfr_sqrt, 0.5001);
BOTH(sqrt, _u35, unary, mpfr_sqrt, 3.5);
BOTH(tanh, _u35, unary, mpfr_tanh, 3.5);
BOTH(tgamma, _u10, unary, mpfr_gamma, 1);
BOTH(atan2, _u35, binary, mpfr_atan2, 3.5);
BOTH(hypot, _u05, binary, mpfr_hypot, 0.5001);
BOTH(hypot, _u35, binary, mpfr_hypot, 3.5);
BOTH(pow, _u10, binary, mpfr_pow, 1);

BOTH(ceil, , unary, mpfr_rint_ceil, 0.5);
BOTH(fabs, , unary, mpfr_abs, 0.5);
BOTH(floor, , unary, mpfr_rint_floor, 0.5);
BOTH(rint, , unary, mpfr_rint_roundeven, 0.5);
BOTH(round, , unary, mpfr_rint_round, 0.5);
BOTH(trunc, , unary, mpfr_rint_trunc, 0.5);
BOTH(copysign, , binary, mpfr_copysign, 0.5);
BOTH(fdim, , binary, mpfr_dim, 0.5);
BOTH(fmax, , binary, mpfr_max, 0.5, .traits = OPINFO_ANY_ZERO);
BOTH(fmin, , binary, mpfr_min, 0.5, .traits = OPINFO_ANY_ZERO);
BOTH(nextafter, , binary, exact_nextafter, 0.5);

FLOAT(acosh, _u10, unary, mpfr_acosh, 1.001, WITHIN(1.84e19));
FLOAT(asinh, _u10, unary, mpfr_asinh, 1.001, WITHIN(1.84e19));
FLOAT(atanh, _u10, unary, mpfr_atanh, 1.0001);
FLOAT(cosh, _u10, unary, mpfr_cosh, 1, WITHIN(88.5));
FLOAT(cosh, _u35, unary, mpfr_cosh, 3.5, WITHIN(88));
FLOAT(cospi, _u05, unary, mpfr_cospi, 0.506, WITHIN(1e7), OR_FLT_MIN, .traits = OPINFO_ANY_ZERO);
FLOAT(erfc, _u15, unary, mpfr_erfc, 1.5, OR_FLT_MIN);
FLOAT(lgamma, _u10, unary, exact_lgamma, 1, .domain = {FLT_TRUE_MIN, 4e36},
      .traits = OPINFO_ANY_ZERO);
FLOAT(sinh, _u10, unary, mpfr_sinh, 1, WITHIN(88.5));
FLOAT(sinh, _u35, unary, mpfr_sinh, 3.5, WITHIN(88));
FLOAT(sinpi, _u05, unary, mpfr_sinpi, 0.506, WITHIN(1e7), OR_FLT_MIN, .traits = OPINFO_ANY_ZERO);
FLOAT(tanh, _u10, unary, mpfr_tanh, 1.0001);
FLOAT(atan2, _u10, binary, mpfr_atan2, 1, OR_FLT_MIN);
/* These two are defined for quotients below 1e38, and in double below 1e300. */
FLOAT(fmod, , binary, mpfr_fmod, 0.5, .domain = {1e-18, 1e19});
FLOAT(remainder, , binary, mpfr_remainder, 0.5, .domain = {1e-18, 1e19});

DOUBLE(acosh, _u10, unary, mpfr_acosh, 1, WITHIN(1.34e154));
DOUBLE(asinh, _u10, unary, mpfr_asinh, 1, WITHIN(1.34e154));
DOUBLE(atanh, _u10, unary, mpfr_atanh, 1);
DOUBLE(cosh, _u10, unary, mpfr_cosh, 1, WITHIN(709));
DOUBLE(cosh, _u35, unary, mpfr_cosh, 3.5, WITHIN(709));
DOUBLE(cospi, _u05, unary, mpfr_cospi, 0.506, WITHIN(1e9), OR_DBL_MIN, .traits = OPINFO_ANY_ZERO);
DOUBLE(erfc, _u15, unary, mpfr_erfc, 1.5, .domain = {-INFINITY, 26.2}, OR_DBL_MIN);
DOUBLE(lgamma, _u10, unary, exact_lgamma, 1, .domain = {DBL_TRUE_MIN, 2e305},
       .traits = OPINFO_ANY_ZERO);
DOUBLE(sinh, _u10, unary, mpfr_sinh, 1, WITHIN(709));
DOUBLE(sinh, _u35, unary, mpfr_sinh, 3.5, WITHIN(709));
DOUBLE(sinpi, _u05, unary, mpfr_sinpi, 0.506, WITHIN(1e9), OR_DBL_MIN, .traits = OPINFO_ANY_ZERO);
DOUBLE(tanh, _u10, unary, mpfr_tanh, 1);
DOUBLE(atan2, _u10, binary, mpfr_atan2, 1, OR_DBL_MIN);
DOUBLE(fmod, , binary, mpfr_fmod, 0.5, .domain = {1e-149, 1e150});
DOUBLE(remainder, , binary, mpfr_remainder, 0.5, .domain = {1e-149, 1e150});
