/* Functions whose arguments are keywords and dictionaries, for the tracers' sake. Each computes
 * a - b * c, so that no two tensors can change places unnoticed. */
#include "table.h"

#include <math.h>

static const struct opinfo_value *find(const struct opinfo_value *value, const char *key)
{
    const struct opinfo_value *found = opinfo_item(value, -1, key);
    for (size_t i = 0; !found && i < value->count; i++)
        found = find(value->items[i], key);
    return found;
}

static struct opinfo_value *reference(const struct opinfo_value *arguments)
{
    const DLTensor *a = &find(arguments, "a")->tensor, *b = &find(arguments, "b")->tensor,
                   *c = &find(arguments, "c")->tensor;
    struct opinfo_value *result = opinfo_new_tensor(opinfo_dtype_of(a), a->ndim, a->shape);
    for (int64_t i = 0; i < opinfo_count(a); i++) {
        long double first = opinfo_get(a, i), product = opinfo_get(b, i) * opinfo_get(c, i);
        opinfo_set_exact(result, i, first - product, fabsl(first) + fabsl(product));
    }
    return result;
}

#define NESTED(name, function, ...)                                             \
    TORCH(name, FLOATS, NONE, NONE, .reference = reference, .symbol = function, \
          .samples = __VA_ARGS__)

NESTED("arguments.tensor_and_dictionary", "lambda a, rest: a - rest['b'] * rest['c']",
       "a=[2,3], rest={b=[2,3], c=[2,3]}; rest={c=[70], b=[70]}, a=[70]");
NESTED("arguments.two_dictionaries", "lambda one, two: one['a'] - one['b'] * two['c']",
       "one={a=[2,3], b=[2,3]}, two={c=[2,3]}; two={c=[70], unused=[1]}, one={b=[70], a=[70]}");
NESTED("arguments.nested_dictionaries",
       "lambda outer: outer['left']['a'] - outer['right']['b'] * outer['right']['c']",
       "{left={a=[2,3]}, right={b=[2,3], c=[2,3]}}; outer={right={c=[5], b=[5]}, left={a=[5]}}");
NESTED("arguments.mixed",
       "lambda parts: parts['a'] - parts['list'][0]['b'] * parts['list'][1]['c']",
       "parts={a=[4], name='text', list=({b=[4]}, {c=[4]})}");
