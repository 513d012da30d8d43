/* What PyTorch gets wrong, by version and CPU capability. docs/operator-faults.md has examples. */
#include "table.h"

#include <float.h>
#include <math.h>

#define OLD "1.13.*"
#define NEW "2.10.*"
#define EITHER "@(" OLD "|" NEW ")"
#define ALWAYS "*"
#define VECTOR "AVX*"

#define FAULTS(name, ...) OPINFO(name, .level = 1, .known = OPINFO_LIST_OF(__VA_ARGS__))
#define IN(check, version, capability, reason, ...) \
    OPINFO_XFAIL(reason, .checks = check, .platform = "torch " version " " capability, __VA_ARGS__)
#define VALUE(...) IN("reference", __VA_ARGS__)
#define FUSED(...) IN("nnc", EITHER, ALWAYS, __VA_ARGS__)
#define LACKING(...) OPINFO_SKIP(__VA_ARGS__, .platform = "torch " OLD)
#define NO_GRADIENT IN("autograd", EITHER, ALWAYS, "has no gradient")

#define WHERE(name, condition)           \
    static bool name(double x, double y) \
    {                                    \
        (void)y;                         \
        return condition;                \
    }

static double largest(void)
{
    return opinfo_current_dtype() == OPINFO_FLOAT64 ? DBL_MAX : FLT_MAX;
}

WHERE(exp_overflows, fabs(x) > log(largest()) - 1)
WHERE(near_largest, fabs(x) > largest() / 4)
WHERE(huge_quotient, fabs(x / y) > largest() / 4)
WHERE(quotient_beyond_2_to_51, fabs(x / y) > 0x1p51)
WHERE(negative, x < 0)
WHERE(positive, x > 0)
WHERE(zero, x == 0)
WHERE(tie, fabs(x - trunc(x)) == 0.5)
WHERE(near_zero, fabs(x) < 0.01)
WHERE(near_one, fabs(x) > 0.999)
WHERE(beyond_1000, fabs(x) > 1000)

#define EARLY_OVERFLOW(capability) \
    VALUE(EITHER, capability, "overflows with exp(x)", .dtypes = REALS, .where = exp_overflows)
#define FLUSHES VALUE(EITHER, ALWAYS, "gives 0 once exp(-x) overflows", .where = exp_overflows)
#define HUGE_QUOTIENT \
    VALUE(EITHER, VECTOR, "NaN for a huge quotient", .dtypes = FLOATS, .where = huge_quotient)
#define BESSEL                                                                                \
    VALUE(EITHER, ALWAYS, "loses the phase", .dtypes = OPINFO_FLOAT32, .where = beyond_1000), \
        VALUE(EITHER, ALWAYS, "is not accurate to float64", .dtypes = OPINFO_FLOAT64), NO_GRADIENT
#define UNSCALED(its_dtypes)                                                            \
    VALUE(EITHER, ALWAYS, "its squares overflow and underflow", .dtypes = (its_dtypes), \
          .sample = "@(large|tiny)*")
#define LONG_SUM(check, version, capability, dtype) \
    IN(check, version, capability, "a long sum drifts", .dtypes = (dtype), .sample = "*[20011]*")
#define LOSES_ZERO_SIGN VALUE(EITHER, ALWAYS, "loses the sign of zero", .where = zero)
#define EMPTY_VIEW                                                                   \
    IN("noncontiguous", OLD, ALWAYS, "refuses a permuted weight for an empty batch", \
       .sample = "[0,*")
#define OUT_NEEDS_DIM IN("out", OLD, ALWAYS, "takes out= only with dim=", .sample = "!(*dim=*)")

FAULTS("cat", FUSED("NNC fails on the list"));
FAULTS("cosh", EARLY_OVERFLOW(VECTOR));
FAULTS("digamma", VALUE(EITHER, ALWAYS, "is inaccurate near its poles", .dtypes = OPINFO_FLOAT64,
                        .where = negative));
FAULTS("erf", VALUE(NEW, VECTOR, "is inaccurate near 0", .dtypes = HALF, .where = near_zero));
FAULTS("erfinv", VALUE(OLD, ALWAYS, "is inaccurate near 1", .dtypes = FLOATS, .where = near_one));
FAULTS("exp", VALUE(OLD, VECTOR, "overflows", .dtypes = OPINFO_FLOAT64, .where = exp_overflows));
FAULTS("fft.ihfftn", IN("out", EITHER, ALWAYS, "leaves out= unwritten for one dimension",
                        .sample = "@([5]|*dim=?1?)"));
FAULTS("floor_divide", NO_GRADIENT,
       VALUE(OLD, VECTOR, "NaN for a huge quotient", .dtypes = FLOATS, .where = huge_quotient),
       VALUE(EITHER, ALWAYS, "misses a large quotient by 1", .dtypes = OPINFO_FLOAT64,
             .where = quotient_beyond_2_to_51));
FAULTS("fmod", HUGE_QUOTIENT);
FAULTS("frac", FUSED("NNC computes x - floor(x)", .where = negative));
FAULTS("heaviside", NO_GRADIENT);
FAULTS("i0", EARLY_OVERFLOW(ALWAYS));
FAULTS("linalg.vector_norm", UNSCALED(FLOATS), LONG_SUM("reference", OLD, ALWAYS, OPINFO_FLOAT64),
       LONG_SUM("noncontiguous", EITHER, ALWAYS, OPINFO_FLOAT32));
FAULTS("linalg.matrix_exp", IN("noncontiguous", EITHER, ALWAYS,
                               "refuses a transposed batch of batches", .sample = "*[2,3,2,2]"));
FAULTS("log1p", VALUE(OLD, VECTOR, "overflows", .dtypes = REALS, .where = near_largest));
FAULTS("matmul", IN("out", NEW, ALWAYS, "refuses a transposed out= for a batch times a matrix",
                    .sample = "[2,3,4], [4,2]"));
FAULTS("maximum", VALUE(OLD, "AVX512", "a NaN disturbs other elements", .dtypes = HALF));
FAULTS("neg", FUSED("NNC computes 0 - x", .where = zero));
FAULTS("nextafter", NO_GRADIENT);
FAULTS("nn.functional.conv1d", EMPTY_VIEW);
FAULTS("nn.functional.conv2d", EMPTY_VIEW);
FAULTS("nn.functional.conv3d", EMPTY_VIEW);
FAULTS("nn.functional.gelu",
       VALUE(NEW, "AVX512", "overflows", .dtypes = OPINFO_FLOAT32, .where = near_largest),
       VALUE(NEW, "AVX512", "is inaccurate below 0", .dtypes = OPINFO_FLOAT32, .where = negative));
FAULTS("nn.functional.max_pool1d",
       IN("errors", OLD, ALWAYS, "accepts a window that is too long", .sample = "*, 9"));
FAULTS("nn.functional.rms_norm", LACKING("PyTorch 1.13 does not have it"));
FAULTS("nn.functional.scaled_dot_product_attention",
       LACKING("PyTorch 1.13 does not have these arguments", .sample = "*@(scale|enable_gqa)=*"));
FAULTS("nn.functional.silu", FLUSHES);
FAULTS("pow", VALUE(OLD, VECTOR, "overflows", .dtypes = OPINFO_FLOAT64, .where = near_largest));
FAULTS("remainder", HUGE_QUOTIENT, FUSED("NNC computes fmod(y + fmod(x, y), y)"));
FAULTS("round", FUSED("NNC rounds ties away from zero", .where = tie));
FAULTS("sigmoid", FLUSHES);
FAULTS("sinc",
       VALUE(EITHER, ALWAYS, "NaN once pi x overflows", .dtypes = REALS, .where = near_largest));
FAULTS("sinh", EARLY_OVERFLOW(VECTOR));
FAULTS("special.bessel_j0", BESSEL);
FAULTS("special.bessel_j1", BESSEL);
FAULTS("special.bessel_y0", BESSEL);
FAULTS("special.bessel_y1", BESSEL);
FAULTS("special.erfcx", VALUE(EITHER, ALWAYS, "is inaccurate below 0", .where = negative));
FAULTS("special.i1", EARLY_OVERFLOW(ALWAYS), LOSES_ZERO_SIGN);
FAULTS("special.i1e", LOSES_ZERO_SIGN);
FAULTS("special.log_ndtr",
       VALUE(EITHER, ALWAYS, "is inaccurate in the upper tail", .where = positive));
FAULTS("special.modified_bessel_i0", EARLY_OVERFLOW(ALWAYS), NO_GRADIENT);
FAULTS("special.modified_bessel_i1", EARLY_OVERFLOW(ALWAYS), LOSES_ZERO_SIGN, NO_GRADIENT);
FAULTS("special.ndtr", VALUE(EITHER, ALWAYS, "cancels in the lower tail", .where = negative));
FAULTS("special.spherical_bessel_j0", NO_GRADIENT);
FAULTS("sqrt", VALUE(NEW, ALWAYS, "is not correctly rounded with MKL", .dtypes = FLOATS));
FAULTS("std", UNSCALED(OPINFO_FLOAT64), LONG_SUM("reference", EITHER, ALWAYS, OPINFO_FLOAT64),
       OUT_NEEDS_DIM, LONG_SUM("noncontiguous", OLD, "AVX512", OPINFO_FLOAT64));
FAULTS("var", LONG_SUM("reference", EITHER, ALWAYS, OPINFO_FLOAT64), OUT_NEEDS_DIM);
