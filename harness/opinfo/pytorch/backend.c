/* PyTorch's back end and consumers. They use the public interface only, as a user's would. */
#include "opinfo/pytorch/python.h"

static const char *platform(void)
{
    static PyObject *name;
    python_start();
    if (!name)
        name = python_call("opinfo_calls", "platform", "()");
    return PyUnicode_AsUTF8(name);
}

static PyObject *symbol_of(const struct opinfo *op, const char *alias)
{
    if (alias || op->symbol)
        return PyUnicode_FromString(alias ? alias : op->symbol);
    return PyUnicode_FromFormat("torch.%s", op->name);
}

static PyObject *is_module(const struct opinfo *op)
{
    return op->family == &opinfo_module ? Py_True : Py_False;
}

static struct opinfo_value *call_operator(const struct opinfo *op, const struct opinfo_call *call)
{
    PyObject *result = python_call("opinfo_calls", "call", "(NONNiii)", symbol_of(op, call->alias),
                                   is_module(op), value_to_python(call->arguments),
                                   value_to_python(call->variant == OPINFO_OUT ? call->out : NULL),
                                   call->variant == OPINFO_INPLACE, call->variant == OPINFO_RELOAD,
                                   call->is_large);
    struct opinfo_value *value = value_from_python(result);
    Py_DECREF(result);
    return value;
}

const struct opinfo_backend opinfo_pytorch = {sizeof opinfo_pytorch, python_start, platform,
                                              call_operator};

static void consume(const char *consumer, const struct opinfo *op, struct opinfo_value *arguments)
{
    PyObject *made = python_call("opinfo_consumers", "consume", "(sNONN)", consumer,
                                 symbol_of(op, NULL), is_module(op), value_to_python(arguments),
                                 value_to_python(opinfo_redraw(arguments)));
    for (Py_ssize_t i = 0; i < PyList_Size(made); i++) {
        PyObject *report = PyList_GetItem(made, i);
        const char *verb = PyUnicode_AsUTF8(PyTuple_GetItem(report, 0));
        const char *words = PyUnicode_AsUTF8(PyTuple_GetItem(report, 1));
        if (strcmp(verb, "expect") == 0)
            opinfo_expect(words, value_from_python(PyTuple_GetItem(report, 2)));
        else if (strcmp(verb, "decline") == 0)
            opinfo_decline(words);
        else
            opinfo_fail("%s", words);
    }
    Py_DECREF(made);
}

#define CONSUMER(name, ...)                                                           \
    static void check_##name(const struct opinfo *op, struct opinfo_value *arguments) \
    {                                                                                 \
        consume(#name, op, arguments);                                                \
    }                                                                                 \
    OPINFO_CONSUMER(#name, .check = check_##name, .backend = &opinfo_pytorch, __VA_ARGS__)

CONSUMER(autograd, .dtypes = OPINFO_FLOAT64, .ordinary_samples = true);
CONSUMER(torchscript);
CONSUMER(fx);
CONSUMER(nnc, .dtypes = OPINFO_FLOATS);
