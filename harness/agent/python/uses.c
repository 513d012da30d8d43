/* What uses.py needs in C to tell the tracer which Python code a job has used. */
#include "agent/room.h"
#include "agent/trace/tracer.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <string.h>

/* Whose work a call is, by the innermost module on Python's stack that is not a go-between. */

enum {
    GO_BETWEEN = -1,
    READS_SOURCE = -2
};

static const struct {
    const char *package;
    int role;
} roles[] = {
    {"os", GO_BETWEEN},
    {"genericpath", GO_BETWEEN},
    {"posixpath", GO_BETWEEN},
    {"pathlib", GO_BETWEEN},
    {"importlib._bootstrap_external", TRACE_BY_IMPORT},
    {"_frozen_importlib_external", TRACE_BY_IMPORT},
    {"zipimport", TRACE_BY_IMPORT},
    {"_pytest._py", GO_BETWEEN},
    /* These do what a test tells them to. */
    {"_pytest.legacypath", TRACE_BY_SUITE},
    {"_pytest.monkeypatch", TRACE_BY_SUITE},
    {"_pytest.pytester", TRACE_BY_SUITE},
    {"_pytest.python_api", TRACE_BY_SUITE},
    {"_pytest.raises", TRACE_BY_SUITE},
    {"_pytest.recwarn", TRACE_BY_SUITE},
    {"_pytest", TRACE_BY_FRAMEWORK},
    {"_harness", TRACE_BY_FRAMEWORK},
    {"bdb", TRACE_BY_FRAMEWORK}, /* Each doctest has it look at every source that was ever read. */
    {"coverage", TRACE_BY_FRAMEWORK},
    {"hypothesis.internal.constants_ast", TRACE_BY_FRAMEWORK}, /* It only seeks random inputs. */
    {"pytest_cov", TRACE_BY_FRAMEWORK},
    {"importlib.metadata", TRACE_BY_PACKAGE_FINDER},
    {"importlib_metadata", TRACE_BY_PACKAGE_FINDER},
    {"linecache", READS_SOURCE},
    {"contextlib", GO_BETWEEN},
    {"doctest", GO_BETWEEN},
    {"glob", GO_BETWEEN},
    {"inspect", GO_BETWEEN},
    {"py", GO_BETWEEN},
    {"shutil", GO_BETWEEN},
    {"tokenize", GO_BETWEEN},
    {"traceback", GO_BETWEEN},
    {"warnings", GO_BETWEEN},
    {"_py_warnings", GO_BETWEEN},
    {"zipfile", GO_BETWEEN},
};

/* The agent does not link Python, so it finds these when it is loaded. */
static struct {
    void *(*PyGILState_GetThisThreadState)(void), *(*PyInterpreterState_Main)(void);
    void *(*PyInterpreterState_ThreadHead)(void *), *(*PyThreadState_Next)(void *);
    int (*PyGILState_Check)(void), (*PyGILState_Ensure)(void);
    void (*PyGILState_Release)(int);
    void *(*PyEval_GetFrame)(void);
    void *(*PyObject_GetAttrString)(void *, const char *);
    void *(*PyDict_GetItemString)(void *, const char *);
    const char *(*PyUnicode_AsUTF8)(void *);
    void (*Py_IncRef)(void *), (*Py_DecRef)(void *);
    void (*PyErr_Fetch)(void **, void **, void **), (*PyErr_Restore)(void *, void *, void *);
    int (*Py_IsInitialized)(void);
    void *_Py_NoneStruct; /* NOLINT(bugprone-reserved-identifier): the name is Python's. */
} python;

#define FIND(name) (python.name = (__typeof__(python.name))dlsym(RTLD_DEFAULT, #name))

static int role_of(const char *module)
{
    for (size_t i = 0; module && i < sizeof roles / sizeof *roles; i++) {
        size_t length = strlen(roles[i].package);
        if (strncmp(module, roles[i].package, length) == 0 && strchr(".", module[length]))
            return roles[i].role;
    }
    return TRACE_BY_SUITE;
}

static int role_of_frame(void *frame)
{
    void *globals = python.PyObject_GetAttrString(frame, "f_globals");
    void *name = globals ? python.PyDict_GetItemString(globals, "__name__") : NULL;
    int role = role_of(name ? python.PyUnicode_AsUTF8(name) : NULL);
    python.Py_DecRef(globals);
    return role;
}

static enum trace_actor walk_stack(void)
{
    int role = GO_BETWEEN;
    bool reads_source = false;
    void *frame = python.PyEval_GetFrame();
    python.Py_IncRef(frame);
    while (frame && frame != python._Py_NoneStruct &&
           (role == GO_BETWEEN || role == READS_SOURCE)) {
        void *inner = frame;
        role = role_of_frame(inner);
        reads_source |= role == READS_SOURCE;
        frame = python.PyObject_GetAttrString(inner, "f_back");
        python.Py_DecRef(inner);
    }
    python.Py_DecRef(frame);
    if (role > TRACE_BY_SUITE)
        return (enum trace_actor)role;
    return reads_source ? TRACE_BY_SOURCE_READER : TRACE_BY_SUITE;
}

/* Python lets go of its lock around each call for a file. To take it back is safe only if no other
 * thread could hold it. No Python code runs here, so no signal's handler does. */
static enum trace_actor find_actor(void)
{
    void *own = python.Py_IsInitialized() ? python.PyGILState_GetThisThreadState() : NULL;
    if (!own || python.PyGILState_Check() ||
        python.PyInterpreterState_ThreadHead(python.PyInterpreterState_Main()) != own ||
        python.PyThreadState_Next(own))
        return TRACE_BY_SUITE;
    void *type, *value, *trace;
    int state = python.PyGILState_Ensure();
    python.PyErr_Fetch(&type, &value, &trace);
    enum trace_actor actor = walk_stack();
    python.PyErr_Restore(type, value, trace);
    python.PyGILState_Release(state);
    return actor;
}

/* The process must be traced. Returns whether this Python has all that is needed. */
AGENT_EXPORT int harness_uses_attach(const char *interpreter)
{
    if (!(FIND(PyGILState_GetThisThreadState) && FIND(PyInterpreterState_Main) &&
          FIND(PyInterpreterState_ThreadHead) && FIND(PyThreadState_Next) &&
          FIND(PyGILState_Check) && FIND(PyGILState_Ensure) && FIND(PyGILState_Release) &&
          FIND(PyEval_GetFrame) && FIND(PyObject_GetAttrString) && FIND(PyDict_GetItemString) &&
          FIND(PyUnicode_AsUTF8) && FIND(Py_IncRef) && FIND(Py_DecRef) && FIND(PyErr_Fetch) &&
          FIND(PyErr_Restore) && FIND(Py_IsInitialized) && FIND(_Py_NoneStruct)))
        return false;
    harness_tracer.note(TRACE_RUNTIME, interpreter, 0);
    harness_tracer.ask_for_actor(find_actor);
    return true;
}

AGENT_EXPORT void harness_uses_note(int kind, const char *text, int line)
{
    harness_tracer.note((enum trace_kind)kind, text, (uint32_t)line);
}

AGENT_EXPORT void harness_uses_note_path(int kind, const char *path)
{
    harness_tracer.note_path((enum trace_kind)kind, AT_FDCWD, path);
}

/* Before 3.12, Python counts in each code object how often it has run, to know what to optimise.
 * Reading those counters afterwards costs a test far less than any hook on its calls. */

struct counted {
    const uint16_t *counter;
    const char *path;
    uint32_t line;
};

static struct {
    struct counted *items;
    size_t count, capacity;
} counted;

/* The counter and the path must last. Returns whether there was room. */
AGENT_EXPORT int harness_uses_watch_counter(const uint16_t *counter, const char *path, int line)
{
    struct counted *items =
        room_for(counted.items, counted.count + 1, &counted.capacity, sizeof *items);
    if (items) {
        counted.items = items;
        items[counted.count++] = (struct counted){counter, path, (uint32_t)line};
    }
    return items != NULL;
}

/* A process that goes on to fork forgets what it has noted, since its forks inherit the notes. */
AGENT_EXPORT void harness_uses_read_counters(int untouched, int forgets)
{
    for (size_t i = counted.count; i-- > 0;) {
        struct counted *each = &counted.items[i];
        if (*each->counter == untouched)
            continue;
        harness_tracer.note(TRACE_FUNCTION, each->path, each->line);
        if (forgets)
            *each = counted.items[--counted.count];
    }
}
