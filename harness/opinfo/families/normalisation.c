/* Called as layer_norm(x, normalized_shape, weight=, bias=, eps=) and as
 * rms_norm(x, normalized_shape, weight=, eps=). */
#include "opinfo/families/common.h"
#include "opinfo/test.h"

#include <math.h>

/* Values far from 0 cancel in the variance, and small ones show where eps is added. */
#define USUAL                                                                                      \
    "[5], (5); [3,5], (5), weight=[5]; [2,3,4], (3,4), weight=[3,4], eps=0.5; [0,3], (3); [3,1], " \
    "(1), eps=0.25;"
#define FURTHER                                                                                \
    "[2,17,2,3], (17,2,3); [2,2,3,33], (33), weight=[33]; [3,16], (16); [1031], (1031);"       \
    "near(1000)[3,70], (70); small[3,19], (19), eps=1e-5; all(0)[2,9], (9); all(3)[2,9], (9);" \
    "edge[40,3], (3), eps=1e-5;"
#define ERRORS "[3,4], (5); [4], (1,4); [3,4], (4), weight=[3]"
#define LARGE                                                                                   \
    "[66071], (66071), weight=[66071]; [66071%7,3], (3); [2,8221], (8221); [8221%7,19], (19), " \
    "weight=[19];"

static const struct operation operations[] = {
    {"layer_norm",
     {USUAL "[2,7], (7), weight=[7], bias=[7]; [2,3], (3), bias=[3]",
      ERRORS "; [3,4], (4), bias=[3]", FURTHER "[5,65], (65), weight=[65], bias=[65]",
      LARGE "[67%7,1031], (1031), weight=[1031], bias=[1031]"}},
    {"rms_norm", {USUAL, ERRORS, FURTHER "small[3,19], (19)", LARGE "[67%7,1031], (1031)"}},
};

struct layer {
    bool is_centred;
    int64_t width;
    long double epsilon, *weight, *bias;
};

static void compute_row(struct opinfo_value *result, const struct layer *layer,
                        const long double *x, int64_t first)
{
    struct real width = real_of(layer->width);
    struct sum sum = sum_of(x + first, layer->is_centred ? layer->width : 0);
    struct real mean = over(sum.value, width);
    struct real variance = over(squares_about(x + first, layer->width, mean), width);
    struct real root = real_apply(mpfr_sqrt, plus(variance, real_of(layer->epsilon)));
    /* The mean is rounded too, and cancels with each element. */
    long double spread = sum.scale / layer->width, drift = drift_of(layer->width),
                divisor = real_value(root);
    for (int64_t i = 0; i < layer->width; i++) {
        long double weight = layer->weight ? layer->weight[i] : 1,
                    bias = layer->bias ? layer->bias[i] : 0;
        struct real scaled = times(over(minus(real_of(x[first + i]), mean), root), real_of(weight));
        long double scale =
            fabsl(real_value(scaled)) * drift + fabsl(weight) * spread / divisor + fabsl(bias);
        opinfo_set_exact(result, first + i, real_value(plus(scaled, real_of(bias))), scale);
    }
}

static long double *parameter(arguments_t arguments, int position, const char *key, int64_t width)
{
    const DLTensor *tensor = optional_tensor(arguments, position, key);
    if (tensor && opinfo_count(tensor) != width)
        refuse_sample(text("has a %s of another shape than it normalises", key));
    return elements_of(tensor);
}

static struct opinfo_value *reference(arguments_t arguments)
{
    const DLTensor *x = tensor_argument(arguments, 0);
    const struct opinfo_value *shape = opinfo_item(arguments, 1, "normalized_shape");
    int axes = shape && shape->kind == OPINFO_LIST ? (int)shape->count : 1;
    if (axes > x->ndim)
        refuse_sample("normalises more dimensions than it has");
    struct layer layer = {test.operation == &operations[0],
                          span(x->shape, x->ndim - axes, x->ndim)};
    /* The default of rms_norm is the epsilon of the type that it computes in. */
    double epsilon =
        (double)dtype_ulp(test.dtype == OPINFO_FLOAT64 ? OPINFO_FLOAT64 : OPINFO_FLOAT32, 1);
    layer.epsilon = opinfo_number(arguments, layer.is_centred ? 4 : 3, "eps",
                                  layer.is_centred ? 1e-5 : epsilon);
    layer.weight = parameter(arguments, 2, "weight", layer.width);
    layer.bias = layer.is_centred ? parameter(arguments, 3, "bias", layer.width) : NULL;
    const long double *elements = elements_of(x);
    struct opinfo_value *result = tensor_like(x, x);
    for (int64_t first = 0; first < opinfo_count(x); first += layer.width)
        compute_row(result, &layer, elements, first);
    return result;
}

const struct opinfo_family opinfo_normalisation = {OPERATIONS(operations), .ulps = 8,
                                                   .reference = reference};
