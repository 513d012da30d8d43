/* Called as max_pool(x, kernel_size, stride=, padding=, dilation=, ceil_mode=), as
 * avg_pool(x, kernel_size, stride=, padding=, ceil_mode=, count_include_pad=), and as
 * adaptive_pool(x, output_size). */
#include "opinfo/families/window.h"
#include "opinfo/test.h"

#include <math.h>
#include <string.h>

static const struct operation operations[] = {{"?(adaptive_)@(max|avg)_pool[123]d"}};

static bool is_adaptive(void)
{
    return strstr(test.op.operation, "adaptive") != NULL;
}

static bool is_maximum(void)
{
    return strstr(test.op.operation, "max") != NULL;
}

static struct window window_of(arguments_t arguments, const DLTensor *x)
{
    struct window window = window_over(x);
    const struct opinfo_value *size =
        opinfo_item(arguments, 1, is_adaptive() ? "output_size" : "kernel_size");
    for (int axis = 0; axis < window.rank; axis++) {
        struct slide *slide = &window.axes[axis];
        if (is_adaptive()) {
            slide->output = (int64_t)number_at(size, axis, (double)slide->input);
            continue;
        }
        slide->size = (int64_t)number_at(size, axis, 0);
        slide->stride =
            (int64_t)number_at(opinfo_item(arguments, 2, "stride"), axis, (double)slide->size);
        slide->padding = (int64_t)number_at(opinfo_item(arguments, 3, "padding"), axis, 0);
        slide->dilation =
            is_maximum() ? (int64_t)number_at(opinfo_item(arguments, 4, "dilation"), axis, 1) : 1;
    }
    return window;
}

static long double largest_under(const struct window *window, const long double *plane)
{
    long double largest = -INFINITY;
    for (int64_t i = 0; i < window->count && !isnan(largest); i++)
        if (!(plane[window->taps[i].element] <= largest))
            largest = plane[window->taps[i].element];
    return largest;
}

static struct sum mean_under(const struct window *window, const long double *plane,
                             bool counts_padding)
{
    struct sum sum = sum_of(NULL, 0);
    int64_t count = counts_padding ? window->count_with_padding : window->count;
    for (int64_t i = 0; i < window->count; i++)
        sum_add_product(&sum, plane[window->taps[i].element], 1);
    return (struct sum){over(sum.value, real_of(count)), sum.scale / count};
}

static struct opinfo_value *reference(arguments_t arguments)
{
    const DLTensor *x = tensor_argument(arguments, 0);
    struct window window = window_of(arguments, x);
    bool takes_largest = is_maximum();
    bool rounds_up = opinfo_number(arguments, takes_largest ? 5 : 4, "ceil_mode", 0) != 0;
    bool counts_padding = opinfo_number(arguments, 5, "count_include_pad", 1) != 0;
    struct opinfo_value *result = window_new_result(&window, x, x->shape[1], rounds_up);
    int64_t area = span(x->shape, 2, x->ndim), positions = span(result->tensor.shape, 2, x->ndim);
    const long double *inputs = elements_of(x);
    for (int64_t position = 0; position < positions; position++) {
        window_move_to(&window, position);
        for (int64_t plane = 0; plane < span(x->shape, 0, 2); plane++) {
            struct sum found =
                takes_largest ? (struct sum){real_of(largest_under(&window, inputs + plane * area))}
                              : mean_under(&window, inputs + plane * area, counts_padding);
            opinfo_set_exact(result, plane * positions + position, real_value(found.value),
                             found.scale);
        }
    }
    return result;
}

/* The sizes of a channel, and of a window and a padding that differ along each axis. */
static const struct sizes {
    const char *small, *wide, *large, *uneven, *padding;
} by_rank[MAX_WINDOW_RANK] = {
    {"5", "37", "33013", "(4)", "(2)"},
    {"5,4", "6,19", "181,183", "(2,3)", "(0,1)"},
    {"4,3,5", "3,4,9", "33,32,34", "(3,1,2)", "(1,0,1)"},
};

/* Windows of negative numbers show a maximum that starts at 0, or padding that counts as 0. */
static void add_samples_for_shape(const char *shape)
{
    opinfo_sample("[%s], 2; near(-9)[%s], 3; edge[%s], 2", shape, shape, shape);
    if (is_adaptive())
        opinfo_sample("[%s], 1; [%s], 7", shape, shape);
    else
        opinfo_sample("near(-9)[%s], 3, stride=2, padding=1; [%s], 3, stride=1, padding=1;"
                      "[%s], 2, ceil_mode=true; [%s], 2, stride=2, padding=1, ceil_mode=true;"
                      "[%s], 3, stride=2, padding=1, ceil_mode=true, %s",
                      shape, shape, shape, shape, shape,
                      is_maximum() ? "dilation=2" : "count_include_pad=false");
}

static void make_samples(enum sample_set set)
{
    const struct sizes *sizes = &by_rank[window_rank() - 1];
    const char *small = sizes->small;
    if (set == USUAL_SET) {
        opinfo_sample("[1,2,%s], 2; [2,1,%s], %s; [0,2,%s], 2", small, small, sizes->uneven, small);
        if (!is_adaptive())
            opinfo_sample("[1,2,%s], 3, stride=2, padding=1, ceil_mode=true", small);
    } else if (set == ERROR_SET) {
        opinfo_sample("[3], 2");
        if (!is_adaptive())
            opinfo_sample("[1,1,%s], 9; [1,1,%s], 2, stride=0; [1,1,%s], 2, padding=2", small,
                          small, small);
    } else if (set == FURTHER_SET) {
        add_samples_for_shape(text("1,2,%s", sizes->wide));
        add_samples_for_shape(text("2,9,%s", small));
        if (!is_adaptive())
            opinfo_sample("[1,2,%s], %s, stride=1, padding=%s; [1,2,%s], 2, stride=%s", small,
                          sizes->uneven, sizes->padding, small, sizes->uneven);
    } else {
        opinfo_sample("[1,1,%s], 3; [8221%%7,2,%s], 3; [1,8221%%7,%s], 3", sizes->large, small,
                      small);
    }
}

const struct opinfo_family opinfo_pooling = {OPERATIONS(operations), .ulps = 8,
                                             .make_samples = make_samples, .reference = reference};
