/* Textbook linear algebra on MPFR numbers. */
#pragma once

#include "opinfo/families/real.h"

struct matrix {
    int64_t rows, columns;
    struct real *values;
};

#define AT(matrix, row, column) ((matrix).values[(row) * (matrix).columns + (column)])

/* With `diagonal` there, and zeros elsewhere. */
struct matrix matrix_new(int64_t rows, int64_t columns, long double diagonal);
struct matrix matrix_transposed(struct matrix a);
struct matrix matrix_product(struct matrix a, struct matrix b);
/* The solution x of a x = b. Also gives the determinant, unless that is NULL. */
struct matrix matrix_solve(struct matrix a, struct matrix b, struct real *determinant);
struct matrix matrix_cholesky(struct matrix a);
struct matrix matrix_exponential(struct matrix a);
/* Of a symmetric matrix, as one ascending row. */
struct matrix matrix_eigenvalues(struct matrix a);
