#include "opinfo/c_backend.h"

#include "opinfo/test.h"

#include <gnu/libc-version.h>
#include <sys/utsname.h>

bool is_scalar_function(const struct opinfo *op)
{
    return (!op->backend || op->backend == &c_backend) && !op->kernel;
}

static const char *platform(void)
{
    struct utsname system;
    return text("glibc %s %s", gnu_get_libc_version(), uname(&system) == 0 ? system.machine : "");
}

/* A kernel is given an output shaped like the reference's result. A call that should be refused has
 * no such result, so its output is shaped like its first argument. */
static struct opinfo_value *new_output(const struct opinfo_value *arguments)
{
    if (test.check.takes == ERROR_SAMPLES || !(test.op.dtypes & test.dtype)) {
        const struct opinfo_value *first = arguments->count ? arguments->items[0] : NULL;
        return is_tensor(first) ? value_blank(first, test.output)
                                : opinfo_new_tensor(test.dtype, 0, NULL);
    }
    const struct opinfo_value *model =
        sample_expected(test.sample->shaped_like ? test.sample->shaped_like : test.sample);
    if (test.op.family == &opinfo_module && model->kind == OPINFO_DICTIONARY)
        model = model->items[0];
    if (!is_tensor(model))
        give_up("%s: a .kernel has one output, but the reference gives no tensor", test.op.name);
    return value_blank(model, test.output);
}

static const char *apply_to_elements(const struct opinfo *op, const struct opinfo_value *arguments,
                                     DLTensor *out)
{
    bool single = test.dtype == OPINFO_FLOAT32, binary = op_operands(&test.op) == 2;
    if (binary ? (single ? !op->binary_f32 : !op->binary_f64)
               : (single ? !op->unary_f32 : !op->unary_f64))
        return "there is no function for this dtype";
    for (int64_t i = 0, count = opinfo_count(out); i < count; i++) {
        long double x[2] = {0};
        operands_at(arguments, out, i, x);
        if (single)
            opinfo_set(out, i,
                       binary ? op->binary_f32((float)x[0], (float)x[1])
                              : op->unary_f32((float)x[0]));
        else
            opinfo_set(out, i,
                       binary ? op->binary_f64((double)x[0], (double)x[1])
                              : op->unary_f64((double)x[0]));
    }
    return NULL;
}

static struct opinfo_value *call_function(const struct opinfo *op, const struct opinfo_call *call)
{
    if (call->alias && !(op = opinfo_find(call->alias)))
        give_up("%s: its alias %s is not a registered operator", test.op.name, call->alias);
    struct opinfo_value *out = call->out ? call->out : new_output(call->arguments);
    const char *refusal = op->kernel ? op->kernel(call->arguments, &out->tensor)
                                     : apply_to_elements(op, call->arguments, &out->tensor);
    return refusal ? opinfo_new(OPINFO_ERROR, refusal) : out;
}

const struct opinfo_backend c_backend = {sizeof c_backend, NULL, platform, call_function};
