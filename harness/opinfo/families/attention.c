/* Called as op(query, key, value, attn_mask=, is_causal=, scale=, enable_gqa=). The last axes are
 * the heads, the positions and the features. */
#include "opinfo/families/common.h"
#include "opinfo/test.h"

#include <math.h>
#include <string.h>

/* No mask hides a whole row, since libraries disagree on what that gives. */
static const struct operation operations[] = {
    {"?(scaled_dot_product_)attention",
     {"[1,2,3,4], [1,2,5,4], [1,2,5,4]; [2,3,2], [2,4,2], [2,4,3];"
      "[1,1,4,3], [1,1,4,3], [1,1,4,3], is_causal=true; [1,1,1,4], [1,1,1,4], [1,1,1,4];"
      "[1,2,3,4], [1,2,5,4], [1,2,5,4], attn_mask=[3,5]; [0,1,2,4], [0,1,3,4], [0,1,3,4];"
      "[1,2,3,4], [1,2,5,4], [1,2,5,4], attn_mask=masked[3,5]:bool;"
      "[1,1,3,4], [1,1,2,4], [1,1,2,4], scale=0.25;"
      "[1,4,2,3], [1,2,3,3], [1,2,3,3], enable_gqa=true",
      "[1,1,3,4], [1,1,5,3], [1,1,5,4]; [1,1,3,4], [1,1,5,4], [1,1,5,4], attn_mask=[3,4];"
      "[4], [4], [4]",
      "[2,3,5,8], [2,3,7,8], [2,3,7,8]; [1,1,3,33], [1,1,17,33], [1,1,17,19];"
      "[1,2,1,16], [1,2,70,16], [1,2,70,16]; [1,1,19,4], [1,1,19,4], [1,1,19,4], is_causal=true;"
      "[1,1,3,4], [1,1,9,4], [1,1,9,4], is_causal=true;"
      "[1,1,9,4], [1,1,3,4], [1,1,3,4], is_causal=true;"
      "[1,1,4,4], [1,1,100,4], [1,1,100,4], attn_mask=masked[4,100];"
      "[2,2,3,4], [2,2,9,4], [2,2,9,4], attn_mask=masked[2,1,1,9]:bool;"
      "[2,2,3,4], [2,2,5,4], [2,2,5,4], attn_mask=[1,2,3,5];"
      "near(9)[1,1,3,16], near(9)[1,1,9,16], [1,1,9,16];"
      "near(9)[1,1,3,16], near(-9)[1,1,9,16], [1,1,9,16];"
      "[2,6,2,4], [2,2,3,4], [2,2,3,4], enable_gqa=true",
      "[1,1,66071%7,2], [1,1,3,2], [1,1,3,2]; [66071%7,1,1,2], [66071%7,1,2,2], [66071%7,1,2,2];"
      "[1,1,1,1], [1,1,66071,1], [1,1,66071,1], attn_mask=[1,66071];"
      "[2,2,1,2], [2,1,8221,2], [2,1,8221,2], enable_gqa=true;"
      "[1,2,1031%7,8], [1,2,17,8], [1,2,17,8]; [1,1,3,8], [1,1,2053,8], [1,1,2053,8];"
      "[1,1,4,4], [1,1,2053,4], [1,1,2053,4], attn_mask=masked[4,2053];"
      "[1,1,263,4], [1,1,263,4], [1,1,263,4], is_causal=true;"
      "[263%7,3,5,8], [263%7,3,6,8], [263%7,3,6,8]; [1,1,2,263], [1,1,5,263], [1,1,5,263]"}},
};

struct attention {
    const long double *query, *key, *value;
    const DLTensor *mask;
    DLTensor scores; /* Only its shape. */
    int64_t queries, keys, depth, width, heads_per_key;
    struct real factor;
    bool is_causal;
};

static long double bias_at(const struct attention *self, int64_t row, int64_t key)
{
    if (self->is_causal && key > row % self->queries)
        return -INFINITY;
    if (!self->mask)
        return 0;
    long double bias =
        opinfo_get(self->mask, broadcast_index(self->mask, &self->scores, row * self->keys + key));
    return opinfo_dtype_of(self->mask) != OPINFO_BOOL ? bias : bias != 0 ? 0 : -INFINITY;
}

/* Returns the scale of the least accurate score. */
static long double find_scores(const struct attention *self, int64_t row, int64_t first_key,
                               struct real *scores)
{
    long double scale = 0, factor = fabsl(real_value(self->factor));
    for (int64_t key = 0; key < self->keys; key++) {
        long double bias = bias_at(self, row, key);
        struct sum sum = sum_of(NULL, 0);
        for (int64_t i = 0; isfinite(bias) && i < self->depth; i++)
            sum_add_product(&sum, self->query[row * self->depth + i],
                            self->key[(first_key + key) * self->depth + i]);
        scores[key] = plus(times(sum.value, self->factor), real_of(bias));
        scale = isfinite(bias) ? fmaxl(scale, sum.scale * factor + fabsl(bias)) : scale;
    }
    return scale;
}

/* An absolute error of a score is a relative one of its weight. */
static void compute_row(struct opinfo_value *result, const struct attention *self, int64_t row,
                        struct real *weights)
{
    int64_t first_key = row / self->queries / self->heads_per_key * self->keys;
    long double top, growth = drift_of(self->keys) + find_scores(self, row, first_key, weights) / 4;
    struct real total = exponentiate(weights, self->keys, &top);
    for (int64_t i = 0; i < self->width; i++) {
        struct real sum = real_of(0), scale = sum;
        for (int64_t key = 0; key < self->keys; key++) {
            long double value = self->value[(first_key + key) * self->width + i];
            sum = plus(sum, times(weights[key], real_of(value)));
            scale = plus(scale, times(weights[key], real_of(fabsl(value))));
        }
        opinfo_set_exact(result, row * self->width + i, real_value(over(sum, total)),
                         real_value(over(scale, total)) * growth);
    }
}

static struct opinfo_value *reference(arguments_t arguments)
{
    const DLTensor *query = tensor_argument(arguments, 0), *key = tensor_argument(arguments, 1),
                   *value = tensor_argument(arguments, 2);
    int last = query->ndim - 1;
    if (last < 1 || key->ndim != query->ndim || value->ndim != query->ndim ||
        key->shape[last] != query->shape[last] ||
        memcmp(key->shape, value->shape, last * sizeof *key->shape) != 0)
        refuse_sample("has queries, keys and values that do not fit together");
    int64_t heads = span(query->shape, 0, last - 1),
            key_heads = LARGER(span(key->shape, 0, last - 1), 1);
    int64_t shape[MAX_DIMS];
    if (heads % key_heads || opinfo_number(arguments, 4, "dropout_p", 0) != 0)
        give_up("%s: the reference takes no dropout, and only heads that share keys evenly",
                test.op.name);
    memcpy(shape, query->shape, query->ndim * sizeof *shape);
    shape[last] = value->shape[last];
    struct opinfo_value *result = opinfo_new_tensor(opinfo_dtype_of(query), query->ndim, shape);
    shape[last] = key->shape[last - 1];
    double scale = opinfo_number(arguments, -1, "scale", NAN);
    const struct attention self = {
        elements_of(query),
        elements_of(key),
        elements_of(value),
        optional_tensor(arguments, 3, "attn_mask"),
        {.ndim = query->ndim, .shape = shape},
        query->shape[last - 1],
        key->shape[last - 1],
        query->shape[last],
        value->shape[last],
        heads / key_heads,
        isnan(scale) ? real_apply(mpfr_rec_sqrt, real_of(query->shape[last])) : real_of(scale),
        opinfo_number(arguments, 5, "is_causal", 0) != 0};
    struct real *weights = scratch(self.keys, sizeof *weights);
    for (int64_t row = 0; row < heads * self.queries; row++)
        compute_row(result, &self, row, weights);
    return result;
}

const struct opinfo_family opinfo_attention = {OPERATIONS(operations), .ulps = 8,
                                               .reference = reference};
