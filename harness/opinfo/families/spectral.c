/* Discrete Fourier transforms, by their defining sums. An operation is [i][r|h]fft[2|n], called as
 * op(x, n=, dim=, norm=), with s= for n= where there are several dimensions. */
#include "opinfo/families/common.h"
#include "opinfo/test.h"

#include <math.h>
#include <string.h>

struct transform {
    bool inverse, from_real, to_real;
    char rank; /* '2', 'n', or 0 for one dimension. */
};

struct number {
    struct real re, im;
};

struct signal {
    int ndim;
    int64_t shape[MAX_DIMS];
    struct number *values;
};

static const struct operation operations[] = {{"?(i)?(r|h)fft?(2|n)"}};

static struct transform current_transform(void)
{
    const char *name = test.op.operation;
    bool inverse = name[0] == 'i';
    char kind = name[inverse];
    return (struct transform){inverse, kind == (inverse ? 'h' : 'r'), kind == (inverse ? 'r' : 'h'),
                              strchr(name, 't')[1]};
}

static struct number *roots_of_unity(int64_t n, bool inverse)
{
    struct number *roots = scratch(n, sizeof *roots);
    struct real pi = real_apply(mpfr_acos, real_of(-1));
    struct real step = over(times(pi, real_of(inverse ? 2 : -2)), real_of(n));
    for (int64_t k = 0; k < n; k++) {
        struct real angle = times(step, real_of(k));
        roots[k] = (struct number){real_apply(mpfr_cos, angle), real_apply(mpfr_sin, angle)};
    }
    return roots;
}

/* Reads a line of the input, cut or padded to n. With `mirror`, it completes a Hermitian half. */
static void read_line(struct number *line, int64_t n, const struct number *from, int64_t length,
                      int64_t stride, bool mirror)
{
    for (int64_t j = 0; j < n; j++) {
        int64_t source = mirror && j > n / 2 ? n - j : j;
        line[j] = source < length ? from[source * stride] : (struct number){real_of(0), real_of(0)};
        if (source != j)
            line[j].im = real_apply(mpfr_neg, line[j].im);
    }
}

static void add_term(struct number *sum, struct number x, struct number w)
{
    sum->re = plus(sum->re, minus(times(x.re, w.re), times(x.im, w.im)));
    sum->im = plus(sum->im, plus(times(x.re, w.im), times(x.im, w.re)));
}

static void transform_axis(struct signal *signal, int axis, int64_t n, struct transform how)
{
    int64_t outer = span(signal->shape, 0, axis),
            inner = span(signal->shape, axis + 1, signal->ndim);
    int64_t length = signal->shape[axis], kept = how.from_real ? n / 2 + 1 : n;
    struct number *out = scratch(outer * kept * inner, sizeof *out);
    struct number *line = scratch(n, sizeof *line), *roots = roots_of_unity(n, how.inverse);
    for (int64_t i = 0; i < outer * inner; i++) {
        read_line(line, n, signal->values + i / inner * length * inner + i % inner, length, inner,
                  how.to_real);
        struct number *sums = out + i / inner * kept * inner + i % inner;
        for (int64_t k = 0; k < kept; k++)
            sums[k * inner] = (struct number){real_of(0), real_of(0)};
        for (int64_t j = 0; j < n; j++)
            if (real_value(line[j].re) != 0 || real_value(line[j].im) != 0)
                for (int64_t k = 0; k < kept; k++)
                    add_term(&sums[k * inner], line[j], roots[j * k % n]);
    }
    signal->values = out;
    signal->shape[axis] = kept;
}

/* Returns the number of points. The halved axis is the last, and is done while the data is real. */
static int64_t transform_axes(struct signal *signal, const struct opinfo_value *arguments)
{
    const struct transform how = current_transform();
    const struct opinfo_value *sizes = opinfo_item(arguments, 1, how.rank ? "s" : "n");
    const struct opinfo_value *dims = opinfo_item(arguments, 2, "dim");
    int count = !how.rank ? 1 : how.rank == '2' ? 2 : signal->ndim;
    if (how.rank && (dims || sizes))
        count = (int)(dims ? dims : sizes)->count;
    int64_t points = 1;
    for (int step = 0; step < count; step++) {
        int i = how.to_real ? step : count - 1 - step;
        int axis =
            tensor_axis(tensor_argument(arguments, 0), dims ? number_at(dims, i, 0) : i - count);
        struct transform along = i == count - 1 ? how : (struct transform){how.inverse};
        int64_t n = along.to_real ? 2 * (signal->shape[axis] - 1) : signal->shape[axis];
        n = sizes ? (int64_t)number_at(sizes, i, 0) : n;
        if (n < 1)
            refuse_sample("has no points");
        transform_axis(signal, axis, n, along);
        points *= n;
    }
    return points;
}

static struct real divisor(const struct opinfo_value *norm, int64_t points)
{
    const char *name = norm && norm->kind == OPINFO_TEXT ? norm->text : "backward";
    if (strcmp(name, "ortho") == 0)
        return real_apply(mpfr_sqrt, real_of(points));
    return real_of((strcmp(name, "backward") == 0) == current_transform().inverse ? points : 1);
}

static struct opinfo_value *reference(const struct opinfo_value *arguments)
{
    const DLTensor *x = tensor_argument(arguments, 0);
    struct signal signal = {x->ndim, .values = scratch(opinfo_count(x), sizeof *signal.values)};
    memcpy(signal.shape, x->shape, x->ndim * sizeof *x->shape);
    for (int64_t i = 0; i < opinfo_count(x); i++)
        signal.values[i] =
            (struct number){real_of(opinfo_get(x, i)), real_of(tensor_part(x, i, 1))};
    struct real by = divisor(opinfo_item(arguments, 3, "norm"), transform_axes(&signal, arguments));
    enum opinfo_dtype dtype = dtype_as_complex(opinfo_dtype_of(x));
    dtype = current_transform().to_real ? dtype_as_real(dtype) : dtype;
    struct opinfo_value *result = opinfo_new_tensor(dtype, signal.ndim, signal.shape);
    int64_t count = opinfo_count(&result->tensor);
    long double scale = 0;
    for (int64_t i = 0; i < count; i++)
        scale =
            fmaxl(scale, hypotl(real_value(signal.values[i].re), real_value(signal.values[i].im)));
    for (int64_t i = 0; i < count; i++)
        for (int part = 0; part < dtype_parts(dtype); part++)
            tensor_set_exact(result, i, part,
                             real_value(over(part ? signal.values[i].im : signal.values[i].re, by)),
                             scale / real_value(by));
    return result;
}

static void add_usual_samples(void)
{
    char rank = current_transform().rank;
    if (!rank)
        opinfo_sample("[8]; [3,7]; [5,2], dim=0; [6], n=9; [2,9], n=4, norm='ortho';"
                      "[5], n=1; [2,3,2], dim=-2, norm='forward'; all(0)[4]");
    else
        opinfo_sample("[4,6]; [2,3,5], norm='ortho'; [3,4], s=(5,3); [3,2,4], dim=(2,0);"
                      "[2,5,3], s=(4,4), dim=(0,1), norm='forward'; all(0)[2,4]");
    if (rank == 'n')
        opinfo_sample("[5]; [2,3,4], dim=(1)");
    if (test.check.takes == ALL_SAMPLES) /* A prime length takes another algorithm. */
        opinfo_sample(rank ? "[17,16]; tiny[2,4]" : "[128], n=128; [101], n=101; tiny[4]");
}

static void add_error_samples(void)
{
    opinfo_sample("[4,4], norm='other'");
    if (current_transform().rank != 'n')
        opinfo_sample("[]");
    opinfo_sample(current_transform().rank ? "[4,4], dim=(0,2); [4,4], dim=(1,1); [4,4], s=(0,2)"
                                           : "[4], dim=1; [4], n=0; [0]");
}

/* The defining sum of a long transform is quick only if nearly all its terms are 0. */
static void add_large_samples(void)
{
    char rank = current_transform().rank;
    opinfo_sample(rank ? "[2053%%7,4,6], dim=(1,2); all(0)[130,256], s=(130,256)"
                       : "[4099%%7,16]; all(0)[36864], n=36864");
    DLTensor *x = &test.last_sample->arguments->items[0]->tensor;
    for (int64_t i = 0, count = opinfo_count(x); i < 3; i++)
        opinfo_set(x, (count - 1) / (2 * i + 1), i + 1);
}

static void add_further_samples(void)
{
    opinfo_sample("[2,3,2,4]");
}

static void make_samples(enum sample_set set)
{
    static void (*const add[])(void) = {[USUAL_SET] = add_usual_samples,
                                        [ERROR_SET] = add_error_samples,
                                        [FURTHER_SET] = add_further_samples,
                                        [LARGE_SET] = add_large_samples};
    add[set]();
}

const struct opinfo_family opinfo_spectral = {
    .ulps = 8,
    OPERATIONS(operations),
    .make_samples = make_samples,
    .reference = reference,
};
