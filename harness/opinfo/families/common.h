/* What the families' references are made of. */
#pragma once

#include "opinfo/families/real.h"

typedef const struct opinfo_value *arguments_t;

_Noreturn void refuse_sample(const char *fault);

/* Returns NULL if the argument is missing or `none`. */
const DLTensor *optional_tensor(arguments_t arguments, int position, const char *key);

/* Returns item `i` of a list, or the value itself if it is a number, or else `absent`. */
double number_at(const struct opinfo_value *value, int i, double absent);

/* Returns a new tensor with the dtype of `x` and the shape of `shaped`. */
struct opinfo_value *tensor_like(const DLTensor *x, const DLTensor *shaped);

/* Returns the product of the sizes from axis `from` up to `to`. */
int64_t span(const int64_t *shape, int from, int to);

/* Returns all elements in row-major order, or NULL for NULL. */
long double *elements_of(const DLTensor *x);

/* With the sum of the terms' magnitudes, which is what rounding errors grow with. */
struct sum {
    struct real value;
    long double scale;
};

struct sum sum_of(const long double *x, int64_t count);
void sum_add_product(struct sum *sum, long double x, long double y);
struct real squares_about(const long double *x, int64_t count, struct real centre);

/* The factor by which the error of a plain sum of so many terms of one sign may exceed that of a
 * short one. Half precision gets none, since its kernels must add in a wider type. */
long double drift_of(int64_t terms);

/* Replaces each number x with exp(x - top), and returns their sum. `top` is the largest. */
struct real exponentiate(struct real *x, int64_t count, long double *top);
