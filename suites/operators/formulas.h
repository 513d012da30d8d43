/* Exact references that MPFR has no single function for. */
#pragma once

#include <opinfo/opinfo.h>

typedef int unary_formula(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding);
typedef int binary_formula(mpfr_ptr result, mpfr_srcptr x, mpfr_srcptr y, mpfr_rnd_t rounding);

unary_formula exact_nextup, exact_nextdown, exact_lgamma, exact_logb, exact_frexp,
    exact_frexp_exponent, exact_modf, exact_frac, exact_sign, exact_relu, exact_reciprocal,
    exact_rsqrt, exact_deg2rad, exact_rad2deg, exact_sigmoid, exact_logit, exact_sinc, exact_entr,
    exact_ndtr, exact_log_ndtr, exact_ndtri, exact_erfcx, exact_erfinv, exact_i0, exact_i0e,
    exact_i1, exact_i1e, exact_spherical_j0, exact_isnan, exact_isinf, exact_isfinite,
    exact_isposinf, exact_isneginf, exact_signbit, exact_not, exact_silu, exact_softsign,
    exact_gelu, exact_log_sigmoid;

binary_formula exact_maximum_mag, exact_minimum_mag, exact_max_mag, exact_min_mag, exact_ldexp,
    exact_nextafter, exact_modulo, exact_floor_divide, exact_maximum, exact_minimum,
    exact_logaddexp, exact_logaddexp2, exact_xlogy, exact_xlog1py, exact_heaviside, exact_eq,
    exact_ne, exact_lt, exact_le, exact_gt, exact_ge, exact_and, exact_or, exact_xor;

/* What ldexp and its like take as their second argument. */
int as_exponent(double y);
