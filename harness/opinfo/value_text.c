#include "opinfo/value_text.h"

#include <math.h>
#include <string.h>

enum {
    SHOWN_ELEMENTS = 24
};

const char *number_text(enum opinfo_dtype dtype, long double number)
{
    int precision = format_of(dtype)->precision;
    if (isnan(number))
        return "nan";
    return text("%.*Lg", !precision ? 20 : precision > 24 ? 17 : 9, number);
}

const char *element_text(const DLTensor *tensor, int64_t index)
{
    enum opinfo_dtype dtype = opinfo_dtype_of(tensor);
    const char *real = number_text(dtype, opinfo_get(tensor, index));
    if (dtype_parts(dtype) == 1)
        return real;
    return text("(%s, %s)", real, number_text(dtype, tensor_part(tensor, index, 1)));
}

static const char *tensor_type_text(const DLTensor *tensor, const struct periods *periods)
{
    const char *shape = "";
    for (int axis = 0; axis < tensor->ndim; axis++) {
        long long size = tensor->shape[axis], whole = periods_whole_size(periods, size);
        shape = text("%s%s%s%lld", shape, axis ? "," : "",
                     whole > size ? text("%lld%%", whole) : "", size);
    }
    return text("%s[%s]", format_of(opinfo_dtype_of(tensor))->name, shape);
}

const char *type_text(const struct opinfo_value *value, const struct periods *periods)
{
    static const char *const kinds[] = {"none",     "a tensor", "a flag", "an integer",
                                        "a number", "text",     "a list", "a dictionary"};
    if (value->kind == OPINFO_ERROR)
        return text("the error \"%s\"", value->text);
    if (value->kind == OPINFO_LIST || value->kind == OPINFO_DICTIONARY)
        return text("%s of %zu", kinds[value->kind], value->count);
    return is_tensor(value) ? tensor_type_text(&value->tensor, periods) : kinds[value->kind];
}

static const char *tensor_text(const DLTensor *tensor, const struct periods *periods)
{
    const char *type = tensor_type_text(tensor, periods);
    int64_t count = opinfo_count(tensor), alike = 1;
    while (alike < count && memcmp(opinfo_address(tensor, 0), opinfo_address(tensor, alike),
                                   tensor->dtype.bits / 8) == 0)
        alike++;
    if (count > 1 && alike == count)
        return text("%s all %s", type, element_text(tensor, 0));
    const char *shown = "";
    for (int64_t i = 0; i < count && i < SHOWN_ELEMENTS; i++)
        shown = text("%s%s%s", shown, i ? ", " : "", element_text(tensor, i));
    return text("%s {%s%s}", type, shown, count > SHOWN_ELEMENTS ? ", ..." : "");
}

const char *value_text(const struct opinfo_value *value)
{
    return sample_text(value, NULL);
}

const char *sample_text(const struct opinfo_value *value, const struct periods *periods)
{
    if (is_tensor(value))
        return tensor_text(&value->tensor, periods);
    if (value->kind == OPINFO_FLAG)
        return value->number != 0 ? "true" : "false";
    if (value->kind == OPINFO_INTEGER || value->kind == OPINFO_REAL)
        return number_text(OPINFO_FLOAT64, value->number);
    if (value->kind == OPINFO_TEXT)
        return text("'%s'", value->text);
    if (value->kind != OPINFO_LIST && value->kind != OPINFO_DICTIONARY)
        return type_text(value, NULL);
    const char *items = "";
    for (size_t i = 0; i < value->count; i++) {
        const char *key = value->items[i]->key;
        items = text("%s%s%s%s%s", items, i ? ", " : "", key ? key : "", key ? "=" : "",
                     sample_text(value->items[i], periods));
    }
    return text(value->kind == OPINFO_LIST ? "(%s)" : "{%s}", items);
}
