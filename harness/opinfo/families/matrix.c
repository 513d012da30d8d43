#include "opinfo/families/matrix.h"

#include <math.h>
#include <stdlib.h>

enum {
    SQUARINGS = 12,
    TAYLOR_TERMS = 14,
    JACOBI_SWEEPS = 10, /* Convergence is quadratic. */
};

struct matrix matrix_new(int64_t rows, int64_t columns, long double diagonal)
{
    struct matrix made = {rows, columns, scratch(rows * columns, sizeof *made.values)};
    for (int64_t i = 0; i < rows; i++)
        for (int64_t j = 0; j < columns; j++)
            AT(made, i, j) = real_of(i == j ? diagonal : 0);
    return made;
}

struct matrix matrix_transposed(struct matrix a)
{
    struct matrix made = matrix_new(a.columns, a.rows, 0);
    for (int64_t i = 0; i < a.rows; i++)
        for (int64_t j = 0; j < a.columns; j++)
            AT(made, j, i) = AT(a, i, j);
    return made;
}

struct matrix matrix_product(struct matrix a, struct matrix b)
{
    if (a.columns != b.rows)
        give_up("a sample's matrices do not fit together; list it under .errors");
    struct matrix made = matrix_new(a.rows, b.columns, 0);
    for (int64_t i = 0; i < a.rows; i++)
        for (int64_t j = 0; j < b.columns; j++)
            for (int64_t k = 0; k < a.columns; k++)
                AT(made, i, j) = plus(AT(made, i, j), times(AT(a, i, k), AT(b, k, j)));
    return made;
}

static struct matrix copy_of(struct matrix a)
{
    return matrix_transposed(matrix_transposed(a));
}

static void need_square(struct matrix a)
{
    if (a.rows != a.columns)
        give_up("a sample's matrix is not square; list it under .errors");
}

static void swap_rows(struct matrix a, int64_t first, int64_t second)
{
    for (int64_t j = 0; j < a.columns; j++) {
        struct real kept = AT(a, first, j);
        AT(a, first, j) = AT(a, second, j);
        AT(a, second, j) = kept;
    }
}

static void subtract_row(struct matrix a, int64_t from, int64_t row, struct real factor)
{
    for (int64_t j = 0; j < a.columns; j++)
        AT(a, from, j) = minus(AT(a, from, j), times(factor, AT(a, row, j)));
}

static int64_t pivot_row(struct matrix a, int64_t column)
{
    int64_t best = column;
    for (int64_t i = column; i < a.rows; i++)
        if (fabsl(real_value(AT(a, i, column))) > fabsl(real_value(AT(a, best, column))))
            best = i;
    return best;
}

/* Gauss-Jordan elimination. */
struct matrix matrix_solve(struct matrix a, struct matrix b, struct real *determinant)
{
    need_square(a);
    if (a.rows != b.rows)
        give_up("a sample's matrices do not fit together; list it under .errors");
    a = copy_of(a);
    b = copy_of(b);
    struct real product = real_of(1);
    for (int64_t k = 0; k < a.rows; k++) {
        int64_t pivot = pivot_row(a, k);
        swap_rows(a, k, pivot);
        swap_rows(b, k, pivot);
        product = times(product, times(AT(a, k, k), real_of(pivot == k ? 1 : -1)));
        for (int64_t i = 0; i < a.rows && real_value(product) != 0; i++) {
            struct real factor = i == k ? real_of(0) : over(AT(a, i, k), AT(a, k, k));
            subtract_row(a, i, k, factor);
            subtract_row(b, i, k, factor);
        }
    }
    for (int64_t i = 0; i < b.rows; i++)
        for (int64_t j = 0; j < b.columns; j++)
            AT(b, i, j) = over(AT(b, i, j), AT(a, i, i));
    if (determinant)
        *determinant = product;
    return b;
}

struct matrix matrix_cholesky(struct matrix a)
{
    need_square(a);
    struct matrix lower = matrix_new(a.rows, a.rows, 0);
    for (int64_t i = 0; i < a.rows; i++) {
        for (int64_t j = 0; j <= i; j++) {
            struct real rest = AT(a, i, j);
            for (int64_t k = 0; k < j; k++)
                rest = minus(rest, times(AT(lower, i, k), AT(lower, j, k)));
            AT(lower, i, j) = i == j ? real_apply(mpfr_sqrt, rest) : over(rest, AT(lower, j, j));
        }
    }
    return lower;
}

/* The Taylor series of a / 2^SQUARINGS, by Horner's rule, squared that often. */
struct matrix matrix_exponential(struct matrix a)
{
    need_square(a);
    struct matrix sum = matrix_new(a.rows, a.rows, 1);
    for (int term = TAYLOR_TERMS; term > 0; term--) {
        sum = matrix_product(a, sum);
        for (int64_t i = 0; i < a.rows * a.rows; i++)
            sum.values[i] = plus(over(sum.values[i], real_of(term << SQUARINGS)),
                                 real_of(i % (a.rows + 1) == 0));
    }
    for (int i = 0; i < SQUARINGS; i++)
        sum = matrix_product(sum, sum);
    return sum;
}

static void rotate_pair(struct real *x, struct real *y, struct real cosine, struct real sine)
{
    struct real first = minus(times(cosine, *x), times(sine, *y));
    *y = plus(times(sine, *x), times(cosine, *y));
    *x = first;
}

/* The Jacobi rotation that makes a[p][q] zero. */
static void rotate(struct matrix a, int64_t p, int64_t q)
{
    if (real_value(AT(a, p, q)) == 0)
        return;
    struct real slope = over(plus(AT(a, p, q), AT(a, p, q)), minus(AT(a, q, q), AT(a, p, p)));
    struct real angle = over(real_apply(mpfr_atan, slope), real_of(2));
    struct real cosine = real_apply(mpfr_cos, angle), sine = real_apply(mpfr_sin, angle);
    for (int64_t k = 0; k < a.rows; k++)
        rotate_pair(&AT(a, k, p), &AT(a, k, q), cosine, sine);
    for (int64_t k = 0; k < a.rows; k++)
        rotate_pair(&AT(a, p, k), &AT(a, q, k), cosine, sine);
    AT(a, p, q) = AT(a, q, p) = real_of(0);
}

static int ascending(const void *a, const void *b)
{
    long double gap = real_value(minus(*(const struct real *)a, *(const struct real *)b));
    return (gap > 0) - (gap < 0);
}

struct matrix matrix_eigenvalues(struct matrix a)
{
    need_square(a);
    a = copy_of(a);
    for (int sweep = 0; sweep < JACOBI_SWEEPS; sweep++)
        for (int64_t p = 0; p < a.rows; p++)
            for (int64_t q = p + 1; q < a.rows; q++)
                rotate(a, p, q);
    struct matrix values = matrix_new(1, a.rows, 0);
    for (int64_t i = 0; i < a.rows; i++)
        values.values[i] = AT(a, i, i);
    qsort(values.values, a.rows, sizeof *values.values, ascending);
    return values;
}
