/* Operators that move elements. Samples have only valid indices; the others are error samples. */
#include "opinfo/families/common.h"
#include "opinfo/test.h"

#include <math.h>
#include <string.h>

enum {
    PER_ELEMENT = 1 << 0, /* The index has a number for each element, not one for each slice. */
    ADDS = 1 << 1,
};

struct mover {
    struct operation common;
    struct opinfo_value *(*compute)(arguments_t arguments);
    unsigned flags;
};

#define CURRENT ((const struct mover *)test.operation)

static struct opinfo_value *copy_of(const DLTensor *x)
{
    struct opinfo_value *result = tensor_like(x, x);
    for (int64_t i = 0; i < opinfo_count(x); i++)
        opinfo_set_exact(result, i, opinfo_get(x, i), 0);
    return result;
}

static int dim_of(arguments_t arguments)
{
    return tensor_axis(tensor_argument(arguments, 0), opinfo_number(arguments, 1, "dim", 0));
}

/* Takes the position of element `i` of `walked`, replaces its coordinate along `axis` with the
 * number that `index` gives, and returns the element of `x` at that position. */
static int64_t indexed_element(const DLTensor *x, const DLTensor *walked, int64_t i, int axis,
                               const DLTensor *index, bool per_element)
{
    int64_t position[MAX_DIMS] = {0};
    index_to_position(walked, i, position);
    position[axis] = (int64_t)opinfo_get(index, per_element ? i : position[axis]);
    if (position[axis] < 0)
        position[axis] += x->shape[axis];
    return position_to_index(x, position);
}

/* Returns a new tensor shaped like `x`, but with the index's length along the axis. */
static struct opinfo_value *slices_of(const DLTensor *x, int axis, const DLTensor *index)
{
    int64_t shape[MAX_DIMS];
    memcpy(shape, x->shape, x->ndim * sizeof *shape);
    shape[axis] = opinfo_count(index);
    return opinfo_new_tensor(opinfo_dtype_of(x), x->ndim, shape);
}

static struct opinfo_value *read_along(arguments_t arguments)
{
    bool per_element = CURRENT->flags & PER_ELEMENT;
    const DLTensor *x = tensor_argument(arguments, 0), *index = tensor_argument(arguments, 2);
    int axis = dim_of(arguments);
    struct opinfo_value *result = per_element ? tensor_like(x, index) : slices_of(x, axis, index);
    for (int64_t i = 0; i < opinfo_count(&result->tensor); i++)
        opinfo_set(&result->tensor, i,
                   opinfo_get(x, indexed_element(x, &result->tensor, i, axis, index, per_element)));
    return result;
}

static struct opinfo_value *write_along(arguments_t arguments)
{
    bool per_element = CURRENT->flags & PER_ELEMENT;
    const DLTensor *x = tensor_argument(arguments, 0), *index = tensor_argument(arguments, 2);
    const struct opinfo_value *source = opinfo_item(arguments, 3, NULL);
    int axis = dim_of(arguments);
    const DLTensor *walked = per_element ? index : &slices_of(x, axis, index)->tensor;
    struct opinfo_value *result = copy_of(x);
    for (int64_t i = 0; i < opinfo_count(walked); i++) {
        int64_t to = indexed_element(x, walked, i, axis, index, per_element);
        long double number = is_tensor(source) ? opinfo_get(&source->tensor, i)
                                               : opinfo_number(arguments, 3, "value", 0);
        long double before = node_of(result)->exact[to], scale = 0;
        if (CURRENT->flags & ADDS) {
            /* Each addition rounds, by at most half an ULP of twice its terms. */
            scale = node_of(result)->scale[to] + 2 * (fabsl(before) + fabsl(number));
            number = real_value(plus(real_of(before), real_of(number)));
        }
        opinfo_set_exact(result, to, number, scale);
    }
    return result;
}

static struct opinfo_value *take(arguments_t arguments)
{
    const DLTensor *x = tensor_argument(arguments, 0), *index = tensor_argument(arguments, 1);
    int64_t count = opinfo_count(x);
    struct opinfo_value *result = tensor_like(x, index);
    for (int64_t i = 0; i < opinfo_count(index); i++) {
        int64_t place = (int64_t)opinfo_get(index, i);
        if (place < -count || place >= count)
            refuse_sample("has an index that is out of range");
        opinfo_set(&result->tensor, i, opinfo_get(x, place < 0 ? place + count : place));
    }
    return result;
}

static struct opinfo_value *masked_select(arguments_t arguments)
{
    const DLTensor *x = tensor_argument(arguments, 0), *mask = tensor_argument(arguments, 1);
    int64_t kept = 0;
    for (int64_t i = 0; i < opinfo_count(x); i++)
        kept += opinfo_get(mask, broadcast_index(mask, x, i)) != 0;
    struct opinfo_value *result = opinfo_new_tensor(opinfo_dtype_of(x), 1, &kept);
    for (int64_t i = 0, to = 0; to < kept; i++)
        if (opinfo_get(mask, broadcast_index(mask, x, i)) != 0)
            opinfo_set(&result->tensor, to++, opinfo_get(x, i));
    return result;
}

static struct opinfo_value *masked_fill(arguments_t arguments)
{
    const DLTensor *x = tensor_argument(arguments, 0), *mask = tensor_argument(arguments, 1);
    struct opinfo_value *result = copy_of(x);
    for (int64_t i = 0; i < opinfo_count(x); i++)
        if (opinfo_get(mask, broadcast_index(mask, x, i)) != 0)
            opinfo_set_exact(result, i, opinfo_number(arguments, 2, "value", 0), 0);
    return result;
}

static struct opinfo_value *cat(arguments_t arguments)
{
    const struct opinfo_value *list = opinfo_item(arguments, 0, NULL);
    const DLTensor *first = tensor_argument(list, 0);
    int axis = tensor_axis(first, opinfo_number(arguments, 1, "dim", 0));
    int64_t shape[MAX_DIMS] = {0}, position[MAX_DIMS] = {0}, offset = 0;
    memcpy(shape, first->shape, first->ndim * sizeof *shape);
    for (size_t i = 1; i < list->count; i++)
        shape[axis] += tensor_argument(list, (int)i)->shape[axis];
    struct opinfo_value *result = opinfo_new_tensor(opinfo_dtype_of(first), first->ndim, shape);
    for (size_t which = 0; which < list->count; which++) {
        const DLTensor *x = tensor_argument(list, (int)which);
        for (int64_t i = 0; i < opinfo_count(x); i++) {
            index_to_position(x, i, position);
            position[axis] += offset;
            opinfo_set(&result->tensor, position_to_index(&result->tensor, position),
                       opinfo_get(x, i));
        }
        offset += x->shape[axis];
    }
    return result;
}

static const struct mover operations[] = {
    {{"index_select",
      {"[5], 0, index(5)[7]; [3,4], 1, index(4)[2]; [2,3,2], -2, index(3)[4]; [3,2], 0, "
       "index(3)[0];"
       "edge[9,70], 0, index(9)[33]",
       "[5], 0, at(5)[1]; [5], 0, at(-1)[1]; [3,4], 1, at(4)[2]; [5], 1, at(0)[1]",
       "[2,3,4,5], 1, index(3)[17]; [2,3,4], 0, index(2)[3]; [2,3,4], 2, index(4)[3]; [5,33], 0, "
       "index(5)[3]",
       "[70001], 0, index(70001)[40009%509]; [4,66071%7], 0, index(4)[3]; [1031,33], 0, "
       "index(1031)[2053%509]"}},
     read_along,
     0},
    {{"gather",
      {"[5], 0, index(5)[7]; [3,4], 1, index(4)[3,2]; [2,3,2], -2, index(3)[1,4,2];"
       "[3,2], 0, index(3)[0,2]; edge[9,70], 0, index(9)[33,70]",
       "[5], 0, at(5)[1]; [5], 0, at(-1)[1]; [3,4], 1, at(0)[4,1]; [5], 1, at(0)[1]",
       "[2,3,4,5], 1, index(3)[2,2,4,5]; [2,3,4], 0, index(2)[3,3,4]; [2,3,4], 2, index(4)[2,3,5]; "
       "[3,33], 1, index(33)[3,17]",
       "[70001], 0, index(70001)[40009%509]; [16519%7,5], 1, index(5)[16519%7,3]"}},
     read_along,
     PER_ELEMENT},
    {{"take",
      {"[5], signed(5)[7]; [3,4], signed(12)[2,3]; [], signed(1)[]; [3], signed(3)[0];"
       "edge[9,70], signed(630)[1031]",
       "[5], at(5)[1]; [5], at(-6)[1]; [0], at(0)[1]", "[2,3,4,5], signed(120)[2,3,2,3]",
       "[70001], signed(70001)[40009%509]"}},
     take,
     0},
    {{"index_copy",
      {"[5], 0, unique(5)[3], [3]; [3,4], -1, unique(4)[2], [3,2]; [3,2], 0, unique(3)[0], [0,2];"
       "edge[9,70], 0, unique(9)[5], edge[5,70]",
       "[5], 0, at(5)[1], [1]; [5], 0, at(0)[2], [3]",
       "[2,3,4,5], 1, unique(3)[2], [2,2,4,5]; [3,2,4], 0, unique(3)[2], [2,2,4]; [2,3,4], 2, "
       "unique(4)[2], [2,3,2]",
       "[70001], 0, unique(70001)[33013], [33013]; [5,16519%7], 0, unique(5)[3], [3,16519%7]"}},
     write_along,
     0},
    {{"index_add",
      {"[5], 0, index(5)[7], [7]; [3,4], -1, index(4)[2], [3,2]; [3,2], 0, index(3)[0], [0,2];"
       "edge[9,70], 0, index(9)[5], edge[5,70]",
       "[5], 0, at(5)[1], [1]; [5], 0, at(-1)[1], [1]; [5], 0, at(0)[2], [3]",
       "[2,3,4,5], 1, index(3)[4], [2,4,4,5]; [3,2,4], 0, index(3)[2], [2,2,4]; [2,3,4], 2, "
       "index(4)[2], [2,3,2]; [3,33], 0, index(3)[9], [9,33]",
       "[1031], 0, index(1031)[40009], [40009]; [5,16519%7], 0, index(5)[9], [9,16519%7]"}},
     write_along,
     ADDS},
    {{"index_fill",
      {"[5], 0, signed(5)[2], 3; [3,4], -1, signed(4)[2], 1; [3,2], 0, signed(3)[0], 1;"
       "edge[9,70], 0, signed(9)[4], 0",
       "[5], 0, at(5)[1], 1; [5], 0, at(-6)[1], 1",
       "[2,3,4,5], 1, signed(3)[2], 1; [3,2,4], 0, signed(3)[2], 1; [2,3,4], 2, signed(4)[2], 1",
       "[70001], 0, signed(70001)[33013], 1; [5,16519%7], 0, signed(5)[3], 1"}},
     write_along,
     0},
    {{"scatter",
      {"[5], 0, unique(5)[3], [3]; [3,4], -1, unique(4)[3,2], [3,2]; [3,4], 0, unique(3)[2,4], 1;"
       "[3,2], 0, unique(3)[0,2], [0,2]; edge[9,70], 0, unique(9)[5,70], edge[5,70]",
       "[5], 0, at(5)[1], [1]; [5], 0, at(-1)[1], [1]; [5], 0, at(0)[3], [2]",
       "[2,3,4,5], 1, unique(3)[2,2,4,5], [2,2,4,5]; [3,2,4], 0, unique(3)[2,2,4], [2,2,4]; "
       "[2,3,4], 2, unique(4)[2,3,2], [2,3,2]",
       "[70001], 0, unique(70001)[33013], [33013]; [16519%7,5], 1, unique(5)[16519%7,3], "
       "[16519%7,3]"}},
     write_along,
     PER_ELEMENT},
    {{"scatter_add",
      {"[5], 0, index(5)[7], [7]; [3,4], -1, index(4)[3,2], [3,2]; [3,2], 0, index(3)[0,2], [0,2];"
       "edge[9,70], 0, index(9)[5,70], edge[5,70]",
       "[5], 0, at(5)[1], [1]; [5], 0, at(-1)[1], [1]; [5], 0, at(0)[3], [2]",
       "[2,3,4,5], 1, index(3)[2,4,4,5], [2,4,4,5]; [3,2,4], 0, index(3)[2,2,4], [2,2,4]; [2,3,4], "
       "2, index(4)[2,3,5], [2,3,5]; [3], 0, index(3)[33], [33]",
       "[1031], 0, index(1031)[40009], [40009]; [16519%7,5], 1, index(5)[16519%7,3], [16519%7,3]"}},
     write_along,
     PER_ELEMENT | ADDS},
    {{"masked_select",
      {"[7], mask[7]; [3,4], mask[4]; [], mask[]; [0], mask[0]; edge[1031], mask[1031]",
       "[3], mask[2]", "[2,3,4,5], mask[2,3,4,5]", "[70001], mask[70001]"}},
     masked_select,
     0},
    {{"masked_fill",
      {"[7], mask[7], 3; [3,4], mask[3,1], 1; [], mask[], 1; [0], mask[0], 1;"
       "edge[1031], mask[1031], 0",
       "[3], mask[2], 1", "[2,3,4,5], mask[3,1,5], 1; [33], mask[33], 1",
       "[140009%509], mask[140009%509], 1; [263%13,257%11], mask[257%11], 1"}},
     masked_fill,
     0},
    {{"cat",
      {"([2], [3]); ([2,3], [2,1], [2,2]), dim=1; ([2,2]), dim=-1; ([0,3], [2,3]);"
       "(edge[3,70], edge[2,70])",
       "([2,3], [2,4]); ([], []); ([2], [2]), dim=1",
       "([2,3,4,5], [2,9,4,5]), dim=1; ([3,17], [3,1], [3,33]), dim=1",
       "([33013], [40009]); ([2,16519%7], [3,16519%7]); ([16519%7,2], [16519%7,3]), dim=1"}},
     cat,
     0},
};

static struct opinfo_value *reference(arguments_t arguments)
{
    return CURRENT->compute(arguments);
}

const struct opinfo_family opinfo_indexing = {
    OPERATIONS(operations),
    .ulps = 0.5,
    .reference = reference,
};
