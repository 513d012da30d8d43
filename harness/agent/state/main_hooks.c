/* What main and GoogleTest's environments set up is no test's doing. So the state is noted by an
 * environment that is added last: it is set up after all others and torn down before them. */
#include "agent/image.h"
#include "agent/state/state.h"

#include <stdlib.h>
#include <string.h>

enum symbol {
    GET_INSTANCE,
    ADD_ENVIRONMENT,
    GET_LISTENERS,
    APPEND_LISTENER,
    SYMBOL_COUNT
};

static const char *const symbol_names[SYMBOL_COUNT] = {
    "_ZN7testing8UnitTest11GetInstanceEv",
    "_ZN7testing8UnitTest14AddEnvironmentEPNS_11EnvironmentE",
    "_ZN7testing8UnitTest9listenersEv",
    "_ZN7testing18TestEventListeners6AppendEPNS_17TestEventListenerE",
};

/* Places in a virtual table, after the two destructors. */
enum {
    SET_UP = 2,
    TEAR_DOWN = 3,
    ON_TEST_PROGRAM_START = 2,
    MOST_METHODS = 32
};

typedef void method(void *self);

struct object {
    method **table;
    method *methods[MOST_METHODS];
};

static void *symbols[SYMBOL_COUNT];
static const struct agent_job *watched;

static void ignore(void *self)
{
    (void)self;
}

static void construct(struct object *object)
{
    object->table = object->methods;
    for (size_t i = 0; i < MOST_METHODS; i++)
        object->methods[i] = ignore;
}

static void set_up(void *self)
{
    (void)self;
    state_begin(watched, false);
}

static void tear_down(void *self)
{
    (void)self;
    state_end();
}

static void *unit_test(void)
{
    return ((void *(*)(void))symbols[GET_INSTANCE])();
}

static void add_environment(void *self)
{
    static struct object environment;
    (void)self;
    construct(&environment);
    environment.methods[SET_UP] = set_up;
    environment.methods[TEAR_DOWN] = tear_down;
    ((void *(*)(void *, void *))symbols[ADD_ENVIRONMENT])(unit_test(), &environment);
}

static void add_environment_after_main(void)
{
    static struct object listener;
    construct(&listener);
    listener.methods[ON_TEST_PROGRAM_START] = add_environment;
    void *listeners = ((void *(*)(void *))symbols[GET_LISTENERS])(unit_test());
    ((void (*)(void *, void *))symbols[APPEND_LISTENER])(listeners, &listener);
}

/* Its symbols alone do not tell: a suite of another framework may use gMock. */
static bool runs_googletest(const struct agent_job *job)
{
    for (int i = 0; i < job->argc; i++)
        if (strncmp(job->argv[i], "--gtest_", strlen("--gtest_")) == 0)
            return true;
    return false;
}

void state_watch_main(const struct agent_job *job)
{
    if (!(job->header->flags & WIRE_NOTE_STATE))
        return;
    watched = job;
    if (runs_googletest(job))
        image_find_symbols(symbol_names, symbols, SYMBOL_COUNT);
    if (!symbols[GET_INSTANCE] || !symbols[ADD_ENVIRONMENT]) {
        atexit(state_end); /* For a main that ends by calling exit. */
        state_begin(job, false);
    } else if (symbols[GET_LISTENERS] && symbols[APPEND_LISTENER]) {
        add_environment_after_main();
    } else {
        add_environment(NULL);
    }
}
