/* Tensors, and the trees of values that hold them. */
#pragma once

#include "opinfo/dtype.h"
#include "opinfo/layout.h"
#include "opinfo/storage.h"
#include "opinfo/support.h"

/* Every struct opinfo_value is the first member of one of these. */
struct node {
    struct opinfo_value value;
    int64_t shape[MAX_DIMS], strides[MAX_DIMS];
    struct storage storage;
    unsigned expanded_axes;        /* Those along which it is constant, for the layout EXPANDED. */
    long double *exact, *scale;    /* opinfo_set_exact keeps these for each part of each element. */
    const struct filling *filling; /* How a sample's tensor was drawn. */
    int64_t bound;
    uint64_t drawn_hash; /* Shows whether the elements have been changed since. */
};

static inline struct node *node_of(const struct opinfo_value *value)
{
    return (struct node *)value;
}

static inline bool is_tensor(const struct opinfo_value *value)
{
    return value && value->kind == OPINFO_TENSOR;
}

long double tensor_part(const DLTensor *tensor, int64_t index, int part);
void tensor_set_exact(struct opinfo_value *result, int64_t index, int part, long double number,
                      long double scale);
bool tensor_same_shape(const DLTensor *a, const DLTensor *b);
/* Returns a copy that is cut, or repeated, to this size along the axis. */
struct opinfo_value *tensor_resized(const DLTensor *tensor, int axis, int64_t size);

/* Returns "read" or "wrote" if a kernel went outside the elements, and otherwise NULL. `offset` is
 * in bytes from the first element. */
const char *tensor_trespass(const struct opinfo_value *value, ptrdiff_t *offset);

/* Returns false if the shapes do not broadcast. `shape` must have room for MAX_DIMS. */
bool shapes_broadcast(const DLTensor *a, const DLTensor *b, int *ndim, int64_t *shape);
/* Returns the element of `operand` that is broadcast to this element of `result`. */
int64_t broadcast_index(const DLTensor *operand, const DLTensor *result, int64_t index);

void index_to_position(const DLTensor *tensor, int64_t index, int64_t *position);
int64_t position_to_index(const DLTensor *tensor, const int64_t *position);
/* Counts a negative dim from the end. */
int tensor_axis(const DLTensor *tensor, double dim);

struct form {
    enum layout layout;
    enum place place;
};

/* For the tensors of a tree. */
struct arrangement {
    struct form first, rest;
    const struct periods *periods; /* If not NULL, they get their whole sizes. */
};

struct opinfo_value *value_copy(const struct opinfo_value *value);
struct opinfo_value *value_arranged(const struct opinfo_value *value, struct arrangement how);
/* Returns the same tree with new tensors whose elements are not yet set. */
struct opinfo_value *value_blank(const struct opinfo_value *value, struct arrangement how);

struct tensor_list {
    struct opinfo_value **items;
    size_t count;
};

/* In the order in which they are written. The second leaves out what is below `but`. */
struct tensor_list tensors_of(const struct opinfo_value *value);
struct tensor_list tensors_but(const struct opinfo_value *value, const struct opinfo_value *but);

int value_ndim(const struct opinfo_value *value); /* The most that a tensor in it has. */
int64_t value_elements(const struct opinfo_value *value);
int64_t value_whole_elements(const struct opinfo_value *value, const struct periods *periods);

/* Returns the tensor at this position, and gives up if there is none. */
const DLTensor *tensor_argument(const struct opinfo_value *arguments, int position);
