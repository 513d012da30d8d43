#include "opinfo/pytorch/python.h"

#include <stdlib.h>
#include <unistd.h>

static PyObject *checked(PyObject *made)
{
    if (made)
        return made;
    PyObject *type, *error, *traceback;
    PyErr_Fetch(&type, &error, &traceback);
    PyErr_NormalizeException(&type, &error, &traceback);
    PyObject *message = PyUnicode_FromFormat("in %s: %S", PYTORCH_PYTHON, error);
    opinfo_require_(message ? PyUnicode_AsUTF8(message) : "Python failed");
    abort();
}

static void start_interpreter(void)
{
    PyConfig config;
    PyConfig_InitPythonConfig(&config);
    config.install_signal_handlers = config.buffered_stdio = 0;
    /* From its program, Python finds its library and any virtual environment. */
    PyStatus status = PyConfig_SetBytesString(&config, &config.program_name, PYTORCH_PYTHON);
    if (!PyStatus_Exception(status))
        status = Py_InitializeFromConfig(&config);
    PyConfig_Clear(&config);
    if (PyStatus_Exception(status))
        Py_ExitStatusException(status);
}

static void load(const char *module, const char *source)
{
    PyObject *code = checked(Py_CompileString(source, module, Py_file_input));
    Py_DECREF(checked(PyImport_ExecCodeModule(module, code)));
    Py_DECREF(code);
}

void python_start(void)
{
    static pid_t owner;
    if (owner == 0) {
        /* Tests run side by side, and a sum must not depend on the number of processors. */
        setenv("OMP_NUM_THREADS", "1", false);
        setenv("OMP_WAIT_POLICY", "passive", false);
        start_interpreter();
        load("opinfo_calls", embedded_opinfo_calls_py);
        load("opinfo_consumers", embedded_opinfo_consumers_py);
        Py_DECREF(python_call("opinfo_consumers", "prepare", "()"));
    } else if (owner != getpid()) {
        /* The second call releases the locks that the first takes. The parent had no other thread
         * that could have held one. */
        PyOS_BeforeFork();
        PyOS_AfterFork_Child();
    }
    owner = getpid();
}

PyObject *python_call(const char *module, const char *function, const char *format, ...)
{
    va_list list;
    va_start(list, format);
    PyObject *arguments = Py_VaBuildValue(format, list);
    va_end(list);
    PyObject *callable = PyObject_GetAttrString(checked(PyImport_AddModule(module)), function);
    PyObject *result = PyObject_CallObject(checked(callable), checked(arguments));
    Py_DECREF(callable);
    Py_DECREF(arguments);
    return checked(result);
}

static void free_managed(DLManagedTensor *managed)
{
    free(managed);
}

/* PyTorch renames a capsule that it has taken over. */
static void free_unused_capsule(PyObject *capsule)
{
    if (PyCapsule_IsValid(capsule, "dltensor"))
        free(PyCapsule_GetPointer(capsule, "dltensor"));
}

/* Bools travel as bytes, since PyTorch 1 has no DLPack code for them. */
static PyObject *tensor_to_python(const DLTensor *tensor)
{
    DLManagedTensor *managed = malloc(sizeof *managed);
    if (!managed)
        return PyErr_NoMemory();
    *managed = (DLManagedTensor){*tensor, NULL, free_managed};
    bool is_bool = opinfo_dtype_of(tensor) == OPINFO_BOOL;
    if (is_bool)
        managed->dl_tensor.dtype.code = kDLUInt;
    return Py_BuildValue("(NN)", PyCapsule_New(managed, "dltensor", free_unused_capsule),
                         PyBool_FromLong(is_bool));
}

static PyObject *items_to_python(const struct opinfo_value *value)
{
    PyObject *pairs = checked(PyList_New((Py_ssize_t)value->count));
    for (size_t i = 0; i < value->count; i++) {
        const struct opinfo_value *item = value->items[i];
        PyList_SetItem(pairs, (Py_ssize_t)i,
                       checked(Py_BuildValue("(zN)", item->key, value_to_python(item))));
    }
    if (value->kind == OPINFO_LIST)
        return pairs;
    return PyObject_CallFunction((PyObject *)&PyDict_Type, "(N)", pairs);
}

PyObject *value_to_python(const struct opinfo_value *value)
{
    switch (value ? value->kind : OPINFO_NONE) {
    case OPINFO_TENSOR:
        return checked(tensor_to_python(&value->tensor));
    case OPINFO_FLAG:
        return PyBool_FromLong(value->number != 0);
    case OPINFO_INTEGER:
        return checked(PyLong_FromDouble(value->number));
    case OPINFO_REAL:
        return checked(PyFloat_FromDouble(value->number));
    case OPINFO_TEXT:
        return checked(PyUnicode_FromString(value->text));
    case OPINFO_LIST:
    case OPINFO_DICTIONARY:
        return checked(items_to_python(value));
    default:
        Py_RETURN_NONE;
    }
}

static struct opinfo_value *tensor_from_python(PyObject *pair)
{
    const DLManagedTensor *managed = PyCapsule_GetPointer(PyTuple_GetItem(pair, 0), "dltensor");
    const DLTensor *from = &managed->dl_tensor;
    enum opinfo_dtype dtype =
        PyTuple_GetItem(pair, 1) == Py_True ? OPINFO_BOOL : opinfo_dtype_of(from);
    if (!dtype || from->device.device_type != kDLCPU)
        opinfo_require_("the result is not on the CPU, or has a dtype that cannot be tested");
    struct opinfo_value *copy = opinfo_new_tensor(dtype, from->ndim, from->shape);
    if (opinfo_count(from) > 0) /* Python has made it contiguous. */
        memcpy(copy->tensor.data, opinfo_address(from, 0),
               opinfo_count(from) * from->dtype.bits / 8);
    return copy;
}

static struct opinfo_value *items_from_python(enum opinfo_kind kind, PyObject *owned_pairs)
{
    struct opinfo_value *container = opinfo_new(kind, NULL);
    for (Py_ssize_t i = 0; i < PyList_Size(owned_pairs); i++) {
        const char *key;
        PyObject *item;
        if (!PyArg_ParseTuple(PyList_GetItem(owned_pairs, i), "zO", &key, &item))
            checked(NULL);
        opinfo_append(container, key, value_from_python(item));
    }
    Py_DECREF(owned_pairs);
    return container;
}

struct opinfo_value *value_from_python(PyObject *object)
{
    if (object == Py_None)
        return opinfo_new(OPINFO_NONE, NULL);
    if (PyTuple_Check(object))
        return tensor_from_python(object);
    if (PyList_Check(object))
        return items_from_python(OPINFO_LIST, checked(PySequence_List(object)));
    if (PyDict_Check(object))
        return items_from_python(OPINFO_DICTIONARY, checked(PyDict_Items(object)));
    if (PyLong_Check(object) || PyFloat_Check(object)) {
        enum opinfo_kind kind = PyFloat_Check(object) ? OPINFO_REAL : OPINFO_INTEGER;
        struct opinfo_value *number = opinfo_new(PyBool_Check(object) ? OPINFO_FLAG : kind, NULL);
        number->number = PyFloat_AsDouble(object);
        return number;
    }
    PyObject *words = checked(PyObject_Str(object));
    struct opinfo_value *value = opinfo_new(
        PyExceptionInstance_Check(object) ? OPINFO_ERROR : OPINFO_TEXT, PyUnicode_AsUTF8(words));
    Py_DECREF(words);
    return value;
}
