/* Prints SLEEF's result beside the C library's in long double, for each fault in sleef_faults.c.
 * It uses nothing of harness: cc confirm_sleef.c -lsleef -lm */
#include <float.h>
#include <math.h>
#include <sleef.h>
#include <stdio.h>

static const long double pi = 3.14159265358979323846264338327950288L;

static void show(const char *call, long double got, long double exact, int precision)
{
    int exponent = exact == 0 ? 0 : ilogbl(exact);
    long double ulps = fabsl(got - exact) / ldexpl(1, exponent + 1 - precision);
    int is_wrong = ulps > 0.75L || !signbit(got) != !signbit(exact);
    printf("%s %s: got %.17Lg, expected %.19Lg\n", is_wrong ? "wrong" : "right", call, got, exact);
}

#define DOUBLE(call, exact) show(#call, Sleef_##call[0], exact, DBL_MANT_DIG)
#define FLOAT(call, exact) show(#call, Sleef_##call[0], exact, FLT_MANT_DIG)
#define D _mm_set1_pd
#define F _mm_set1_ps

int main(void)
{
    const double below_least = DBL_MIN - DBL_TRUE_MIN, below_one = 1 - DBL_EPSILON / 2;
    DOUBLE(cospid2_u05(D(300000000.25)), cosl(pi / 4));
    FLOAT(cospif4_u05(F(8000001)), cosl(pi));
    DOUBLE(sinpid2_u05(D(300000000.5)), sinl(pi / 2));
    FLOAT(sinpif4_u05(F(8000000.5F)), sinl(pi / 2));
    DOUBLE(expd2_u10(D(709.782712)), expl(709.782712));
    DOUBLE(hypotd2_u05(D(below_least), D(below_least)), hypotl(below_least, below_least));
    DOUBLE(log1pd2_u10(D(1e308)), log1pl(1e308));
    FLOAT(log1pf4_u10(F(2e38F)), log1pl(2e38F));
    DOUBLE(powd2_u10(D(DBL_MAX), D(below_one)), powl(DBL_MAX, below_one));
    DOUBLE(tgammad2_u10(D(-1229066.5)), tgammal(-1229066.5));
    FLOAT(tgammaf4_u10(F(-152912.25F)), tgammal(-152912.25));
    return 0;
}
