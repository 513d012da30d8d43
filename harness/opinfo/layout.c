#include "opinfo/layout.h"

#include "opinfo/support.h"

#include <string.h>

enum {
    ROW_GAP = 3
};

static const struct {
    const char *name;
    int least_ndim;
} layouts[] = {
    [CONTIGUOUS] = {"contiguous"},
    [STRIDED] = {"strided"},
    [TRANSPOSED] = {"transposed", 2},
    [PADDED] = {"row-padded", 2},
    [CHANNELS_LAST] = {"channels-last", 3},
    [LAST_SWAPPED] = {"transpose(-1,-2)", 4},
    [MIDDLE_SWAPPED] = {"transpose(-2,-3)", 3},
    [REVERSED] = {"reversed (negative strides)", 1},
    [EXPANDED] = {"expanded (stride 0)"},
};

const char *layout_name(enum layout layout)
{
    return layouts[layout].name;
}

bool layout_suits(enum layout layout, int ndim)
{
    return ndim >= layouts[layout].least_ndim;
}

/* Rank 0 is the axis that varies fastest. */
static int axis_of_rank(enum layout layout, int ndim, int rank)
{
    switch (layout_suits(layout, ndim) ? layout : CONTIGUOUS) {
    case TRANSPOSED:
        return rank;
    case CHANNELS_LAST:
        return rank == 0 ? 1 : rank == ndim - 1 ? 0 : ndim - rank;
    case LAST_SWAPPED:
        return ndim - 1 - (rank < 2 ? 1 - rank : rank);
    case MIDDLE_SWAPPED:
        return ndim - 1 - (rank == 1 || rank == 2 ? 3 - rank : rank);
    default:
        return ndim - 1 - rank;
    }
}

int64_t layout_apply(enum layout layout, unsigned expanded_axes, DLTensor *tensor)
{
    int64_t stride = layout == STRIDED ? 2 : 1, extent = 1;
    for (int rank = 0; rank < tensor->ndim; rank++) {
        int axis = axis_of_rank(layout, tensor->ndim, rank);
        int64_t size = tensor->shape[axis];
        if (size < 0 || size > MAX_ELEMENTS / stride)
            give_up("a tensor has a negative size, or more than %d elements", MAX_ELEMENTS);
        bool is_expanded = layout == EXPANDED && expanded_axes >> axis & 1;
        tensor->strides[axis] = is_expanded ? 0 : stride;
        extent += (size - 1) * tensor->strides[axis];
        tensor->strides[axis] *= layout == REVERSED ? -1 : 1;
        stride *= size && !is_expanded ? size : 1;
        stride += layout == PADDED && rank == 0 ? ROW_GAP : 0;
    }
    return opinfo_count(tensor) ? extent : 0;
}

int64_t opinfo_count(const DLTensor *tensor)
{
    int64_t count = 1;
    for (int axis = 0; axis < tensor->ndim; axis++)
        count *= tensor->shape[axis];
    return count;
}

void *opinfo_address(const DLTensor *tensor, int64_t index)
{
    int64_t offset = index;
    if (tensor->strides && tensor->ndim > 0) {
        offset = 0;
        for (int axis = tensor->ndim - 1; axis > 0; index /= tensor->shape[axis--])
            offset += index % tensor->shape[axis] * tensor->strides[axis];
        offset += index * tensor->strides[0];
    }
    return (char *)tensor->data + tensor->byte_offset + offset * (tensor->dtype.bits / 8);
}

int64_t periods_whole_size(const struct periods *periods, int64_t size)
{
    for (int i = 0; periods && i < periods->count; i++)
        if (periods->items[i].piece == size)
            return periods->items[i].whole;
    return size;
}

int64_t index_in_piece(const DLTensor *whole, const DLTensor *piece, int64_t index)
{
    int64_t found = 0, step = 1;
    if (whole->ndim == 1 && index < piece->shape[0]) /* Dividing is slow. */
        return index;
    for (int axis = whole->ndim - 1; axis >= 0; index /= whole->shape[axis--]) {
        found += index % whole->shape[axis] % piece->shape[axis] * step;
        step *= piece->shape[axis];
    }
    return found;
}

/* Elements of one row that lie at even steps in both tensors. */
struct run {
    char *here;
    const char *there;
    int64_t length, step_here, step_there, width;
    bool is_dense;
};

static struct run run_from(const DLTensor *whole, const DLTensor *piece, int64_t index)
{
    struct run run = {opinfo_address(whole, index),
                      opinfo_address(piece, index_in_piece(whole, piece, index)), 1,
                      .width = whole->dtype.bits / 8};
    int last = whole->ndim - 1;
    if (last < 0)
        return run;
    int64_t column = index % whole->shape[last];
    run.length =
        SMALLER(whole->shape[last] - column, piece->shape[last] - column % piece->shape[last]);
    run.step_here = whole->strides[last] * run.width;
    run.step_there = piece->strides[last] * run.width;
    run.is_dense = run.step_here == run.width && run.step_there == run.width;
    return run;
}

void tensor_fill_from(DLTensor *whole, const DLTensor *piece)
{
    for (int64_t index = 0, count = opinfo_count(whole); index < count;) {
        struct run run = run_from(whole, piece, index);
        if (run.is_dense)
            memcpy(run.here, run.there, run.length * run.width);
        for (int64_t i = 0; !run.is_dense && i < run.length; i++)
            memcpy(run.here + i * run.step_here, run.there + i * run.step_there, run.width);
        index += run.length;
    }
}

int64_t tensor_next_difference(const DLTensor *whole, const DLTensor *piece, int64_t index)
{
    int64_t count = opinfo_count(whole);
    while (index < count) {
        struct run run = run_from(whole, piece, index);
        bool is_same = run.is_dense && memcmp(run.here, run.there, run.length * run.width) == 0;
        for (int64_t i = 0; !is_same && i < run.length; i++)
            if (memcmp(run.here + i * run.step_here, run.there + i * run.step_there, run.width) !=
                0)
                return index + i;
        index += run.length;
    }
    return count;
}
