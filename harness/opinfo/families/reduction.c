/* Reductions, called as op(x, dim=, keepdim=), and scans, called as op(x, dim=). */
#include "opinfo/families/real.h"
#include "opinfo/sample.h"

#include <math.h>
#include <string.h>

/* The elements that make up one result. */
struct lane {
    long double *x;
    int64_t count;
    long double scale; /* Set by an operation whose result can cancel. */
};

static struct real total(struct lane *lane)
{
    struct real sum = real_of(0);
    lane->scale = 0;
    for (int64_t i = 0; i < lane->count; i++) {
        sum = plus(sum, real_of(lane->x[i]));
        lane->scale += fabsl(lane->x[i]);
    }
    return sum;
}

static struct real mean(struct lane *lane)
{
    struct real result = over(total(lane), real_of(lane->count));
    lane->scale /= lane->count;
    return result;
}

static struct real product(struct lane *lane)
{
    struct real result = real_of(1);
    for (int64_t i = 0; i < lane->count; i++)
        result = times(result, real_of(lane->x[i]));
    lane->scale = fabsl(real_value(result)) * sqrtl(lane->count); /* Each factor adds a rounding. */
    return result;
}

static struct real squares_about(const struct lane *lane, struct real centre)
{
    struct real sum = real_of(0);
    for (int64_t i = 0; i < lane->count; i++)
        sum = plus(sum, real_apply(mpfr_sqr, minus(real_of(lane->x[i]), centre)));
    return sum;
}

static struct real variance(struct lane *lane)
{
    struct real centre = mean(lane);
    lane->scale = 0;
    return over(squares_about(lane, centre), real_of(lane->count ? lane->count - 1 : 0));
}

static struct real deviation(struct lane *lane)
{
    return real_apply(mpfr_sqrt, variance(lane));
}

static struct real norm(struct lane *lane)
{
    return real_apply(mpfr_sqrt, squares_about(lane, real_of(0)));
}

/* The first NaN, else the first of the largest. */
static int64_t find_extreme(const struct lane *lane, int sign)
{
    int64_t best = 0;
    for (int64_t i = 1; i < lane->count && !isnan(lane->x[best]); i++)
        if (!(sign * lane->x[i] <= sign * lane->x[best]))
            best = i;
    return best;
}

static struct real largest(struct lane *lane)
{
    return real_of(lane->count ? lane->x[find_extreme(lane, 1)] : -INFINITY);
}

static struct real smallest(struct lane *lane)
{
    return real_of(lane->x[find_extreme(lane, -1)]);
}

static struct real place_of_largest(struct lane *lane)
{
    return real_of(find_extreme(lane, 1));
}

static struct real place_of_smallest(struct lane *lane)
{
    return real_of(find_extreme(lane, -1));
}

static struct real log_sum_exp(struct lane *lane)
{
    struct real top = largest(lane), sum = real_of(0);
    if (!isfinite(real_value(top)))
        return top;
    for (int64_t i = 0; i < lane->count; i++)
        sum = plus(sum, real_apply(mpfr_exp, minus(real_of(lane->x[i]), top)));
    lane->scale = fabsl(real_value(top)) + logl(real_value(sum));
    return plus(top, real_apply(mpfr_log, sum));
}

static int64_t count_nonzero(const struct lane *lane)
{
    int64_t count = 0;
    for (int64_t i = 0; i < lane->count; i++)
        count += lane->x[i] != 0;
    return count;
}

static struct real all(struct lane *lane)
{
    return real_of(count_nonzero(lane) == lane->count);
}

static struct real any(struct lane *lane)
{
    return real_of(count_nonzero(lane) > 0);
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

static const struct operation {
    const char *name;
    struct real (*reduce)(struct lane *lane);
    unsigned flags;
    enum opinfo_dtype dtype; /* Of the result, unless it is the input's. */
} operations[] = {
    {"sum", total, MANY_DIMS | WIDENS},
    {"nansum", total, MANY_DIMS | WIDENS | SKIPS_NAN},
    {"mean", mean, MANY_DIMS},
    {"nanmean", mean, MANY_DIMS | SKIPS_NAN},
    {"prod", product, WIDENS | MULTIPLIES},
    {"amax", largest, MANY_DIMS | NO_IDENTITY},
    {"amin", smallest, MANY_DIMS | NO_IDENTITY},
    {"argmax", place_of_largest, NO_IDENTITY, OPINFO_INT64},
    {"argmin", place_of_smallest, NO_IDENTITY, OPINFO_INT64},
    {"all", all, 0, OPINFO_BOOL},
    {"any", any, 0, OPINFO_BOOL},
    {"var", variance, MANY_DIMS},
    {"std", deviation, MANY_DIMS},
    {"vector_norm", norm, MANY_DIMS},
    {"logsumexp", log_sum_exp, MANY_DIMS | NEEDS_DIM},
    {"cumsum", total, SCANS | WIDENS},
    {"cumprod", product, SCANS | WIDENS | MULTIPLIES},
    {"logcumsumexp", log_sum_exp, SCANS},
};

static const struct operation *find(const char *name)
{
    for (size_t i = 0; i < LENGTH_OF(operations); i++)
        if (strcmp(operations[i].name, name) == 0)
            return &operations[i];
    return NULL;
}

static bool knows(const char *name)
{
    return find(name) != NULL;
}

static bool has(unsigned flags)
{
    return (find(test.op.operation)->flags & flags) == flags;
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
    enum opinfo_dtype dtype = find(test.op.operation)->dtype;
    if (!dtype)
        dtype =
            has(WIDENS) && opinfo_dtype_of(x) & INTEGER_DTYPES ? OPINFO_INT64 : opinfo_dtype_of(x);
    return opinfo_new_tensor(dtype, ndim, shape);
}

/* Which lane an element belongs to. */
static int64_t lane_of(const DLTensor *x, unsigned axes, int64_t index)
{
    int64_t position[MAX_DIMS], lane = 0;
    index_to_position(x, index, position);
    for (int axis = 0; axis < x->ndim; axis++)
        if (!(axes >> axis & 1))
            lane = lane * x->shape[axis] + position[axis];
    return lane;
}

static void settle(struct opinfo_value *result, int64_t index, struct lane *lane)
{
    long double exact = real_value(find(test.op.operation)->reduce(lane));
    opinfo_set_exact(result, index, exact, lane->scale);
}

static struct opinfo_value *reference(const struct opinfo_value *arguments)
{
    const DLTensor *x = tensor_argument(arguments, 0);
    unsigned axes = reduced_axes(x, opinfo_item(arguments, 1, "dim"));
    struct opinfo_value *result = new_result(x, axes, opinfo_number(arguments, 2, "keepdim", 0));
    int64_t lane_count = opinfo_count(&result->tensor), count = opinfo_count(x);
    struct lane *lanes = scratch(lane_count, sizeof *lanes);
    for (int64_t i = 0; i < lane_count; i++)
        lanes[i].x = scratch(count / lane_count + 1, sizeof *lanes[i].x);
    bool scans = has(SCANS), skips_nan = has(SKIPS_NAN);
    if (scans)
        result = new_result(x, 0, true);
    for (int64_t i = 0; i < count; i++) {
        struct lane *lane = &lanes[lane_of(x, axes, i)];
        lane->x[lane->count] = opinfo_get(x, i);
        lane->count += !(skips_nan && isnan(lane->x[lane->count]));
        if (scans)
            settle(result, i, lane);
    }
    for (int64_t i = 0; !scans && i < lane_count; i++)
        settle(result, i, &lanes[i]);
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

static void make_samples(void)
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

static void make_errors(void)
{
    opinfo_sample("[2,3], dim=2; [2,3], dim=-3");
    if (has(MANY_DIMS))
        opinfo_sample("[2,3], dim=(1,1)");
    if (has(NO_IDENTITY))
        opinfo_sample("[0], dim=0; [2,0], dim=1");
}

const struct opinfo_family opinfo_reduction = {
    .ulps = 8,
    .knows = knows,
    .make_samples = make_samples,
    .make_errors = make_errors,
    .reference = reference,
};
