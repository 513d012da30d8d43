#include "opinfo/value.h"

#include <string.h>

struct opinfo_value *opinfo_new(enum opinfo_kind kind, const char *string)
{
    struct node *node = scratch(1, sizeof *node);
    node->value.kind = kind;
    node->value.text = text("%s", string ? string : "");
    return &node->value;
}

struct opinfo_value *opinfo_append(struct opinfo_value *container, const char *key,
                                   struct opinfo_value *item)
{
    size_t count = container->count;
    if ((count & (count - 1)) == 0) { /* The room doubles at each power of two. */
        struct opinfo_value **items = scratch(count ? 2 * count : 1, sizeof *items);
        for (size_t i = 0; i < count; i++)
            items[i] = container->items[i];
        container->items = items;
    }
    item->key = key ? text("%s", key) : NULL;
    container->items[container->count++] = item;
    return container;
}

struct opinfo_value *opinfo_item(const struct opinfo_value *container, int position,
                                 const char *key)
{
    struct opinfo_value *found = NULL;
    for (size_t i = 0; container && i < container->count; i++) {
        struct opinfo_value *item = container->items[i];
        if (key && item->key && strcmp(item->key, key) == 0)
            return item;
        if (!item->key && position-- == 0)
            found = item;
    }
    return found;
}

double opinfo_number(const struct opinfo_value *container, int position, const char *key,
                     double absent)
{
    const struct opinfo_value *item = opinfo_item(container, position, key);
    return item && item->kind != OPINFO_NONE ? item->number : absent;
}

const DLTensor *tensor_argument(const struct opinfo_value *arguments, int position)
{
    const struct opinfo_value *item = opinfo_item(arguments, position, NULL);
    if (!is_tensor(item))
        give_up("the reference needs a tensor as argument %d", position);
    return &item->tensor;
}

/* Until they are set, the elements hold the fence's pattern. */
static struct opinfo_value *tensor_new(enum opinfo_dtype dtype, int ndim, const int64_t *shape,
                                       struct form form, unsigned expanded_axes)
{
    if (ndim < 0 || ndim > MAX_DIMS)
        give_up("a tensor has %d dimensions; the limit is %d", ndim, MAX_DIMS);
    struct node *node = node_of(opinfo_new(OPINFO_TENSOR, NULL));
    DLTensor *tensor = &node->value.tensor;
    *tensor =
        (DLTensor){NULL, {kDLCPU, 0}, ndim, format_of(dtype)->type, node->shape, node->strides};
    for (int axis = 0; axis < ndim; axis++)
        node->shape[axis] = shape[axis];
    size_t width = tensor->dtype.bits / 8;
    size_t extent = (size_t)layout_apply(form.layout, expanded_axes, tensor) * width;
    tensor->data = storage_new(&node->storage, extent, width, form.place);
    if (form.layout == REVERSED && extent > 0)
        tensor->data = (char *)tensor->data + extent - width;
    node->expanded_axes = expanded_axes;
    return &node->value;
}

struct opinfo_value *opinfo_new_tensor(enum opinfo_dtype dtype, int ndim, const int64_t *shape)
{
    struct opinfo_value *value = tensor_new(dtype, ndim, shape, (struct form){0}, 0);
    memset(value->tensor.data, 0, opinfo_count(&value->tensor) * value->tensor.dtype.bits / 8);
    return value;
}

long double tensor_part(const DLTensor *tensor, int64_t index, int part)
{
    return element_load(opinfo_dtype_of(tensor), opinfo_address(tensor, index), part);
}

long double opinfo_get(const DLTensor *tensor, int64_t index)
{
    return tensor_part(tensor, index, 0);
}

void opinfo_set(DLTensor *tensor, int64_t index, long double number)
{
    element_store(opinfo_dtype_of(tensor), opinfo_address(tensor, index), 0, number);
}

void tensor_set_exact(struct opinfo_value *result, int64_t index, int part, long double number,
                      long double scale)
{
    struct node *node = node_of(result);
    enum opinfo_dtype dtype = opinfo_dtype_of(&result->tensor);
    int64_t parts = dtype_parts(dtype), count = opinfo_count(&result->tensor);
    if (index < 0 || index >= count)
        give_up("the reference sets element %lld of %lld", (long long)index, (long long)count);
    if (!node->exact) {
        node->exact = scratch(count * parts, sizeof *node->exact);
        node->scale = scratch(count * parts, sizeof *node->scale);
        for (int64_t i = 0; i < count * parts; i++)
            node->exact[i] = tensor_part(&result->tensor, i / parts, (int)(i % parts));
    }
    node->exact[index * parts + part] = number;
    node->scale[index * parts + part] = scale;
    element_store(dtype, opinfo_address(&result->tensor, index), part, number);
}

void opinfo_set_exact(struct opinfo_value *result, int64_t index, long double number,
                      long double scale)
{
    tensor_set_exact(result, index, 0, number, scale);
}

bool tensor_same_shape(const DLTensor *a, const DLTensor *b)
{
    return a->ndim == b->ndim && memcmp(a->shape, b->shape, a->ndim * sizeof *a->shape) == 0;
}

struct opinfo_value *tensor_resized(const DLTensor *tensor, int axis, int64_t size)
{
    int64_t shape[MAX_DIMS];
    memcpy(shape, tensor->shape, tensor->ndim * sizeof *shape);
    shape[axis] = size;
    struct opinfo_value *made = opinfo_new_tensor(opinfo_dtype_of(tensor), tensor->ndim, shape);
    tensor_fill_from(&made->tensor, tensor);
    return made;
}

static const unsigned char *first_changed(const unsigned char *start, const unsigned char *end)
{
    while (start < end && *start == FENCE_PATTERN)
        start++;
    return start < end ? start : NULL;
}

/* In a copy whose elements have been painted over, all must be fence. */
static const unsigned char *broken_gap(const DLTensor *tensor, size_t extent)
{
    unsigned char paint[sizeof(double[2])],
        *copy = memcpy(scratch(extent, 1), tensor->data, extent);
    DLTensor painted = *tensor, brush = *tensor;
    painted.data = copy;
    brush.data = memset(paint, FENCE_PATTERN, sizeof paint);
    brush.strides = (int64_t[MAX_DIMS]){0};
    tensor_fill_from(&painted, &brush);
    const unsigned char *found = first_changed(copy, copy + extent);
    return found ? (unsigned char *)tensor->data + (found - copy) : NULL;
}

static const unsigned char *broken_fence(const struct storage *storage, const DLTensor *tensor)
{
    int64_t count = opinfo_count(tensor), width = tensor->dtype.bits / 8;
    const unsigned char *first = tensor->data,
                        *last = count ? opinfo_address(tensor, count - 1) : first;
    const unsigned char *data = SMALLER(first, last), *found = first_changed(storage->start, data);
    int64_t extent = count ? LARGER(first, last) + width - data : 0;
    if (!found && extent > count * width)
        found = broken_gap(tensor, extent);
    return found ? found : first_changed(data + extent, storage->start + storage->bytes);
}

const char *tensor_trespass(const struct opinfo_value *value, ptrdiff_t *offset)
{
    const struct storage *storage = &node_of(value)->storage;
    bool was_written = true;
    const unsigned char *found = broken_fence(storage, &value->tensor);
    if (!found && !(found = storage_trespass(storage, &was_written)))
        return NULL;
    *offset = found - (unsigned char *)value->tensor.data;
    return was_written ? "wrote" : "read";
}

bool shapes_broadcast(const DLTensor *a, const DLTensor *b, int *ndim, int64_t *shape)
{
    *ndim = a->ndim > b->ndim ? a->ndim : b->ndim;
    for (int back = 1; back <= *ndim; back++) {
        int64_t left = back <= a->ndim ? a->shape[a->ndim - back] : 1;
        int64_t right = back <= b->ndim ? b->shape[b->ndim - back] : 1;
        if (left != right && left != 1 && right != 1)
            return false;
        shape[*ndim - back] = left == 1 ? right : left;
    }
    return true;
}

int64_t broadcast_index(const DLTensor *operand, const DLTensor *result, int64_t index)
{
    int64_t found = 0, step = 1;
    for (int back = 1; back <= operand->ndim && back <= result->ndim; back++) {
        int64_t size = operand->shape[operand->ndim - back];
        int64_t full = result->shape[result->ndim - back];
        found += size == 1 ? 0 : index % full * step;
        index /= full;
        step *= size;
    }
    return found;
}

void index_to_position(const DLTensor *tensor, int64_t index, int64_t *position)
{
    for (int axis = tensor->ndim - 1; axis >= 0; index /= tensor->shape[axis--])
        position[axis] = index % tensor->shape[axis];
}

int64_t position_to_index(const DLTensor *tensor, const int64_t *position)
{
    int64_t index = 0;
    for (int axis = 0; axis < tensor->ndim; axis++) {
        if (position[axis] < 0 || position[axis] >= tensor->shape[axis])
            give_up("a sample has an index that is out of range; list it under .errors");
        index = index * tensor->shape[axis] + position[axis];
    }
    return index;
}

int tensor_axis(const DLTensor *tensor, double dim)
{
    int ndim = tensor->ndim ? tensor->ndim : 1;
    if (!(dim >= -ndim && dim < ndim))
        give_up("a sample has dim %g of %d dimensions; list it under .errors", dim, tensor->ndim);
    return (int)(dim < 0 ? dim + ndim : dim);
}

static struct opinfo_value *rebuild_tensor(const struct opinfo_value *value,
                                           struct arrangement *how, bool with_elements)
{
    const DLTensor *from = &value->tensor;
    const struct node *old = node_of(value);
    int64_t shape[MAX_DIMS];
    for (int axis = 0; axis < from->ndim; axis++)
        shape[axis] = periods_whole_size(how->periods, from->shape[axis]);
    struct node *new = node_of(
        tensor_new(opinfo_dtype_of(from), from->ndim, shape, how->first, old->expanded_axes));
    how->first = how->rest;
    new->filling = old->filling;
    new->bound = old->bound;
    new->drawn_hash = old->drawn_hash;
    if (with_elements)
        tensor_fill_from(&new->value.tensor, from);
    return &new->value;
}

static struct opinfo_value *rebuild(const struct opinfo_value *value, struct arrangement *how,
                                    bool with_elements)
{
    if (is_tensor(value))
        return rebuild_tensor(value, how, with_elements);
    struct opinfo_value *copy = opinfo_new(value->kind, value->text);
    copy->number = value->number;
    for (size_t i = 0; i < value->count; i++)
        opinfo_append(copy, value->items[i]->key, rebuild(value->items[i], how, with_elements));
    return copy;
}

struct opinfo_value *value_copy(const struct opinfo_value *value)
{
    return value_arranged(value, (struct arrangement){0});
}

struct opinfo_value *value_arranged(const struct opinfo_value *value, struct arrangement how)
{
    return rebuild(value, &how, true);
}

struct opinfo_value *value_blank(const struct opinfo_value *value, struct arrangement how)
{
    return rebuild(value, &how, false);
}

/* It only counts them while the list has no room. */
static void gather(const struct opinfo_value *value, const struct opinfo_value *but,
                   struct tensor_list *list)
{
    if (value == but)
        return;
    if (is_tensor(value) && list->items)
        list->items[list->count] = (struct opinfo_value *)value;
    list->count += is_tensor(value);
    for (size_t i = 0; i < value->count; i++)
        gather(value->items[i], but, list);
}

struct tensor_list tensors_but(const struct opinfo_value *value, const struct opinfo_value *but)
{
    struct tensor_list list = {0};
    gather(value, but, &list);
    list = (struct tensor_list){scratch(list.count, sizeof *list.items)};
    gather(value, but, &list);
    return list;
}

struct tensor_list tensors_of(const struct opinfo_value *value)
{
    return tensors_but(value, NULL);
}

int value_ndim(const struct opinfo_value *value)
{
    int most = is_tensor(value) ? value->tensor.ndim : 0;
    for (size_t i = 0; i < value->count; i++)
        most = LARGER(most, value_ndim(value->items[i]));
    return most;
}

int64_t value_whole_elements(const struct opinfo_value *value, const struct periods *periods)
{
    int64_t total = is_tensor(value);
    for (int axis = 0; is_tensor(value) && axis < value->tensor.ndim; axis++)
        total *= periods_whole_size(periods, value->tensor.shape[axis]);
    for (size_t i = 0; i < value->count; i++)
        total += value_whole_elements(value->items[i], periods);
    return total;
}

int64_t value_elements(const struct opinfo_value *value)
{
    return value_whole_elements(value, NULL);
}
