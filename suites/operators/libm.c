/* The C library's real functions of one and two arguments, in float and double. */
#include "formulas.h"

#include <math.h>

#define UNARY(name, ...) OPINFO(#name, .unary_f32 = name##f, .unary_f64 = name, __VA_ARGS__)
#define BINARY(name, ...) OPINFO(#name, .binary_f32 = name##f, .binary_f64 = name, __VA_ARGS__)

/* For a function of another signature: an expression in x, or x and y, for each of the types. */
#define UNARY_AS(name, id, single, twice, ...) \
    static float id##_f32(float x)             \
    {                                          \
        return single;                         \
    }                                          \
    static double id##_f64(double x)           \
    {                                          \
        return twice;                          \
    }                                          \
    OPINFO(name, .unary_f32 = id##_f32, .unary_f64 = id##_f64, __VA_ARGS__)
#define TO_INTEGER(name) \
    UNARY_AS(#name, name, (float)name##f(x), (double)name(x), .traits = OPINFO_ANY_ZERO)
#define SECOND_AS(name, second, ...)             \
    static float name##_f32(float x, float y)    \
    {                                            \
        return name##f(x, second);               \
    }                                            \
    static double name##_f64(double x, double y) \
    {                                            \
        return name(x, second);                  \
    }                                            \
    OPINFO(#name, .binary_f32 = name##_f32, .binary_f64 = name##_f64, __VA_ARGS__)

static bool near_a_zero(double x, double y)
{
    (void)y;
    double order_0 = fabs(j0(x) / y0(fabs(x))), order_1 = fabs(j1(x) / y1(fabs(x)));
    return fmin(fmin(order_0, 1 / order_0), fmin(order_1, 1 / order_1)) < 0.1;
}

#define CANCELS                                                                                 \
    .known = OPINFO_LIST_OF(OPINFO_XFAIL("inaccurate near its zeros", .dtypes = OPINFO_FLOAT64, \
                                         .platform = "glibc *", .where = near_a_zero))

static int exponent;
static float whole_f32;
static double whole_f64;

UNARY(acos);
UNARY(acosh);
UNARY(asin);
UNARY(asinh);
UNARY(atan);
UNARY(atanh);
UNARY(cbrt, .ulps = 4);
UNARY(ceil);
UNARY(cos);
UNARY(cosh);
UNARY(erf);
UNARY(erfc);
UNARY(exp);
UNARY(exp10);
UNARY(exp2);
UNARY(expm1);
UNARY(fabs);
UNARY(floor);
UNARY(j0, CANCELS);
UNARY(j1, CANCELS);
UNARY(lgamma);
UNARY(log);
UNARY(log10);
UNARY(log1p);
UNARY(log2);
UNARY(logb);
UNARY(nearbyint);
UNARY(nextdown);
UNARY(nextup);
UNARY(rint, .aliases = "nearbyint roundeven");
UNARY(round);
UNARY(roundeven);
UNARY(sin);
UNARY(sinh);
UNARY(sqrt);
UNARY(tan);
UNARY(tanh);
UNARY(tgamma);
UNARY(trunc);
UNARY(y0, CANCELS);
UNARY(y1, CANCELS);

UNARY_AS("frexp", fraction, frexpf(x, &exponent), frexp(x, &exponent));
UNARY_AS("frexp.exponent", power, (frexpf(x, &exponent), exponent),
         (frexp(x, &exponent), exponent));
UNARY_AS("modf", part, modff(x, &whole_f32), modf(x, &whole_f64));
UNARY_AS("modf.integral", integral, (modff(x, &whole_f32), whole_f32),
         (modf(x, &whole_f64), whole_f64));
TO_INTEGER(ilogb);
TO_INTEGER(llogb);
TO_INTEGER(llrint);
TO_INTEGER(llround);
TO_INTEGER(lrint);
TO_INTEGER(lround);

BINARY(atan2);
BINARY(copysign);
BINARY(fdim);
BINARY(fmax);
BINARY(fmin);
BINARY(fmod);
BINARY(hypot);
BINARY(nextafter);
BINARY(pow);
BINARY(remainder);

#if __GLIBC_PREREQ(2, 35)
BINARY(fmaximum);
BINARY(fmaximum_mag);
BINARY(fmaximum_mag_num);
BINARY(fmaximum_num);
BINARY(fminimum);
BINARY(fminimum_mag);
BINARY(fminimum_mag_num);
BINARY(fminimum_num);
#endif

SECOND_AS(ldexp, as_exponent(y), .aliases = "scalbn scalbln");
SECOND_AS(nexttoward, (long double)y);
SECOND_AS(scalbln, as_exponent(y));
SECOND_AS(scalbn, as_exponent(y));
