/* What each operator computes, whoever implements it. An entry has no tests until a back end
 * describes the operator at a higher level, as libm.c and pytorch/ do. */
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
UNARY("llogb", exact_logb, ROUNDED, .domain = {DBL_TRUE_MIN, DBL_MAX});
UNARY("llrint", mpfr_rint_roundeven, ROUNDED, .domain = {-0x1p62, 0x1p62});
UNARY("llround", mpfr_rint_round, ROUNDED, .domain = {-0x1p62, 0x1p62});
UNARY("logb", exact_logb, ROUNDED);
UNARY("lrint", mpfr_rint_roundeven, ROUNDED, .domain = {-0x1p30, 0x1p30});
UNARY("lround", mpfr_rint_round, ROUNDED, .domain = {-0x1p30, 0x1p30});
UNARY("modf", exact_modf, ROUNDED);
UNARY("modf.integral", mpfr_rint_trunc, ROUNDED);
UNARY("nearbyint", mpfr_rint_roundeven, ROUNDED);
UNARY("nextdown", exact_nextdown, ROUNDED);
UNARY("nextup", exact_nextup, ROUNDED);
UNARY("rint", mpfr_rint_roundeven, ROUNDED);
UNARY("roundeven", mpfr_rint_roundeven, ROUNDED);
UNARY("tgamma", mpfr_gamma, .ulps = 9);
UNARY("y0", mpfr_y0, .ulps = 9);
UNARY("y1", mpfr_y1, .ulps = 9);
BINARY("fdim", mpfr_dim, ROUNDED);
BINARY("fmaximum", exact_maximum, ROUNDED);
BINARY("fmaximum_mag", exact_maximum_mag, ROUNDED);
BINARY("fmaximum_mag_num", exact_max_mag, ROUNDED);
BINARY("fmaximum_num", mpfr_max, ROUNDED);
BINARY("fminimum", exact_minimum, ROUNDED);
BINARY("fminimum_mag", exact_minimum_mag, ROUNDED);
BINARY("fminimum_mag_num", exact_min_mag, ROUNDED);
BINARY("fminimum_num", mpfr_min, ROUNDED);
BINARY("ldexp", exact_ldexp, ROUNDED);
BINARY("nexttoward", exact_nextafter, ROUNDED);
BINARY("scalbln", exact_ldexp, ROUNDED);
BINARY("scalbn", exact_ldexp, ROUNDED);

/* Only in PyTorch. A formula of several roundings is allowed 4 ULPs, and a special function 16.
 * Those with zeros other than 0 are held to an absolute error near them. */
#define COMPOUND .ulps = 4
#define SPECIAL .ulps = 16

UNARY("abs", mpfr_abs, ROUNDED);
UNARY("deg2rad", exact_deg2rad, .ulps = 2);
UNARY("digamma", mpfr_digamma, SPECIAL, .floor = 1);
UNARY("erfinv", exact_erfinv, SPECIAL);
UNARY("frac", exact_frac, ROUNDED, .traits = OPINFO_ANY_ZERO);
UNARY("i0", exact_i0, SPECIAL, .domain = {-750, 750});
UNARY("isfinite", exact_isfinite);
UNARY("isinf", exact_isinf);
UNARY("isnan", exact_isnan);
UNARY("isneginf", exact_isneginf);
UNARY("isposinf", exact_isposinf);
UNARY("logical_not", exact_not);
UNARY("logit", exact_logit, COMPOUND, .floor = 1);
UNARY("neg", mpfr_neg, ROUNDED);
UNARY("rad2deg", exact_rad2deg, .ulps = 2);
UNARY("reciprocal", exact_reciprocal, ROUNDED);
UNARY("relu", exact_relu, ROUNDED);
UNARY("rsqrt", exact_rsqrt, .ulps = 2);
UNARY("sigmoid", exact_sigmoid, COMPOUND);
UNARY("sign", exact_sign, ROUNDED);
UNARY("signbit", exact_signbit);
UNARY("sinc", exact_sinc, COMPOUND, .floor = 1, FINITE);
UNARY("square", mpfr_sqr, ROUNDED);
UNARY("nn.functional.gelu", exact_gelu, COMPOUND, .floor = 1, FINITE);
UNARY("nn.functional.logsigmoid", exact_log_sigmoid, COMPOUND);
UNARY("nn.functional.silu", exact_silu, COMPOUND, FINITE);
UNARY("nn.functional.softsign", exact_softsign, COMPOUND, FINITE);
UNARY("special.bessel_j0", mpfr_j0, SPECIAL, .floor = 1, FINITE);
UNARY("special.bessel_j1", mpfr_j1, SPECIAL, .floor = 1, FINITE);
UNARY("special.bessel_y0", mpfr_y0, SPECIAL, .floor = 1, FINITE);
UNARY("special.bessel_y1", mpfr_y1, SPECIAL, .floor = 1, FINITE);
UNARY("special.entr", exact_entr, COMPOUND);
UNARY("special.erfcx", exact_erfcx, SPECIAL, .domain = {-30, 10000});
UNARY("special.i0e", exact_i0e, SPECIAL, .domain = {-750, 750});
UNARY("special.i1", exact_i1, SPECIAL, .domain = {-750, 750});
UNARY("special.i1e", exact_i1e, SPECIAL, .domain = {-750, 750});
UNARY("special.log_ndtr", exact_log_ndtr, SPECIAL, .domain = {-10000, 10000});
UNARY("special.modified_bessel_i0", exact_i0, SPECIAL, .domain = {-750, 750});
UNARY("special.modified_bessel_i1", exact_i1, SPECIAL, .domain = {-750, 750});
UNARY("special.ndtr", exact_ndtr, SPECIAL);
UNARY("special.ndtri", exact_ndtri, SPECIAL);
UNARY("special.spherical_bessel_j0", exact_spherical_j0, SPECIAL);

BINARY("add", mpfr_add, ROUNDED);
BINARY("div", mpfr_div, ROUNDED);
BINARY("eq", exact_eq);
BINARY("floor_divide", exact_floor_divide, .ulps = 1, FINITE);
BINARY("ge", exact_ge);
BINARY("gt", exact_gt);
BINARY("heaviside", exact_heaviside, ROUNDED);
BINARY("le", exact_le);
BINARY("logaddexp", exact_logaddexp, COMPOUND, .floor = 1);
BINARY("logaddexp2", exact_logaddexp2, COMPOUND, .floor = 1);
BINARY("logical_and", exact_and);
BINARY("logical_or", exact_or);
BINARY("logical_xor", exact_xor);
BINARY("lt", exact_lt);
BINARY("maximum", exact_maximum, ROUNDED);
BINARY("minimum", exact_minimum, ROUNDED);
BINARY("mul", mpfr_mul, ROUNDED);
BINARY("ne", exact_ne);
BINARY("sub", mpfr_sub, ROUNDED);
BINARY("xlogy", exact_xlogy, COMPOUND);
BINARY("special.xlog1py", exact_xlog1py, COMPOUND);
