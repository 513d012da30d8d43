#include "layers.h"

#include <math.h>
#include <string.h>

typedef const struct opinfo_value *arguments_t;

/* With the sum of the terms' magnitudes, which is what rounding errors grow with. */
struct sum {
    long double value, scale;
};

static void add(struct sum *sum, long double term)
{
    sum->value += term;
    sum->scale += fabsl(term);
}

static const DLTensor *input(arguments_t arguments, int position)
{
    return &opinfo_item(arguments, position, NULL)->tensor;
}

static struct opinfo_value *state(arguments_t arguments, const char *name)
{
    return opinfo_item(opinfo_item(arguments, -1, "state"), -1, name);
}

static long double state_at(arguments_t arguments, const char *name, int64_t index, double absent)
{
    const struct opinfo_value *found = state(arguments, name);
    return found ? opinfo_get(&found->tensor, index) : absent;
}

static double option(arguments_t arguments, int position, const char *name, double absent)
{
    return opinfo_number(opinfo_item(arguments, -1, "init"), position, name, absent);
}

static bool is_training(arguments_t arguments)
{
    return opinfo_number(arguments, -1, "training", 0) != 0;
}

/* The number of elements in the axes from this one on. */
static int64_t span(const DLTensor *x, int axis)
{
    return axis < x->ndim ? x->shape[axis] * span(x, axis + 1) : 1;
}

/* A result with the first `kept` axes of `x`, and then one of size `last` unless that is 0. */
static struct opinfo_value *new_result(const DLTensor *x, int kept, int64_t last)
{
    int64_t shape[kept + 1];
    memcpy(shape, x->shape, kept * sizeof *shape);
    shape[kept] = last;
    return opinfo_new_tensor(opinfo_current_dtype(), kept + (last > 0), shape);
}

static struct sum affine(arguments_t arguments, const char *weight, const char *bias,
                         const DLTensor *x, int64_t row, int64_t feature)
{
    int64_t width = x->shape[x->ndim - 1];
    struct sum sum = {0};
    add(&sum, state_at(arguments, bias, feature, 0));
    for (int64_t k = 0; k < width; k++)
        add(&sum,
            opinfo_get(x, row * width + k) * state_at(arguments, weight, feature * width + k, 0));
    return sum;
}

struct opinfo_value *layer_linear(arguments_t arguments)
{
    const DLTensor *x = input(arguments, 0);
    int64_t features = state(arguments, "weight")->tensor.shape[0];
    struct opinfo_value *result = new_result(x, x->ndim - 1, features);
    for (int64_t i = 0; i < opinfo_count(&result->tensor); i++) {
        struct sum sum = affine(arguments, "weight", "bias", x, i / features, i % features);
        opinfo_set_exact(result, i, sum.value, sum.scale);
    }
    return result;
}

struct opinfo_value *layer_bilinear(arguments_t arguments)
{
    const DLTensor *x = input(arguments, 0), *y = input(arguments, 1);
    const DLTensor *weight = &state(arguments, "weight")->tensor;
    int64_t features = weight->shape[0], left = weight->shape[1], right = weight->shape[2];
    struct opinfo_value *result = new_result(x, x->ndim - 1, features);
    for (int64_t i = 0; i < opinfo_count(&result->tensor); i++) {
        struct sum sum = {0};
        add(&sum, state_at(arguments, "bias", i % features, 0));
        for (int64_t k = 0; k < left * right; k++)
            add(&sum, opinfo_get(x, i / features * left + k / right) *
                          opinfo_get(weight, i % features * left * right + k) *
                          opinfo_get(y, i / features * right + k % right));
        opinfo_set_exact(result, i, sum.value, sum.scale);
    }
    return result;
}

/* Calls a family with the input, the state and the constructor's keywords. */
static struct opinfo_value *apply(const struct opinfo_family *family, const char *operation,
                                  arguments_t arguments)
{
    struct opinfo_value *given =
        opinfo_append(opinfo_new(OPINFO_LIST, NULL), NULL, arguments->items[0]);
    const struct opinfo_value *parts[] = {opinfo_item(arguments, -1, "state"),
                                          opinfo_item(arguments, -1, "init")};
    for (size_t part = 0; part < 2; part++)
        for (size_t i = 0; parts[part] && i < parts[part]->count; i++)
            if (parts[part]->items[i]->key)
                opinfo_append(given, parts[part]->items[i]->key, parts[part]->items[i]);
    return opinfo_family_reference(family, operation, given);
}

struct opinfo_value *layer_convolution(arguments_t arguments)
{
    static const char *const by_rank[] = {"conv1d", "conv2d", "conv3d"};
    return apply(&opinfo_convolution, by_rank[input(arguments, 0)->ndim - 3], arguments);
}

struct opinfo_value *layer_softmax(arguments_t arguments)
{
    return apply(&opinfo_softmax, "softmax", arguments);
}

struct opinfo_value *layer_layer_norm(arguments_t arguments)
{
    return apply(&opinfo_normalisation, "layer_norm", arguments);
}

/* Element i belongs to class i / run % count. */
struct classes {
    int64_t run, count;
};

struct moments {
    long double mean, variance, size;
};

static struct moments moments_of(const DLTensor *x, struct classes groups, int64_t group)
{
    struct moments found = {.size = opinfo_count(x) / groups.count};
    for (int64_t i = 0; i < opinfo_count(x); i++)
        found.mean += i / groups.run % groups.count == group ? opinfo_get(x, i) : 0;
    found.mean /= found.size;
    for (int64_t i = 0; i < opinfo_count(x); i++)
        if (i / groups.run % groups.count == group)
            found.variance += powl(opinfo_get(x, i) - found.mean, 2) / found.size;
    return found;
}

static struct opinfo_value *normalise(arguments_t arguments, const struct moments *moments,
                                      struct classes groups, struct classes channels)
{
    const DLTensor *x = input(arguments, 0);
    struct opinfo_value *result = new_result(x, x->ndim, 0);
    for (int64_t i = 0; i < opinfo_count(x); i++) {
        struct moments own = moments[i / groups.run % groups.count];
        int64_t channel = i / channels.run % channels.count;
        long double factor = state_at(arguments, "weight", channel, 1) /
                             sqrtl(own.variance + option(arguments, -1, "eps", 1e-5));
        struct sum sum = {.scale = fabsl(factor) * sqrtl(own.variance)}; /* The mean cancels too. */
        add(&sum, opinfo_get(x, i) * factor);
        add(&sum, -own.mean * factor);
        add(&sum, state_at(arguments, "bias", channel, 0));
        opinfo_set_exact(result, i, sum.value, sum.scale);
    }
    return result;
}

static struct classes channels_of(const DLTensor *x)
{
    return (struct classes){span(x, 2), x->shape[1]};
}

static struct opinfo_value *normalise_runs(arguments_t arguments, int64_t run,
                                           struct classes channels)
{
    const DLTensor *x = input(arguments, 0);
    struct classes groups = {run, opinfo_count(x) / run};
    struct moments moments[groups.count];
    for (int64_t group = 0; group < groups.count; group++)
        moments[group] = moments_of(x, groups, group);
    return normalise(arguments, moments, groups, channels);
}

struct opinfo_value *layer_group_norm(arguments_t arguments)
{
    const DLTensor *x = input(arguments, 0);
    return normalise_runs(arguments, span(x, 1) / (int64_t)option(arguments, 0, NULL, 1),
                          channels_of(x));
}

struct opinfo_value *layer_instance_norm(arguments_t arguments)
{
    const DLTensor *x = input(arguments, 0);
    return normalise_runs(arguments, span(x, 2), channels_of(x));
}

static void move_average(arguments_t arguments, const char *name, int64_t channel,
                         long double towards)
{
    long double momentum = option(arguments, -1, "momentum", 0.1);
    struct sum sum = {0};
    add(&sum, (1 - momentum) * state_at(arguments, name, channel, 0));
    add(&sum, momentum * towards);
    opinfo_set_exact(state(arguments, name), channel, sum.value, sum.scale);
}

struct opinfo_value *layer_batch_norm(arguments_t arguments)
{
    const DLTensor *x = input(arguments, 0);
    struct classes channels = channels_of(x);
    struct moments moments[channels.count];
    for (int64_t i = 0; i < channels.count; i++) {
        moments[i] = (struct moments){state_at(arguments, "running_mean", i, 0),
                                      state_at(arguments, "running_var", i, 1)};
        if (!is_training(arguments))
            continue;
        struct moments batch = moments[i] = moments_of(x, channels, i);
        move_average(arguments, "running_mean", i, batch.mean);
        move_average(arguments, "running_var", i, batch.variance * batch.size / (batch.size - 1));
    }
    DLTensor *batches = &state(arguments, "num_batches_tracked")->tensor;
    opinfo_set(batches, 0, opinfo_get(batches, 0) + is_training(arguments));
    return normalise(arguments, moments, channels, channels);
}

struct opinfo_value *layer_embedding(arguments_t arguments)
{
    const DLTensor *index = input(arguments, 0), *weight = &state(arguments, "weight")->tensor;
    int64_t width = weight->shape[1];
    struct opinfo_value *result = new_result(index, index->ndim, width);
    for (int64_t i = 0; i < opinfo_count(&result->tensor); i++)
        opinfo_set(&result->tensor, i,
                   opinfo_get(weight, (int64_t)opinfo_get(index, i / width) * width + i % width));
    return result;
}

struct opinfo_value *layer_prelu(arguments_t arguments)
{
    const DLTensor *x = input(arguments, 0), *weight = &state(arguments, "weight")->tensor;
    struct opinfo_value *result = new_result(x, x->ndim, 0);
    for (int64_t i = 0; i < opinfo_count(x); i++) {
        long double number = opinfo_get(x, i);
        long double slope = opinfo_get(weight, i / span(x, 2) % opinfo_count(weight));
        opinfo_set_exact(result, i, number > 0 ? number : slope * number, 0);
    }
    return result;
}

/* In training, only for the probabilities 0 and 1, which leave nothing to chance. */
struct opinfo_value *layer_dropout(arguments_t arguments)
{
    const DLTensor *x = input(arguments, 0);
    bool drops = is_training(arguments) && option(arguments, 0, "p", 0.5) == 1;
    struct opinfo_value *result = new_result(x, x->ndim, 0);
    for (int64_t i = 0; !drops && i < opinfo_count(x); i++)
        opinfo_set(&result->tensor, i, opinfo_get(x, i));
    return result;
}

/* The two halves of what feeds one gate of a recurrent cell, for element `i` of its hidden state.
 */
struct gate {
    long double input, hidden;
};

static struct gate gate(arguments_t arguments, const DLTensor *hidden, int64_t i, int which,
                        long double *scale)
{
    int64_t width = hidden->shape[1], feature = which * width + i % width;
    struct sum a =
        affine(arguments, "weight_ih", "bias_ih", input(arguments, 0), i / width, feature);
    struct sum b = affine(arguments, "weight_hh", "bias_hh", hidden, i / width, feature);
    *scale = fmaxl(*scale, a.scale + b.scale);
    return (struct gate){a.value, b.value};
}

static long double opening(struct gate gate)
{
    return 1 / (1 + expl(-gate.input - gate.hidden));
}

struct opinfo_value *layer_rnn_cell(arguments_t arguments)
{
    const DLTensor *hidden = input(arguments, 1);
    struct opinfo_value *result = new_result(hidden, 2, 0);
    for (int64_t i = 0; i < opinfo_count(hidden); i++) {
        long double scale = 0;
        struct gate only = gate(arguments, hidden, i, 0, &scale);
        opinfo_set_exact(result, i, tanhl(only.input + only.hidden), scale);
    }
    return result;
}

struct opinfo_value *layer_gru_cell(arguments_t arguments)
{
    const DLTensor *hidden = input(arguments, 1);
    struct opinfo_value *result = new_result(hidden, 2, 0);
    for (int64_t i = 0; i < opinfo_count(hidden); i++) {
        long double scale = 0;
        long double reset = opening(gate(arguments, hidden, i, 0, &scale));
        long double update = opening(gate(arguments, hidden, i, 1, &scale));
        struct gate new = gate(arguments, hidden, i, 2, &scale);
        long double candidate = tanhl(new.input + reset *new.hidden);
        opinfo_set_exact(result, i, (1 - update) * candidate + update * opinfo_get(hidden, i),
                         scale);
    }
    return result;
}

struct opinfo_value *layer_lstm_cell(arguments_t arguments)
{
    const struct opinfo_value *before = opinfo_item(arguments, 1, NULL);
    const DLTensor *hidden = input(before, 0), *cell = input(before, 1);
    struct opinfo_value *new_hidden = new_result(hidden, 2, 0), *new_cell = new_result(cell, 2, 0);
    for (int64_t i = 0; i < opinfo_count(hidden); i++) {
        long double scale = 0;
        long double admit = opening(gate(arguments, hidden, i, 0, &scale));
        long double keep = opening(gate(arguments, hidden, i, 1, &scale));
        struct gate new = gate(arguments, hidden, i, 2, &scale);
        long double emit = opening(gate(arguments, hidden, i, 3, &scale));
        long double kept = keep * opinfo_get(cell, i) + admit * tanhl(new.input + new.hidden);
        opinfo_set_exact(new_cell, i, kept, scale);
        opinfo_set_exact(new_hidden, i, emit * tanhl(kept), scale);
    }
    struct opinfo_value *both = opinfo_append(opinfo_new(OPINFO_LIST, NULL), NULL, new_hidden);
    return opinfo_append(both, NULL, new_cell);
}
