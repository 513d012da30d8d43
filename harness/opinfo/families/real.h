/* MPFR numbers that are passed by value, so that a reference reads like its formula. */
#pragma once

#include "opinfo/value.h"

enum {
    REAL_BITS = 128
};

/* Large samples set this, and are computed in long double. That is ten times as quick, and still
 * far inside their tolerance. It must not change while any number is in use. */
extern bool reals_are_rough;

struct real {
    int kind;
    mpfr_exp_t exponent;
    mp_limb_t limbs[REAL_BITS / GMP_NUMB_BITS];
    long double rough; /* Not in a union, of which GCC may copy only this member's 10 bytes. */
};

struct real exact_real_of(long double number);
long double exact_real_value(struct real x);

/* `function` is one of MPFR's, such as mpfr_sqrt or mpfr_add. */
struct real real_apply(int (*function)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t), struct real x);
struct real exact_combine(int (*function)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t),
                          struct real x, struct real y);

static inline struct real real_of(long double number)
{
    return reals_are_rough ? (struct real){.rough = number} : exact_real_of(number);
}

static inline long double real_value(struct real x)
{
    return reals_are_rough ? x.rough : exact_real_value(x);
}

static inline struct real plus(struct real x, struct real y)
{
    return reals_are_rough ? real_of(x.rough + y.rough) : exact_combine(mpfr_add, x, y);
}

static inline struct real minus(struct real x, struct real y)
{
    return reals_are_rough ? real_of(x.rough - y.rough) : exact_combine(mpfr_sub, x, y);
}

static inline struct real times(struct real x, struct real y)
{
    return reals_are_rough ? real_of(x.rough * y.rough) : exact_combine(mpfr_mul, x, y);
}

static inline struct real over(struct real x, struct real y)
{
    return reals_are_rough ? real_of(x.rough / y.rough) : exact_combine(mpfr_div, x, y);
}
