/* What each operator computes, whoever implements it. An entry has no tests until a back end
 * describes the operator at a higher level, as libm.c and torch.c do. */
#include "formulas.h"

#include <float.h>

#define UNARY(name, ...) OPINFO(name, .level = -1, .exact_unary = __VA_ARGS__)
#define BINARY(name, ...) OPINFO(name, .level = -1, .exact_binary = __VA_ARGS__)
#define ROUNDED .ulps = 0.5 /* Correctly: the result is the nearest number. */
#define FINITE .domain = {-DBL_MAX, DBL_MAX}

UNARY("acos", mpfr_acos);
UNARY("acosh", mpfr_acosh, .ulps = 2);
UNARY("asin", mpfr_asin);
UNARY("asinh", mpfr_asinh, .ulps = 2);
UNARY("atan", mpfr_atan);
UNARY("atanh", mpfr_atanh, .ulps = 2);
UNARY("cbrt", mpfr_cbrt);
UNARY("ceil", mpfr_rint_ceil, ROUNDED);
UNARY("cos", mpfr_cos);
UNARY("cosh", mpfr_cosh, .ulps = 2);
UNARY("erf", mpfr_erf);
UNARY("erfc", mpfr_erfc, .ulps = 5);
UNARY("exp", mpfr_exp);
UNARY("exp10", mpfr_exp10, .ulps = 2);
UNARY("exp2", mpfr_exp2);
UNARY("expm1", mpfr_expm1);
UNARY("floor", mpfr_rint_floor, ROUNDED);
UNARY("lgamma", exact_lgamma, .ulps = 7);
UNARY("log", mpfr_log);
UNARY("log10", mpfr_log10, .ulps = 2);
UNARY("log1p", mpfr_log1p);
UNARY("log2", mpfr_log2);
UNARY("round", mpfr_rint_round, ROUNDED);
UNARY("sin", mpfr_sin);
UNARY("sinh", mpfr_sinh, .ulps = 2);
UNARY("sqrt", mpfr_sqrt, ROUNDED);
UNARY("tan", mpfr_tan);
UNARY("tanh", mpfr_tanh, .ulps = 2);
UNARY("trunc", mpfr_rint_trunc, ROUNDED);

BINARY("atan2", mpfr_atan2, .ulps = 2);
BINARY("copysign", mpfr_copysign, ROUNDED);
BINARY("fmax", mpfr_max, ROUNDED, .traits = OPINFO_ANY_ZERO);
BINARY("fmin", mpfr_min, ROUNDED, .traits = OPINFO_ANY_ZERO);
BINARY("fmod", mpfr_fmod, ROUNDED);
BINARY("hypot", mpfr_hypot);
BINARY("nextafter", exact_nextafter, ROUNDED);
BINARY("pow", mpfr_pow);
BINARY("remainder", mpfr_remainder, ROUNDED);

/* Only in C. */
UNARY("fabs", mpfr_abs, ROUNDED);
UNARY("frexp", exact_frexp, ROUNDED);
UNARY("frexp.exponent", exact_frexp_exponent, ROUNDED, FINITE);
UNARY("ilogb", exact_logb, ROUNDED, .domain = {DBL_TRUE_MIN, DBL_MAX});
UNARY("j0", mpfr_j0, .ulps = 9);
UNARY("j1", mpfr_j1, .ulps = 9, .traits = OPINFO_ANY_ZERO);
UNARY("llrint", mpfr_rint_roundeven, ROUNDED, .domain = {-0x1p62, 0x1p62});
UNARY("llround", mpfr_rint_round, ROUNDED, .domain = {-0x1p62, 0x1p62});
UNARY("logb", exact_logb, ROUNDED);
UNARY("lrint", mpfr_rint_roundeven, ROUNDED, .domain = {-0x1p30, 0x1p30});
UNARY("lround", mpfr_rint_round, ROUNDED, .domain = {-0x1p30, 0x1p30});
UNARY("modf", exact_modf, ROUNDED);
UNARY("modf.integral", mpfr_rint_trunc, ROUNDED);
UNARY("nearbyint", mpfr_rint_roundeven, ROUNDED);
UNARY("rint", mpfr_rint_roundeven, ROUNDED);
UNARY("roundeven", mpfr_rint_roundeven, ROUNDED);
UNARY("tgamma", mpfr_gamma, .ulps = 9);
UNARY("y0", mpfr_y0, .ulps = 9);
UNARY("y1", mpfr_y1, .ulps = 9);
BINARY("fdim", mpfr_dim, ROUNDED);
BINARY("ldexp", exact_ldexp, ROUNDED);
BINARY("nexttoward", exact_nextafter, ROUNDED);
BINARY("scalbln", exact_ldexp, ROUNDED);
BINARY("scalbn", exact_ldexp, ROUNDED);
