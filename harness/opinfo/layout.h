/* How a tensor's elements lie in memory, and how a large tensor repeats a small one. */
#pragma once

#include "opinfo/opinfo.h"

enum {
    MAX_DIMS = 8,
    MAX_ELEMENTS = 1 << 28,
    MAX_PERIODS = 4
};

enum layout {
    CONTIGUOUS,
    STRIDED,        /* A gap after each element. */
    TRANSPOSED,     /* The first index varies fastest. */
    PADDED,         /* A gap after each row. */
    CHANNELS_LAST,  /* The second index varies fastest. */
    LAST_SWAPPED,   /* The last two axes have changed places. */
    MIDDLE_SWAPPED, /* So have the two before the last, as attention's heads and positions do. */
    REVERSED,       /* Every stride is negative. */
    EXPANDED,       /* Some axes have a stride of 0. */
};

const char *layout_name(enum layout layout);

/* Whether, with so many dimensions, it differs from the layouts before it. */
bool layout_suits(enum layout layout, int ndim);

/* Sets the tensor's strides. Returns the number of places from its lowest element to its highest.
 */
int64_t layout_apply(enum layout layout, unsigned expanded_axes, DLTensor *tensor);

/* A large sample is kept as a piece of it. Each axis of the size `piece` stands for one of the size
 * `whole`, along which the piece repeats. */
struct periods {
    int count;
    struct period {
        int64_t piece, whole;
    } items[MAX_PERIODS];
};

int64_t periods_whole_size(const struct periods *periods, int64_t size);

/* In these three, `piece` repeats along any axis where it is the shorter. */
int64_t index_in_piece(const DLTensor *whole, const DLTensor *piece, int64_t index);
void tensor_fill_from(DLTensor *whole, const DLTensor *piece);
/* Returns the first element from `index` on whose bytes differ, or else the number of elements. */
int64_t tensor_next_difference(const DLTensor *whole, const DLTensor *piece, int64_t index);
