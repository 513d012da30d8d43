/* Reductions, called as op(x, dim=, keepdim=), and scans, called as op(x, dim=). */
#include "opinfo/families/common.h"
#include "opinfo/filling.h"

#include <math.h>

/* The elements that make up one result. */
struct slice {
    long double *x;
    int64_t count;
    long double scale;  /* Set by an operation whose result can cancel. */
    long double widest; /* In a large scan, the largest scale so far. */
    int64_t terms;
};

static struct real total(struct slice *slice)
{
    struct sum sum = sum_of(slice->x, slice->count);
    slice->scale = sum.scale;
    return sum.value;
}

static struct real mean(struct slice *slice)
{
    struct real result = over(total(slice), real_of(slice->count));
    slice->scale /= slice->count;
    return result;
}

static struct real product(struct slice *slice)
{
    struct real result = real_of(1);
    for (int64_t i = 0; i < slice->count; i++)
        result = times(result, real_of(slice->x[i]));
    slice->scale =
        fabsl(real_value(result)) * sqrtl(slice->count); /* Each factor adds a rounding. */
    return result;
}

static struct real variance(struct slice *slice)
{
    struct real centre = mean(slice);
    slice->scale = 0;
    return over(squares_about(slice->x, slice->count, centre),
                real_of(slice->count ? slice->count - 1 : 0));
}

static struct real deviation(struct slice *slice)
{
    return real_apply(mpfr_sqrt, variance(slice));
}

static struct real norm(struct slice *slice)
{
    return real_apply(mpfr_sqrt, squares_about(slice->x, slice->count, real_of(0)));
}

/* Finds the first NaN, or else the first maximum (for a sign of 1) or minimum (for -1). */
static int64_t find_extreme(const struct slice *slice, int sign)
{
    int64_t best = 0;
    for (int64_t i = 1; i < slice->count && !isnan(slice->x[best]); i++)
        if (!(sign * slice->x[i] <= sign * slice->x[best]))
            best = i;
    return best;
}

static struct real largest(struct slice *slice)
{
    return real_of(slice->count ? slice->x[find_extreme(slice, 1)] : -INFINITY);
}

static struct real smallest(struct slice *slice)
{
    return real_of(slice->x[find_extreme(slice, -1)]);
}

static struct real place_of_largest(struct slice *slice)
{
    return real_of(find_extreme(slice, 1));
}

static struct real place_of_smallest(struct slice *slice)
{
    return real_of(find_extreme(slice, -1));
}

static struct real log_sum_exp(struct slice *slice)
{
    struct real top = largest(slice), sum = real_of(0);
    if (!isfinite(real_value(top)))
        return top;
    for (int64_t i = 0; i < slice->count; i++)
        sum = plus(sum, real_apply(mpfr_exp, minus(real_of(slice->x[i]), top)));
    slice->scale = fabsl(real_value(top)) + logl(real_value(sum));
    return plus(top, real_apply(mpfr_log, sum));
}

static int64_t count_nonzero(const struct slice *slice)
{
    int64_t count = 0;
    for (int64_t i = 0; i < slice->count; i++)
        count += slice->x[i] != 0;
    return count;
}

static struct real all(struct slice *slice)
{
    return real_of(count_nonzero(slice) == slice->count);
}

static struct real any(struct slice *slice)
{
    return real_of(count_nonzero(slice) > 0);
}

enum {
    MANY_DIMS = 1 << 0,
    NEEDS_DIM = 1 << 1,
    NO_IDENTITY = 1 << 2, /* Reducing nothing is an error. */
    SKIPS_NAN = 1 << 3,
    WIDENS = 1 << 4,     /* Integers give int64. */
    MULTIPLIES = 1 << 5, /* Long inputs would overflow. */
    SCANS = 1 << 6 | NEEDS_DIM,
};

static const struct reduction {
    struct operation common;
    struct real (*reduce)(struct slice *slice);
    unsigned flags;
    enum opinfo_dtype dtype; /* The result's dtype. 0 means the input's. */
} operations[] = {
    {{"sum"}, total, MANY_DIMS | WIDENS},
    {{"nansum"}, total, MANY_DIMS | WIDENS | SKIPS_NAN},
    {{"mean"}, mean, MANY_DIMS},
    {{"nanmean"}, mean, MANY_DIMS | SKIPS_NAN},
    {{"prod"}, product, WIDENS | MULTIPLIES},
    {{"amax"}, largest, MANY_DIMS | NO_IDENTITY},
    {{"amin"}, smallest, MANY_DIMS | NO_IDENTITY},
    {{"argmax"}, place_of_largest, NO_IDENTITY, OPINFO_INT64},
    {{"argmin"}, place_of_smallest, NO_IDENTITY, OPINFO_INT64},
    {{"all"}, all, 0, OPINFO_BOOL},
    {{"any"}, any, 0, OPINFO_BOOL},
    {{"var"}, variance, MANY_DIMS},
    {{"std"}, deviation, MANY_DIMS},
    {{"vector_norm"}, norm, MANY_DIMS},
    {{"logsumexp"}, log_sum_exp, MANY_DIMS | NEEDS_DIM},
    {{"cumsum"}, total, SCANS | WIDENS},
    {{"cumprod"}, product, SCANS | WIDENS | MULTIPLIES},
    {{"logcumsumexp"}, log_sum_exp, SCANS},
};

#define CURRENT ((const struct reduction *)test.operation)

static bool has(unsigned flags)
{
    return (CURRENT->flags & flags) == flags;
}

static unsigned reduced_axes(const DLTensor *x, const struct opinfo_value *dim)
{
    if (!dim || dim->kind == OPINFO_NONE)
        return ~0U;
    unsigned axes = dim->kind == OPINFO_LIST ? 0 : 1U << tensor_axis(x, dim->number);
    for (size_t i = 0; i < dim->count; i++)
        axes |= 1U << tensor_axis(x, dim->items[i]->number);
    return axes;
}

static struct opinfo_value *new_result(const DLTensor *x, unsigned axes, bool keep)
{
    int64_t shape[MAX_DIMS];
    int ndim = 0;
    for (int axis = 0; axis < x->ndim; axis++)
        if (keep || !(axes >> axis & 1))
            shape[ndim++] = axes >> axis & 1 ? 1 : x->shape[axis];
    enum opinfo_dtype dtype = CURRENT->dtype;
    if (!dtype)
        dtype =
            has(WIDENS) && opinfo_dtype_of(x) & INTEGER_DTYPES ? OPINFO_INT64 : opinfo_dtype_of(x);
    return opinfo_new_tensor(dtype, ndim, shape);
}

/* Returns the number of the slice that an element belongs to. */
static int64_t slice_of(const DLTensor *x, unsigned axes, int64_t index)
{
    int64_t position[MAX_DIMS], slice = 0;
    index_to_position(x, index, position);
    for (int axis = 0; axis < x->ndim; axis++)
        if (!(axes >> axis & 1))
            slice = slice * x->shape[axis] + position[axis];
    return slice;
}

static void store_reduced(struct opinfo_value *result, int64_t index, struct slice *slice)
{
    long double exact = real_value(CURRENT->reduce(slice));
    long double scale = slice->scale;
    if (reals_are_rough && has(SCANS)) { /* Starting again from the first term would be slow. */
        slice->widest = fmaxl(slice->widest, scale);
        scale = slice->widest * drift_of(++slice->terms);
        slice->x[0] = exact;
        slice->count = 1;
    } else if (reals_are_rough && CURRENT->reduce != total && CURRENT->reduce != mean) {
        scale = fmaxl(scale, fabsl(exact)) * drift_of(slice->count);
    }
    opinfo_set_exact(result, index, exact, scale);
}

static struct opinfo_value *reference(const struct opinfo_value *arguments)
{
    const DLTensor *x = tensor_argument(arguments, 0);
    unsigned axes = reduced_axes(x, opinfo_item(arguments, 1, "dim"));
    struct opinfo_value *result = new_result(x, axes, opinfo_number(arguments, 2, "keepdim", 0));
    int64_t slice_count = opinfo_count(&result->tensor), count = opinfo_count(x);
    struct slice *slices = scratch(slice_count, sizeof *slices);
    for (int64_t i = 0; i < slice_count; i++)
        slices[i].x = scratch(count / slice_count + 1, sizeof *slices[i].x);
    bool scans = has(SCANS), skips_nan = has(SKIPS_NAN);
    if (scans)
        result = new_result(x, 0, true);
    for (int64_t i = 0; i < count; i++) {
        struct slice *slice = &slices[slice_of(x, axes, i)];
        slice->x[slice->count] = opinfo_get(x, i);
        slice->count += !(skips_nan && isnan(slice->x[slice->count]));
        if (scans)
            store_reduced(result, i, slice);
    }
    for (int64_t i = 0; !scans && i < slice_count; i++)
        store_reduced(result, i, &slices[i]);
    return result;
}

/* Rows with one large element, whose square or exponential overflows though the result does not. */
static void add_large_values(void)
{
    const long double large[] = {format_of(test.dtype)->highest / 64, 1000};
    if (test.dtype & INTEGER_DTYPES || has(MULTIPLIES) || !in_domain(large[0]))
        return;
    DLTensor *x = &opinfo_sample("edge[2,3], dim=1")->items[0]->tensor;
    test.last_sample->label = "large values, dim=1";
    for (int64_t i = 0; i < 6; i++)
        opinfo_set(x, i, i % 3 == 1 ? large[i / 3] : i);
}

static void add_usual_samples(void)
{
    opinfo_sample(
        "[], dim=0; [1], dim=-1; [7], dim=0; [3,5], dim=0; [2,3,4], dim=-2; [0,3], dim=1");
    if (!has(NEEDS_DIM))
        opinfo_sample("[]; [3,5]");
    if (!has(SCANS))
        opinfo_sample("[3,5], dim=1, keepdim=true; [2,3,4], dim=0, keepdim=false");
    if (has(MANY_DIMS))
        opinfo_sample("[2,3,4], dim=(0,2); [2,3,4], dim=(-1,1), keepdim=true");
    if (!has(NO_IDENTITY))
        opinfo_sample("[0], dim=0; [2,0,3], dim=1");
    if (test.check.takes != ALL_SAMPLES)
        return;
    opinfo_sample("edge[40,2], dim=1; edge[3,70], dim=0; all(0)[2,3], dim=1; tiny[2,5], dim=1");
    add_large_values();
    /* Terms of one sign show how a long sum loses precision. */
    if (has(SCANS) || has(MULTIPLIES))
        opinfo_sample(test.dtype & INTEGER_DTYPES ? "positive[2,20], dim=1"
                                                  : "positive[70], dim=0");
    else
        opinfo_sample("positive[20011], dim=0; [67,33], dim=0");
}

static void add_error_samples(void)
{
    opinfo_sample("[2,3], dim=2; [2,3], dim=-3");
    if (has(MANY_DIMS))
        opinfo_sample("[2,3], dim=(1,1)");
    if (has(NO_IDENTITY))
        opinfo_sample("[0], dim=0; [2,0], dim=1");
}

/* Most elements decide no maximum, so a kernel could lose them unnoticed. This puts those that do
 * at the end, or in the middle and again later, where another thread finds a tie. */
static void add_long_sample(const char *shape, const char *options, bool at_end)
{
    bool is_all = CURRENT->reduce == all, is_any = CURRENT->reduce == any;
    const char *filling = is_any ? "all(0)" : is_all || has(MULTIPLIES) ? "all(1)" : "";
    DLTensor *x =
        &opinfo_sample("%s[%s]%s", in_domain(0) && in_domain(1) ? filling : "", shape, options)
             ->items[0]
             ->tensor;
    const long double high = is_all                        ? 0
                             : test.dtype & INTEGER_DTYPES ? 11
                                                           : 7,
                      low = is_any ? 0 : -high - is_all;
    int64_t count = opinfo_count(x), place = at_end ? count - 1 : count / 2;
    if (in_domain(high)) {
        opinfo_set(x, place, high);
        opinfo_set(x, at_end ? place : count - count / 5, high);
    }
    if (in_domain(low)) {
        opinfo_set(x, place - 1, low);
        opinfo_set(x, at_end ? place - 1 : count - count / 7, low);
    }
}

static void add_large_samples(void)
{
    add_long_sample(has(SCANS) ? "70001" : "140009", ", dim=0", true);
    add_long_sample("2,16519", ", dim=1", true);
    add_long_sample("16519,2", ", dim=0", false);
    if (!has(NEEDS_DIM))
        add_long_sample("263,257", "", false);
    opinfo_sample("[66071%%7,3], dim=1; [3,66071%%7], dim=0");
}

static void make_samples(enum sample_set set)
{
    if (set == USUAL_SET)
        add_usual_samples();
    else if (set == ERROR_SET)
        add_error_samples();
    else if (set == LARGE_SET)
        add_large_samples();
    else
        opinfo_sample("[2,9,2,3], dim=1; [2,2,3,9], dim=-1; [3,16], dim=1; [5,17], dim=0%s",
                      has(MANY_DIMS) ? "; [2,9,2,3], dim=(2,3)" : "");
    if (set == FURTHER_SET && !(test.dtype & INTEGER_DTYPES) && in_domain(-INFINITY))
        opinfo_sample("masked[2,9], dim=1");
}

const struct opinfo_family opinfo_reduction = {
    .ulps = 8,
    OPERATIONS(operations),
    .make_samples = make_samples,
    .reference = reference,
};
