#include "opinfo/families/real.h"

#include <math.h>

bool reals_are_rough;

static mpfr_ptr view(mpfr_ptr number, struct real *x)
{
    mpfr_custom_init_set(number, x->kind, x->exponent, REAL_BITS, x->limbs);
    return number;
}

static struct real read_back(struct real *x, mpfr_srcptr number)
{
    x->kind = mpfr_custom_get_kind(number);
    x->exponent = mpfr_regular_p(number) ? mpfr_custom_get_exp(number) : 0;
    return *x;
}

struct real exact_real_of(long double number)
{
    struct real made = {MPFR_ZERO_KIND};
    mpfr_t result;
    if ((double)number == number) /* mpfr_set_d is far quicker than mpfr_set_ld. */
        mpfr_set_d(view(result, &made), (double)number, MPFR_RNDN);
    else
        mpfr_set_ld(view(result, &made), number, MPFR_RNDN);
    return read_back(&made, result);
}

long double exact_real_value(struct real x)
{
    mpfr_t number;
    return mpfr_get_ld(view(number, &x), MPFR_RNDN);
}

static struct real exact_apply(int (*function)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t), struct real x)
{
    struct real made = {MPFR_ZERO_KIND};
    mpfr_t result, operand;
    function(view(result, &made), view(operand, &x), MPFR_RNDN);
    return read_back(&made, result);
}

struct real real_apply(int (*function)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t), struct real x)
{
    if (!reals_are_rough)
        return exact_apply(function, x);
    long double (*quick)(long double) = function == mpfr_exp   ? expl
                                        : function == mpfr_log ? logl
                                        : function == mpfr_cos ? cosl
                                        : function == mpfr_sin ? sinl
                                                               : NULL;
    return real_of(quick ? quick(x.rough)
                         : exact_real_value(exact_apply(function, exact_real_of(x.rough))));
}

struct real exact_combine(int (*function)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t),
                          struct real x, struct real y)
{
    struct real made = {MPFR_ZERO_KIND};
    mpfr_t result, left, right;
    function(view(result, &made), view(left, &x), view(right, &y), MPFR_RNDN);
    return read_back(&made, result);
}
