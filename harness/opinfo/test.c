#include "opinfo/test.h"

struct test test;

enum opinfo_dtype opinfo_current_dtype(void)
{
    return test.dtype;
}

void test_add_sample(struct sample *sample)
{
    *(test.last_sample ? &test.last_sample->next : &test.samples) = sample;
    test.last_sample = sample;
}

struct sample *sample_like(const struct sample *model)
{
    struct sample *sample = scratch(1, sizeof *sample);
    *sample = *model;
    sample->arguments = value_copy(model->arguments);
    sample->expected = sample->plain = NULL;
    sample->next = sample->shaped_like = NULL;
    return sample;
}

struct tensor_list inputs_of(const struct opinfo_value *arguments)
{
    return tensors_but(arguments, state_of(arguments));
}

struct opinfo_value *state_of(const struct opinfo_value *arguments)
{
    return test.op.family == &opinfo_module ? opinfo_item(arguments, -1, "state") : NULL;
}

struct opinfo_value *with_state(struct opinfo_value *output, const struct opinfo_value *arguments)
{
    const struct opinfo_value *state = state_of(arguments);
    if (!state || output->kind == OPINFO_ERROR)
        return output;
    struct opinfo_value *both =
        opinfo_append(opinfo_new(OPINFO_DICTIONARY, NULL), "output", output);
    return opinfo_append(both, "state", value_copy(state));
}

struct opinfo_value *sample_expected(struct sample *sample)
{
    if (sample->expected)
        return sample->expected;
    struct opinfo_value *arguments = value_copy(sample->arguments);
    struct opinfo_value *result =
        (test.op.reference ? test.op.reference : test.op.family->reference)(arguments);
    if (!result)
        give_up("%s: the reference returned NULL for \"%s\"", test.op.name, sample->label);
    sample->expected = with_state(result, arguments);
    if (sample->expected != result) /* The original has the unrounded numbers. */
        sample->expected->items[1] = state_of(arguments);
    return sample->expected;
}

const struct opinfo_value *operand_of(const struct opinfo_value *arguments, int position)
{
    const struct opinfo_value *item = opinfo_item(arguments, position, NULL);
    if (!item || item != arguments->items[position])
        give_up("%s: a sample must start with its %d operands", test.op.name,
                op_operands(&test.op));
    return item;
}

void operands_at(const struct opinfo_value *arguments, const DLTensor *result, int64_t index,
                 long double *operands)
{
    for (int i = 0; i < op_operands(&test.op); i++) {
        const struct opinfo_value *item = operand_of(arguments, i);
        operands[i] = !is_tensor(item) ? item->number
                                       : opinfo_get(&item->tensor,
                                                    broadcast_index(&item->tensor, result, index));
    }
}
