/* A window that slides over the last one to three axes of a tensor, for convolution and pooling. */
#pragma once

#include "opinfo/families/common.h"

enum {
    MAX_WINDOW_RANK = 3
};

struct slide {
    int64_t input, output;                   /* The axis's sizes. */
    int64_t size, stride, padding, dilation; /* A size of 0 makes the window adapt to the output. */
};

struct window {
    int rank;
    struct slide axes[MAX_WINDOW_RANK];
    /* What window_move_to finds. Each tap that is not in the padding has its number among all taps,
     * and the element of a channel that it lies on. */
    struct tap {
        int64_t number, element;
    } *taps;
    int64_t count, count_with_padding;
};

int window_rank(void); /* From the operation's name, such as conv2d. */

/* `x` must have a batch and channels. */
struct window window_over(const DLTensor *x);

/* Works out each output size that is not yet set, and returns a tensor for the result. */
struct opinfo_value *window_new_result(struct window *window, const DLTensor *x, int64_t channels,
                                       bool rounds_up);

/* `position` counts the elements of one channel of the result. */
void window_move_to(struct window *window, int64_t position);
