/* The unary and binary families. */
#include "opinfo/c_backend.h"
#include "opinfo/families/real.h"
#include "opinfo/filling.h"

#include <math.h>

enum {
    /* Vector kernels leave a tensor's tail to scalar code, so edge values fill whole blocks. */
    VECTOR_BLOCK = 64
};

/* The dtype that the operands are converted to. A number only decides between integer and float. */
static enum opinfo_dtype common_dtype(const struct opinfo_value *arguments)
{
    enum opinfo_dtype dtype = opinfo_dtype_of(tensor_argument(arguments, 0));
    const struct opinfo_value *other = operand_of(arguments, op_operands(&test.op) - 1);
    if (is_tensor(other))
        dtype = dtype_promoted(dtype, opinfo_dtype_of(&other->tensor));
    else if (dtype == OPINFO_BOOL && other->kind == OPINFO_INTEGER)
        dtype = OPINFO_INT64;
    bool to_float = other->kind == OPINFO_REAL || test.op.traits & OPINFO_GIVES_FLOAT;
    return dtype & INTEGER_DTYPES && to_float ? OPINFO_FLOAT32 : dtype;
}

static long double exact_at(long double x, long double y)
{
    return real_value(op_operands(&test.op) == 1
                          ? real_apply(test.op.exact_unary, real_of(x))
                          : exact_combine(test.op.exact_binary, real_of(x), real_of(y)));
}

static struct opinfo_value *reference(const struct opinfo_value *arguments)
{
    const DLTensor *first = tensor_argument(arguments, 0);
    const struct opinfo_value *last = operand_of(arguments, op_operands(&test.op) - 1);
    int64_t shape[MAX_DIMS];
    int ndim;
    if (!shapes_broadcast(first, is_tensor(last) ? &last->tensor : first, &ndim, shape))
        give_up("%s: a sample's shapes do not broadcast; list it under .errors", test.op.name);
    enum opinfo_dtype dtype = common_dtype(arguments);
    struct opinfo_value *result =
        opinfo_new_tensor(test.op.traits & OPINFO_GIVES_BOOL ? OPINFO_BOOL : dtype, ndim, shape);
    for (int64_t i = 0, count = opinfo_count(&result->tensor); i < count; i++) {
        long double x[2] = {0};
        operands_at(arguments, &result->tensor, i, x);
        opinfo_set_exact(result, i, exact_at(dtype_round(dtype, x[0]), dtype_round(dtype, x[1])),
                         0);
    }
    return result;
}

/* An integer kernel may refuse or trap where there is no integer result. */
static bool has_result(long double x, long double y)
{
    if (!(test.dtype & INTEGER_DTYPES) || test.op.reference || !(test.op.dtypes & test.dtype) ||
        test.op.traits & (OPINFO_GIVES_FLOAT | OPINFO_GIVES_BOOL))
        return true;
    long double exact = exact_at(x, y);
    return exact == dtype_round(test.dtype, exact);
}

/* Adds a sample with every edge value, or with every pair of them for two operands. */
static void add_edges(int operands)
{
    long double edges[MAX_EDGES];
    size_t count = edge_values(test.dtype, edges), kept = 0;
    size_t tuples = operands == 1 ? count : count * count;
    long double(*rows)[2] = scratch(tuples, sizeof *rows);
    for (size_t i = 0; i < tuples; i++) {
        rows[kept][0] = edges[i % count];
        rows[kept][1] = edges[i / count];
        kept += has_result(rows[kept][0], rows[kept][1]);
    }
    if (kept == 0)
        return;
    size_t length = (kept + VECTOR_BLOCK - 1) / VECTOR_BLOCK * VECTOR_BLOCK;
    struct opinfo_value *sample = operands == 1
                                      ? opinfo_sample("all[%zu]", length)
                                      : opinfo_sample("all[%zu], all[%zu]", length, length);
    test.last_sample->label = "edge values";
    for (int which = 0; which < operands; which++)
        for (size_t i = 0; i < length; i++)
            opinfo_set(&sample->items[which]->tensor, (int64_t)i, rows[i % kept][which]);
}

static bool wants_special_samples(void)
{
    return test.check.takes == ALL_SAMPLES;
}

/* The short lengths lie around the widths of vectors. */
static void add_shapes(enum sample_set set)
{
    const char *shapes = set == FURTHER_SET ? "1 2 4 8 9 16 17 32 33 65 2,17,2,3"
                                            : "1052683%509 40960%509 263%13,257%11";
    for (const char *shape; !is_scalar_function(&test.op) && (shape = next_word(&shapes));)
        opinfo_sample("[%s]%s", shape, op_operands(&test.op) == 2 ? text(", [%s]", shape) : "");
}

/* Kernels cut off at constants that should be the last numbers whose exponentials are finite. */
static void add_overflow_limits(void)
{
    const long double most = format_of(test.dtype)->highest,
                      limits[] = {logl(most), log2l(most), log10l(most)};
    DLTensor *x = &opinfo_sample("edge[%d]", VECTOR_BLOCK / 4)->items[0]->tensor;
    test.last_sample->label = "edge values";
    for (int64_t i = 0; i < opinfo_count(x); i++) {
        long double limit = limits[i % 3], ulp = dtype_ulp(test.dtype, limit),
                    last = (ceill(limit / ulp) - 1) * ulp;
        if (in_domain(last))
            opinfo_set(x, i, last);
    }
}

static void unary_samples(enum sample_set set)
{
    if (set == FURTHER_SET && !(test.dtype & INTEGER_DTYPES))
        add_overflow_limits();
    if (set != USUAL_SET) {
        add_shapes(set);
        return;
    }
    opinfo_sample("[]; [0]; [2,0,3]; [7]; [3,5]; [2,3,4]");
    if (!wants_special_samples())
        return;
    opinfo_sample("wide[512]; [1031]");
    add_edges(1);
}

static void promotion_samples(void)
{
    static const enum opinfo_dtype partners[] = {OPINFO_INT32, OPINFO_INT64, OPINFO_FLOAT32,
                                                 OPINFO_FLOAT64};
    for (size_t i = 0; i < LENGTH_OF(partners); i++) {
        const char *name = format_of(partners[i])->name;
        if (partners[i] != test.dtype && test.op.dtypes & partners[i])
            opinfo_sample("positive[5], positive[5]:%s; positive[2,3]:%s, positive[2,3]", name,
                          name);
    }
}

static void usual_binary_samples(void)
{
    opinfo_sample("[], []; [0], [0]; [7], [7]; positive[3,5], [3,5]");
    if (test.op.traits & OPINFO_BROADCASTS)
        opinfo_sample("[3,1], [1,4]; [2,3,4], [4]; [], [5]; [5], []; [2,0,3], [1,3]");
    if (test.op.traits & OPINFO_PROMOTES)
        promotion_samples();
    if (test.op.traits & OPINFO_TAKES_SCALARS)
        opinfo_sample("[7], 3; positive[2,3], 2.5");
    if (!wants_special_samples())
        return;
    opinfo_sample("wide[512], wide[512]; [1031], [1031]");
    add_edges(2);
}

static void binary_samples(enum sample_set set)
{
    if (set == USUAL_SET)
        usual_binary_samples();
    else if (set == ERROR_SET)
        opinfo_sample("[2], [3]; [2,3], [4,3]; [0], [2]");
    else
        add_shapes(set);
    if (set == FURTHER_SET && test.op.traits & OPINFO_BROADCASTS)
        opinfo_sample("[2,17,2,3], [17,1,1]; [33], [1]; [1], [33]; [3,33], [3,1]");
    if (set == LARGE_SET && test.op.traits & OPINFO_BROADCASTS)
        opinfo_sample("[263%%13,1], [257%%11]");
}

const struct opinfo_family opinfo_unary = {
    .operands = 1, .ulps = 1, .make_samples = unary_samples, .reference = reference};

const struct opinfo_family opinfo_binary = {.operands = 2,
                                            .ulps = 1,
                                            .make_samples = binary_samples,
                                            .error_traits = OPINFO_BROADCASTS,
                                            .reference = reference};
