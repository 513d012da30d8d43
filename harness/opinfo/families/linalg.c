/* Linear algebra on matrices and batches of them. Errors are relative to a result's largest
 * element, and for a product to the product of the magnitudes. */
#include "opinfo/families/matrix.h"
#include "opinfo/test.h"

#include <math.h>

struct problem {
    struct matrix a, b;
    const struct opinfo_value *arguments;
};

static struct matrix single(struct real value)
{
    struct matrix made = matrix_new(1, 1, 0);
    made.values[0] = value;
    return made;
}

static struct matrix product(struct problem p)
{
    return matrix_product(p.a, p.b);
}

static struct matrix solve(struct problem p)
{
    return matrix_solve(p.a, p.b, NULL);
}

static struct matrix inverse(struct problem p)
{
    return matrix_solve(p.a, matrix_new(p.a.rows, p.a.rows, 1), NULL);
}

static struct matrix determinant(struct problem p)
{
    struct real value;
    matrix_solve(p.a, matrix_new(p.a.rows, 0, 0), &value);
    return single(value);
}

static struct matrix log_determinant(struct problem p)
{
    return single(real_apply(mpfr_log, determinant(p).values[0]));
}

static struct matrix solve_triangular(struct problem p)
{
    bool upper = opinfo_number(p.arguments, -1, "upper", 0) != 0;
    for (int64_t i = 0; i < p.a.rows; i++)
        for (int64_t j = 0; j < p.a.columns; j++)
            if (upper ? j < i : j > i)
                AT(p.a, i, j) = real_of(0);
    return solve(p);
}

static struct matrix cholesky(struct problem p)
{
    return matrix_cholesky(p.a);
}

static struct matrix power(struct problem p)
{
    int exponent = (int)opinfo_number(p.arguments, 1, "n", 1);
    struct matrix base = exponent < 0 ? inverse(p) : p.a,
                  result = matrix_new(p.a.rows, p.a.rows, 1);
    for (int i = 0; i < exponent || i < -exponent; i++)
        result = matrix_product(result, base);
    return result;
}

static struct matrix exponential(struct problem p)
{
    return matrix_exponential(p.a);
}

static struct matrix eigenvalues(struct problem p)
{
    return matrix_eigenvalues(p.a);
}

/* The smaller of the two products of a matrix and its transpose. */
static struct matrix gram(struct matrix a)
{
    struct matrix t = matrix_transposed(a);
    return a.rows < a.columns ? matrix_product(a, t) : matrix_product(t, a);
}

static struct matrix singular_values(struct problem p)
{
    struct matrix squares = matrix_eigenvalues(gram(p.a));
    struct matrix values = matrix_new(1, squares.columns, 0);
    for (int64_t i = 0; i < values.columns; i++)
        values.values[i] = real_apply(mpfr_sqrt, squares.values[values.columns - 1 - i]);
    return values;
}

/* This formula needs a matrix of full rank. */
static struct matrix pseudo_inverse(struct problem p)
{
    if (p.a.rows < p.a.columns)
        return matrix_transposed(matrix_solve(gram(p.a), p.a, NULL));
    return matrix_solve(gram(p.a), matrix_transposed(p.a), NULL);
}

static struct matrix trace(struct problem p)
{
    struct real sum = real_of(0);
    for (int64_t i = 0; i < p.a.rows && i < p.a.columns; i++)
        sum = plus(sum, AT(p.a, i, i));
    return single(sum);
}

static struct matrix frobenius_norm(struct problem p)
{
    return single(real_apply(mpfr_sqrt, trace((struct problem){gram(p.a)}).values[0]));
}

#define PRODUCTS                                                               \
    "[3,4], [4,2]; [1,1], [1,1]; [0,3], [3,2]; [2,0], [0,3]; [9,67], [67,17];" \
    "edge[5,2], edge[2,5]; tiny[2,3], [3,2]"
#define BATCHES "[2,3,4], [2,4,2]; [0,2,2], [0,2,3]; [2,9,33], [2,33,5]; edge[2,3,2], edge[2,2,3]"
#define SQUARE(kind) \
    kind "[1,1];" kind "[4,4];" kind "[2,3,3];" kind "[0,0];" kind "[0,2,2];" kind "[15,15]"
#define OBLONG \
    "regular[3,3]; regular[4,2]; regular[2,2,5]; regular[1,1]; regular[0,3]; regular[19,11]"
#define NOT_SQUARE "[2,3]; [3]"
#define FURTHER_PRODUCTS "[1,9], [9,33]; [17,5], [5,1]; [8,8], [8,16]; [7,1], [1,5]"
#define FURTHER_BATCHES "[3,1,9], [3,9,17]; [3,5,1], [3,1,4]"
#define LARGE_PRODUCTS                                              \
    "[66071%7,2], [2,3]; [3,2], [2,66071%7]; [2,33013], [33013,2];" \
    "[1031%7,9], [9,33]; [17,9], [9,1031%7]; [5,1031], [1031,9]; [67%7,67], [67,67%11]"
#define LARGE_BATCHES               \
    "[66071%7,1,2], [66071%7,2,2];" \
    "[2053%7,3,4], [2053%7,4,5]; [2,263%7,9], [2,9,33]; [2,3,1031], [2,1031,5]"
#define FURTHER_AND_LARGE(kind, size) \
    kind "[2,3,2,2]", kind "[4099%7,3,3];" kind "[" size "," size "]"

static const struct algorithm {
    struct operation common;
    struct matrix (*compute)(struct problem p);
    int rank; /* The result's number of dimensions, not counting the batch. */
} operations[] = {
    {{"mm", {PRODUCTS, "[2,3], [2,3]; [3], [3,2]", FURTHER_PRODUCTS, LARGE_PRODUCTS}}, product, 2},
    {{"bmm",
      {BATCHES, "[2,2,3], [2,2,3]; [2,2,2], [3,2,2]; [2,2], [2,2]", FURTHER_BATCHES,
       LARGE_BATCHES}},
     product,
     2},
    {{"matmul",
      {PRODUCTS ";" BATCHES "; [2,3,4], [4,2]; [3,4], [2,4,2]; [3,4], [4]", "[2,3], [2,3]; [], [2]",
       FURTHER_PRODUCTS ";" FURTHER_BATCHES "; [2,3,4,5], [2,3,5,2]",
       LARGE_PRODUCTS ";" LARGE_BATCHES}},
     product,
     2},
    {{"mv",
      {"[3,4], [4]; [0,2], [2]; [2,0], [0]; [9,131], [131]; edge[9,2], edge[2]", "[2,3], [2]",
       "[17,8], [8]; [1,33], [33]", "[66071%7,3], [3]; [2,33013], [33013]"}},
     product,
     2},
    {{"dot",
      {"[5], [5]; [0], [0]; [1031], [1031]; edge[3], edge[3]", "[2], [3]",
       "[1], [1]; [16], [16]; [33], [33]", "[70001], [70001]"}},
     product,
     2},
    {{"det", {SQUARE("regular") "; all(0)[2,2]", NOT_SQUARE, FURTHER_AND_LARGE("regular", "67")}},
     determinant,
     0},
    {{"logdet", {SQUARE("spd") "; regular[6,2,2]", NOT_SQUARE, FURTHER_AND_LARGE("spd", "67")}},
     log_determinant,
     0},
    {{"inv", {SQUARE("regular"), NOT_SQUARE "; all(0)[2,2]", FURTHER_AND_LARGE("regular", "67")}},
     inverse,
     2},
    {{"solve",
      {"regular[3,3], [3,2]; regular[4,4], [4]; regular[2,3,3], [2,3,1]; regular[0,0], [0,2];"
       "regular[15,15], [15,3]",
       "[2,3], [2,1]; regular[2,2], [3,1]; all(0)[2,2], [2,1]", "regular[2,3,4,4], [2,3,4,2]",
       "regular[4099%7,3,3], [4099%7,3,2]; regular[67,67], [67,1031%7]"}},
     solve,
     2},
    {{"solve_triangular",
      {"regular[3,3], [3,2], upper=true; regular[2,4,4], [2,4,1], upper=false;"
       "regular[0,0], [0,2], upper=true; regular[15,15], [15,3], upper=false",
       "[2,3], [2,1], upper=true; regular[2,2], [3,1], upper=true",
       "regular[2,3,4,4], [2,3,4,2], upper=true",
       "regular[4099%7,3,3], [4099%7,3,2], upper=false; regular[67,67], [67,1031%7], upper=true"}},
     solve_triangular,
     2},
    {{"cholesky", {SQUARE("spd"), NOT_SQUARE "; all(-1)[2,2]", FURTHER_AND_LARGE("spd", "131")}},
     cholesky,
     2},
    {{"matrix_power",
      {"regular[3,3], 3; regular[2,2,2], 0; regular[3,3], -2; regular[0,0], 2; regular[15,15], 5",
       "[2,3], 2; all(0)[2,2], -1", "regular[2,3,2,2], 2",
       "regular[4099%7,3,3], 3; regular[67,67], 2"}},
     power,
     2},
    {{"matrix_exp",
      {SQUARE("regular") "; all(0)[2,2]; tiny[2,2]", NOT_SQUARE, FURTHER_AND_LARGE("spd", "33")}},
     exponential,
     2},
    {{"eigvalsh", {SQUARE("spd") "; all(0)[2,2]", NOT_SQUARE, FURTHER_AND_LARGE("spd", "33")}},
     eigenvalues,
     1},
    {{"svdvals", {OBLONG "; all(0)[2,2]", "[3]", FURTHER_AND_LARGE("regular", "33")}},
     singular_values,
     1},
    {{"pinv", {OBLONG, "[3]", FURTHER_AND_LARGE("regular", "67")}}, pseudo_inverse, 2},
    {{"matrix_norm", {OBLONG "; all(0)[2,2]", "[3]", FURTHER_AND_LARGE("regular", "33")}},
     frobenius_norm,
     0},
    {{"trace",
      {"positive[3,3]; positive[2,4]; [0,0]; positive[33,33]", "[3]; [2,2,2]", "positive[17,9]",
       "positive[67,521]"}},
     trace,
     0},
};

#define CURRENT ((const struct algorithm *)test.operation)

/* A vector is a row on the left and a column on the right. An empty batch gives ones. */
static struct matrix matrix_at(const DLTensor *x, int64_t index, bool on_right, bool magnitudes)
{
    if (!x || x->ndim == 0)
        return matrix_new(0, 0, 0);
    int64_t last = x->shape[x->ndim - 1];
    struct matrix made = x->ndim > 1 ? matrix_new(x->shape[x->ndim - 2], last, 0)
                                     : matrix_new(on_right ? last : 1, on_right ? 1 : last, 0);
    int64_t size = made.rows * made.columns, count = opinfo_count(x);
    for (int64_t i = 0; i < size; i++) {
        long double number = count ? opinfo_get(x, (index * size + i) % count) : 1;
        made.values[i] = real_of(magnitudes ? fabsl(number) : number);
    }
    return made;
}

static struct matrix compute(const struct opinfo_value *arguments, int64_t index, bool magnitudes)
{
    const struct opinfo_value *second = opinfo_item(arguments, 1, NULL);
    return CURRENT->compute((struct problem){
        matrix_at(tensor_argument(arguments, 0), index, false, magnitudes),
        matrix_at(is_tensor(second) ? &second->tensor : NULL, index, true, magnitudes), arguments});
}

static struct opinfo_value *new_result(const struct opinfo_value *arguments, struct matrix first)
{
    const DLTensor *a = tensor_argument(arguments, 0);
    const struct opinfo_value *second = opinfo_item(arguments, 1, NULL);
    const DLTensor *b = is_tensor(second) ? &second->tensor : a;
    const DLTensor *batch = b->ndim > a->ndim ? b : a;
    int rank = CURRENT->rank, ndim = 0;
    int64_t shape[MAX_DIMS];
    for (; ndim < batch->ndim - 2; ndim++)
        shape[ndim] = batch->shape[ndim];
    if (rank == 2 && a->ndim > 1)
        shape[ndim++] = first.rows;
    if (rank > 0 && b->ndim > 1)
        shape[ndim++] = first.columns;
    return opinfo_new_tensor(opinfo_dtype_of(a), ndim, shape);
}

static struct opinfo_value *reference(const struct opinfo_value *arguments)
{
    struct matrix exact = compute(arguments, 0, false);
    struct opinfo_value *result = new_result(arguments, exact);
    int64_t size = exact.rows * exact.columns;
    bool is_product = CURRENT->compute == product;
    for (int64_t index = 0; index * size < opinfo_count(&result->tensor); index++) {
        exact = index ? compute(arguments, index, false) : exact;
        struct matrix bound = is_product ? compute(arguments, index, true) : exact;
        long double largest = 0;
        for (int64_t i = 0; i < size; i++)
            largest = fmaxl(largest, fabsl(real_value(exact.values[i])));
        for (int64_t i = 0; i < size; i++)
            opinfo_set_exact(result, index * size + i, real_value(exact.values[i]),
                             is_product ? real_value(bound.values[i]) : largest);
    }
    return result;
}

const struct opinfo_family opinfo_linalg = {
    OPERATIONS(operations),
    .ulps = 16,
    .reference = reference,
};
