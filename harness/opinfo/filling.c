#include "opinfo/filling.h"

#include "opinfo/families/real.h"

#include <math.h>
#include <string.h>

enum {
    ORDINARY_ELEMENTS = 200,
    HASHED_ELEMENTS = 8192,
    REDRAWS = 50
};

bool in_domain(long double number)
{
    return !op_has_domain(&test.op) ||
           (number >= test.op.domain.low && number <= test.op.domain.high);
}

static size_t add_edge(long double *values, size_t count, enum opinfo_dtype dtype, long double x)
{
    x = dtype_round(dtype, x);
    for (size_t i = 0; i < count; i++)
        if (values[i] == x && !signbit(values[i]) == !signbit(x))
            return count;
    values[count] = x;
    return count + in_domain(x);
}

static size_t float_edges(enum opinfo_dtype dtype, long double *values)
{
    const struct format *format = format_of(dtype);
    const long double least = dtype_ulp(dtype, 0), epsilon = dtype_ulp(dtype, 1);
    const long double normal = least / epsilon, most = format->highest;
    const long double magnitudes[] = {
        /* The format's own limits, and where a square or a sum leaves them. */
        0, least, normal - least, normal, sqrtl(least) / 2, epsilon / 4, sqrtl(epsilon),
        2 * sqrtl(most), most * 0.75L, most, INFINITY,
        /* Ties, and the neighbours of 1. */
        0.5L - epsilon / 4, 0.5L, 1 - epsilon / 2, 1, 1 + epsilon, 1.5L, 2, 2.5L, 3, 10,
        /* Where fractions, odd numbers and the integer types end. */
        1 / epsilon - 0.5L, 1 / epsilon + 1, 2 / epsilon, 0x1p31L, 0x1p63L,
        /* Where exponentials overflow and underflow. */
        logl(most) - 0.25L, logl(most) + 0.25L, logl(most) + 1, -logl(normal), -logl(least),
        format->top, M_PI_2l, M_PIl};
    size_t count = add_edge(values, 0, dtype, NAN);
    for (size_t i = 0; i < 2 * LENGTH_OF(magnitudes); i++)
        count = add_edge(values, count, dtype, i % 2 ? -magnitudes[i / 2] : magnitudes[i / 2]);
    return count;
}

size_t edge_values(enum opinfo_dtype dtype, long double *values)
{
    /* The most negative integer is left out, because dividing it by -1 traps. */
    const long double magnitudes[] = {0, 1, 2, 3, 7, 100, 0x1p24L + 1, format_of(dtype)->highest};
    size_t count = dtype & INTEGER_DTYPES ? 0 : float_edges(dtype, values);
    for (size_t i = 0; dtype & INTEGER_DTYPES && i < 2 * LENGTH_OF(magnitudes); i++) {
        long double magnitude = dtype_round(dtype, magnitudes[i / 2]);
        count = add_edge(values, count, dtype, i % 2 ? -magnitude : magnitude);
    }
    if (op_has_domain(&test.op)) {
        count = add_edge(values, count, dtype, test.op.domain.low);
        count = add_edge(values, count, dtype, test.op.domain.high);
    }
    return count;
}

/* Draws from [low, high] where the domain allows, or else from the nearest part of the domain. */
static long double draw_between(enum opinfo_dtype dtype, double low, double high)
{
    if (op_has_domain(&test.op)) {
        double width = high - low;
        low = fmax(test.op.domain.low, fmin(low, test.op.domain.high - width));
        high = fmin(test.op.domain.high, low + width);
    }
    long double number = dtype_round(dtype, random_between(low, high));
    for (int i = 0; i < REDRAWS && !in_domain(number); i++)
        number = dtype_round(dtype, random_between(low, high));
    return number;
}

/* Only finite differences need a finite result, and a reference can be slow. */
static bool has_usable_result(long double x)
{
    return op_operands(&test.op) != 1 || !test.op.exact_unary ||
           test.check.takes != ORDINARY_SAMPLES ||
           isfinite(real_value(real_apply(test.op.exact_unary, real_of(x))));
}

/* A binary operator gets only positive integers, so that it never divides by zero. */
static long double draw_ordinary(enum opinfo_dtype dtype)
{
    if (dtype == OPINFO_BOOL)
        return random_below(2);
    if (dtype & INTEGER_DTYPES)
        return draw_between(dtype, op_operands(&test.op) == 2 ? 1 : -9, 10);
    long double number = draw_between(dtype, -4, 4);
    for (int i = 0; i < REDRAWS && !has_usable_result(number); i++)
        number = draw_between(dtype, -4, 4);
    return number;
}

static long double draw_positive(enum opinfo_dtype dtype)
{
    return dtype & INTEGER_DTYPES ? draw_between(dtype, 1, 4) : draw_between(dtype, 0.5, 2);
}

static long double draw_magnitude(enum opinfo_dtype dtype, double low, double high)
{
    for (int i = 0; i < REDRAWS && !(dtype & INTEGER_DTYPES); i++) {
        long double number = exp2l(random_between(low, high)) * (random_below(2) ? 1 : -1);
        if (in_domain(dtype_round(dtype, number)))
            return number;
    }
    return draw_ordinary(dtype);
}

static long double draw_wide(enum opinfo_dtype dtype)
{
    const struct format *format = format_of(dtype);
    if (random_below(2))
        return draw_magnitude(dtype, -10, 10);
    return draw_magnitude(dtype, 3 - format->top - format->precision, format->top);
}

static long double draw_tiny(enum opinfo_dtype dtype)
{
    const struct format *format = format_of(dtype);
    return draw_magnitude(dtype, 3 - format->top - format->precision, 2 - format->top);
}

static long double draw_edge(enum opinfo_dtype dtype)
{
    const struct format *format = format_of(dtype);
    const long double specials[] = {NAN, INFINITY, -INFINITY, 0, -0.0L, dtype_ulp(dtype, 0)};
    long double number = specials[random_below(LENGTH_OF(specials))];
    return format->precision && random_below(4) == 0 && in_domain(number) ? number
                                                                          : draw_ordinary(dtype);
}

static long double draw_small(enum opinfo_dtype dtype)
{
    return draw_between(dtype, -0.004, 0.004);
}

static uint64_t hash_of_elements(const DLTensor *tensor)
{
    return hash_of(tensor->data,
                   SMALLER(opinfo_count(tensor), HASHED_ELEMENTS) * tensor->dtype.bits / 8);
}

bool may_repeat_along(const struct opinfo_value *value, int axis)
{
    const struct node *node = node_of(value);
    return node->filling && axis < value->tensor.ndim - node->filling->coupled_axes &&
           node->drawn_hash == hash_of_elements(&value->tensor);
}

void filling_adopt(const struct filling *filling, struct opinfo_value *value)
{
    node_of(value)->filling = filling;
    node_of(value)->drawn_hash = hash_of_elements(&value->tensor);
}

void filling_apply(const struct filling *filling, struct opinfo_value *value, int64_t bound)
{
    DLTensor *tensor = &value->tensor;
    enum opinfo_dtype dtype = opinfo_dtype_of(tensor);
    if (filling->fill)
        filling->fill(tensor, bound);
    for (int64_t i = 0, count = opinfo_count(tensor); filling->draw && i < count; i++)
        for (int part = 0; part < dtype_parts(dtype); part++)
            element_store(dtype, opinfo_address(tensor, i), part, filling->draw(dtype));
    node_of(value)->bound = bound;
    filling_adopt(filling, value);
}

static void fill_constant(DLTensor *tensor, int64_t bound)
{
    for (int64_t i = 0, count = opinfo_count(tensor); i < count; i++)
        opinfo_set(tensor, i, bound);
}

static void fill_near(DLTensor *tensor, int64_t bound)
{
    for (int64_t i = 0, count = opinfo_count(tensor); i < count; i++)
        opinfo_set(tensor, i,
                   draw_between(opinfo_dtype_of(tensor), (double)bound - 4, (double)bound + 4));
}

/* Every other row starts with a long masked run, and no row is masked whole. */
static void fill_masked(DLTensor *tensor, int64_t bound)
{
    (void)bound;
    enum opinfo_dtype dtype = opinfo_dtype_of(tensor);
    int64_t length = tensor->ndim ? tensor->shape[tensor->ndim - 1] : 1;
    for (int64_t i = 0, count = opinfo_count(tensor); i < count; i++) {
        bool is_masked =
            i % length < length - 1 &&
            (random_below(3) == 0 || (i / length % 2 == 0 && i % length < length * 3 / 4));
        opinfo_set(tensor, i,
                   dtype == OPINFO_BOOL ? !is_masked
                   : is_masked          ? -INFINITY
                                        : draw_ordinary(dtype));
    }
}

static void fill_index(DLTensor *tensor, int64_t bound)
{
    for (int64_t i = 0, count = opinfo_count(tensor); i < count; i++)
        opinfo_set(tensor, i, i == 1 ? bound - 1 : random_below(bound));
}

static void fill_signed(DLTensor *tensor, int64_t bound)
{
    for (int64_t i = 0, count = opinfo_count(tensor); i < count; i++)
        opinfo_set(tensor, i, i == 1 ? -bound : random_below(2 * bound) - bound);
}

/* No index repeats along any dimension that has at most `bound` elements. */
static void fill_unique(DLTensor *tensor, int64_t bound)
{
    if (bound <= 0)
        give_up("unique needs a bound, as in unique(5)[3]");
    int64_t *order = scratch(bound, sizeof *order), position[MAX_DIMS];
    for (int64_t i = 0; i < bound; i++) {
        int64_t other = random_below(i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    for (int64_t i = 0, count = opinfo_count(tensor); i < count; i++) {
        int64_t sum = 0;
        index_to_position(tensor, i, position);
        for (int axis = 0; axis < tensor->ndim; axis++)
            sum += position[axis];
        opinfo_set(tensor, i, order[sum % bound]);
    }
}

/* A heavy diagonal makes a matrix well conditioned, and a symmetric one positive definite. */
static void fill_matrices(DLTensor *tensor, bool symmetric)
{
    if (tensor->ndim < 2 ||
        (symmetric && tensor->shape[tensor->ndim - 1] != tensor->shape[tensor->ndim - 2]))
        give_up("regular needs two dimensions or more, and spd square matrices");
    int64_t rows = tensor->shape[tensor->ndim - 2], columns = tensor->shape[tensor->ndim - 1];
    for (int64_t i = 0, count = opinfo_count(tensor); i < count; i++) {
        int64_t row = i / columns % rows, column = i % columns;
        long double number = random_between(-1, 1) / (double)columns;
        if (row == column)
            number = random_between(1.5, 3) * (symmetric || random_below(3) ? 1 : -1);
        if (symmetric && column < row)
            number = opinfo_get(tensor, i + (column - row) * (columns - 1));
        opinfo_set(tensor, i, number);
    }
}

static void fill_regular(DLTensor *tensor, int64_t bound)
{
    (void)bound;
    fill_matrices(tensor, false);
}

static void fill_spd(DLTensor *tensor, int64_t bound)
{
    (void)bound;
    fill_matrices(tensor, true);
}

static const struct filling fillings[] = {
    {"", draw_ordinary},
    {"positive", draw_positive},
    {"regular", .fill = fill_regular, .coupled_axes = 2},
    {"spd", .fill = fill_spd, .coupled_axes = 2},
    {"wide", draw_wide, .special = true},
    {"tiny", draw_tiny, .special = true},
    {"edge", draw_edge, .special = true},
    {"small", draw_small, .special = true},
    {"near", .fill = fill_near, .special = true},
    {"masked", .fill = fill_masked, .special = true, .coupled_axes = 1},
    {"all", .fill = fill_constant, .special = true},
    {"mask", draw_ordinary, .dtype = OPINFO_BOOL},
    {"index", .fill = fill_index, OPINFO_INT64},
    {"signed", .fill = fill_signed, OPINFO_INT64},
    {"unique", .fill = fill_unique, OPINFO_INT64, .coupled_axes = MAX_DIMS},
    {"at", .fill = fill_constant, OPINFO_INT64},
};

const struct filling *filling_named(const char *name)
{
    for (size_t i = 0; i < LENGTH_OF(fillings); i++)
        if (strcmp(fillings[i].name, name) == 0)
            return &fillings[i];
    return NULL;
}

static bool has_special_values(const struct opinfo_value *value)
{
    const struct filling *filling = node_of(value)->filling;
    bool found = filling && filling->special;
    for (size_t i = 0; i < value->count; i++)
        found |= has_special_values(value->items[i]);
    return found;
}

bool sample_is_ordinary(const struct sample *sample)
{
    int64_t elements = value_elements(sample->arguments);
    return elements > 0 && elements <= ORDINARY_ELEMENTS && !has_special_values(sample->arguments);
}

static void refill(struct opinfo_value *value)
{
    const struct filling *filling = node_of(value)->filling;
    if (filling)
        filling_apply(filling->special ? filling_named("") : filling, value, node_of(value)->bound);
    for (size_t i = 0; i < value->count; i++)
        refill(value->items[i]);
}

struct opinfo_value *opinfo_redraw(const struct opinfo_value *arguments)
{
    struct opinfo_value *copy = value_copy(arguments);
    refill(copy);
    return copy;
}
