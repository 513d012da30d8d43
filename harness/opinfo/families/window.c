#include "opinfo/families/window.h"

#include "opinfo/test.h"

#include <string.h>

int window_rank(void)
{
    return test.op.operation[strlen(test.op.operation) - 2] - '0';
}

struct window window_over(const DLTensor *x)
{
    struct window window = {window_rank()};
    if (x->ndim != window.rank + 2)
        give_up("%s: a sample's input must have %d dimensions", test.op.name, window.rank + 2);
    for (int axis = 0; axis < window.rank; axis++)
        window.axes[axis].input = x->shape[axis + 2];
    return window;
}

static int64_t output_size(const struct slide *slide, bool rounds_up)
{
    int64_t room = slide->input + 2 * slide->padding - slide->dilation * (slide->size - 1) - 1;
    if (slide->size < 1 || slide->stride < 1 || slide->dilation < 1 || slide->padding < 0 ||
        room < 0)
        refuse_sample("has a window that does not fit");
    int64_t steps = (room + (rounds_up ? slide->stride - 1 : 0)) / slide->stride;
    /* Rounding up must not add a window that starts past the input. */
    return steps + !(rounds_up && steps * slide->stride >= slide->input + slide->padding);
}

struct opinfo_value *window_new_result(struct window *window, const DLTensor *x, int64_t channels,
                                       bool rounds_up)
{
    int64_t shape[MAX_WINDOW_RANK + 2] = {x->shape[0], channels}, most_taps = 1;
    for (int axis = 0; axis < window->rank; axis++) {
        struct slide *slide = &window->axes[axis];
        slide->output = shape[axis + 2] =
            slide->output ? slide->output : output_size(slide, rounds_up);
        most_taps *= slide->size ? slide->size : slide->input;
    }
    window->taps = scratch(most_taps + 1, sizeof *window->taps);
    return opinfo_new_tensor(opinfo_dtype_of(x), x->ndim, shape);
}

static void add_taps(struct window *window, const int64_t *place, int axis, struct tap tap,
                     bool is_inside)
{
    if (axis == window->rank) {
        window->count_with_padding++;
        if (is_inside)
            window->taps[window->count++] = tap;
        return;
    }
    struct slide slide = window->axes[axis];
    int64_t start = place[axis] * slide.stride - slide.padding;
    if (slide.size == 0 && slide.output > 0) {
        start = place[axis] * slide.input / slide.output;
        slide.size = ((place[axis] + 1) * slide.input + slide.output - 1) / slide.output - start;
        slide.dilation = 1;
    }
    for (int64_t i = 0, at = start; i < slide.size && at < slide.input + slide.padding;
         i++, at += slide.dilation)
        add_taps(window, place, axis + 1,
                 (struct tap){tap.number * slide.size + i, tap.element * slide.input + at},
                 is_inside && at >= 0 && at < slide.input);
}

void window_move_to(struct window *window, int64_t position)
{
    int64_t place[MAX_WINDOW_RANK] = {0};
    for (int axis = window->rank - 1; axis >= 0; position /= window->axes[axis--].output)
        place[axis] = position % window->axes[axis].output;
    window->count = window->count_with_padding = 0;
    add_taps(window, place, 0, (struct tap){0}, true);
}
