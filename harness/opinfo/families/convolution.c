/* Called as op(x, weight, bias, stride=, padding=, dilation=, groups=). The bias may be left out.
 */
#include "opinfo/families/window.h"
#include "opinfo/test.h"

static const struct operation operations[] = {
    {"conv1d",
     {"[2,2,7], [3,2,3], [3]; [1,4,9], [2,2,2], stride=2, padding=1, dilation=3, groups=2;"
      "[1,1,3], [1,1,3]; [0,2,3], [1,2,2]",
      "[1,3,7], [3,2,3]; [1,2,2], [3,2,3]; [1,2,7], [3,2,3], stride=0; [1,4,7], [3,2,3], groups=2",
      "[2,9,19], [5,9,3], [5], padding=1; [2,17,9], [17,1,4], [17], padding=3, groups=17;"
      "[2,19,5], [17,19,1]; [1,2,70], [2,2,5], stride=3, dilation=2; [1,2,2], [2,2,2], padding=3",
      "[1,1,33013], [1,1,3], [1], padding=1; [1031%7,3,20], [4,3,3], [4];"
      "[1,3,20], [1031%7,3,3], [1031%7]; [1,1031,5], [2,1031,3]"}},
    {"conv2d",
     {"[1,2,4,5], [3,2,3,3], [3]; [2,2,5,4], [4,1,2,2], [4], stride=2, padding=1, groups=2;"
      "[1,1,6,7], [2,1,2,3], stride=(1,2), padding=(2,0), dilation=(2,1); [2,3,2,2], [2,3,1,1];"
      "[0,2,3,3], [1,2,2,2]",
      "[1,3,4,4], [3,2,3,3]; [1,2,2,2], [3,2,3,3]; [1,2,4,4], [3,2,3,3], stride=0;"
      "[1,4,4,4], [3,2,3,3], groups=2",
      "[1,9,4,9], [5,9,3,3], [5], padding=1; [2,17,3,5], [17,1,3,3], [17], padding=1, groups=17;"
      "[2,19,2,3], [17,19,1,1], [17]; [1,3,5,4], [2,3,1,1], stride=2, padding=1;"
      "[1,4,7,19], [6,2,3,2], padding=(1,2), dilation=(3,2), groups=2; [2,3,3,4], [2,3,3,4];"
      "[1,2,9,8], [2,2,5,5], stride=(3,2), padding=2",
      "[1,1,181,183], [1,1,2,2], [1], padding=1; [521%7,3,5,6], [4,3,3,3], [4], padding=1;"
      "[1,3,5,6], [521%7,3,3,3], [521%7]; [1,521,3,4], [2,521,3,3], padding=1"}},
    {"conv3d",
     {"[1,2,3,4,3], [2,2,2,2,2], [2], padding=1; [0,1,2,2,2], [1,1,2,2,2];"
      "[2,2,3,4,5], [2,1,1,2,3], stride=(2,1,2), padding=(0,1,2), dilation=(1,2,1), groups=2",
      "[1,1,3,3,3], [2,2,2,2,2]; [1,2,1,3,3], [2,2,2,2,2]; [1,1,3,3,3], [1,1,2,2,2], stride=0",
      "[1,9,2,3,4], [3,9,3,3,3], [3], padding=1; [2,17,2,2,3], [17,1,2,2,2], groups=17;"
      "[2,19,1,2,3], [17,19,1,1,1]",
      "[1,1,33,32,34], [1,1,1,2,2]; [521%7,2,3,4,5], [2,2,2,2,2], [2];"
      "[1,2,3,4,5], [521%7,2,2,2,2], [521%7]; [1,521,2,2,3], [2,521,2,2,2]"}},
};

static struct window window_of(arguments_t arguments, const DLTensor *x, const DLTensor *weight)
{
    struct window window = window_over(x);
    const struct opinfo_value *padding = opinfo_item(arguments, 4, "padding");
    if (padding && padding->kind == OPINFO_TEXT)
        give_up("%s: the reference takes padding only as numbers", test.op.name);
    for (int axis = 0; axis < window.rank; axis++) {
        struct slide *slide = &window.axes[axis];
        slide->size = weight->shape[axis + 2];
        slide->stride = (int64_t)number_at(opinfo_item(arguments, 3, "stride"), axis, 1);
        slide->padding = (int64_t)number_at(padding, axis, 0);
        slide->dilation = (int64_t)number_at(opinfo_item(arguments, 5, "dilation"), axis, 1);
    }
    return window;
}

static struct opinfo_value *reference(arguments_t arguments)
{
    const DLTensor *x = tensor_argument(arguments, 0),
                   *weight = optional_tensor(arguments, 1, "weight");
    const DLTensor *bias = optional_tensor(arguments, 2, "bias");
    int64_t groups = (int64_t)opinfo_number(arguments, 6, "groups", 1);
    if (!weight || x->ndim < 3 || weight->ndim != x->ndim || groups < 1 ||
        weight->shape[0] % groups || weight->shape[1] * groups != x->shape[1] ||
        (bias && opinfo_count(bias) != weight->shape[0]))
        refuse_sample("has filters that do not fit its input");
    struct window window = window_of(arguments, x, weight);
    int64_t filters = weight->shape[0], depth = weight->shape[1];
    struct opinfo_value *result = window_new_result(&window, x, filters, false);
    int64_t area = span(x->shape, 2, x->ndim), taps = span(weight->shape, 2, x->ndim);
    int64_t positions = span(result->tensor.shape, 2, x->ndim);
    const long double *inputs = elements_of(x), *weights = elements_of(weight);
    for (int64_t position = 0; position < positions; position++) {
        window_move_to(&window, position);
        for (int64_t plane = 0; plane < x->shape[0] * filters; plane++) {
            int64_t filter = plane % filters, first = plane / (filters / groups) * depth;
            long double offset = bias ? opinfo_get(bias, filter) : 0;
            struct sum sum = sum_of(&offset, 1);
            for (int64_t channel = 0; channel < depth; channel++)
                for (const struct tap *tap = window.taps; tap < window.taps + window.count; tap++)
                    sum_add_product(&sum, inputs[(first + channel) * area + tap->element],
                                    weights[(filter * depth + channel) * taps + tap->number]);
            opinfo_set_exact(result, plane * positions + position, real_value(sum.value),
                             sum.scale);
        }
    }
    return result;
}

/* Libraries have kernels of their own for pointwise, depthwise and 3 by 3 filters, and pick them
 * by tests that may forget an option. So each kind of filter meets each option. */
static void make_samples(enum sample_set set)
{
    static const char *const inputs[] = {"6", "5,6", "5,5,5"}, *const filters[][MAX_WINDOW_RANK] = {
                                                                   {"1", "1,1", "1,1,1"},
                                                                   {"3", "3,3", "3,3,3"}};
    static const char *const options[] = {"stride=2", "padding=1", "dilation=2"};
    int rank = window_rank() - 1;
    if (set == LARGE_SET)
        opinfo_sample("[66071%%7,2,%s], [1,2,%s]; [1,2,%s], [66071%%7,2,%s]", filters[0][rank],
                      filters[0][rank], filters[0][rank], filters[0][rank]);
    for (int groups = 1; set == FURTHER_SET && groups <= 2; groups++)
        for (size_t size = 0; size < LENGTH_OF(filters); size++)
            for (size_t option = 0; option < LENGTH_OF(options); option++)
                opinfo_sample("[1,2,%s], [2,%d,%s], groups=%d, %s", inputs[rank], 2 / groups,
                              filters[size][rank], groups, options[option]);
}

const struct opinfo_family opinfo_convolution = {
    OPERATIONS(operations), .ulps = 8, .make_samples = make_samples, .reference = reference};
