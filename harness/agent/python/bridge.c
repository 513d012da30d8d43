/* The functions that bridge.py calls through ctypes, with the interpreter's lock held. They take
 * and return int where they can, since ctypes needs no declaration for that. */
#include "agent/agent.h"
#include "agent/fork_safety.h"
#include "agent/mappings.h"
#include "agent/python/hot_pages.h"
#include "agent/python/pytest/protocol.h"
#include "agent/serving.h"
#include "agent/state/state.h"
#include "agent/steps.h"
#include "agent/trace/tracer.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef void fork_step(void);

/* Exports the names as one text with ", " between them, and the values as an array. */
#define EXPORT_CONSTANTS(...)                                                    \
    AGENT_EXPORT const char *const harness_python_constant_names = #__VA_ARGS__; \
    AGENT_EXPORT const int64_t harness_python_constant_values[] = {__VA_ARGS__}

/* The numbers that Python needs. bridge.py makes each of them an attribute of itself. */
EXPORT_CONSTANTS(RECORD_SUITE, RECORD_LISTED, RECORD_ERROR, RECORD_LIST_END, RECORD_LOCATION,
                 RECORD_BEGIN, RECORD_MESSAGE, RECORD_FAILURE, RECORD_END, RECORD_STEP,
                 RECORD_NEEDS_STEP, RECORD_WORKER_GROUP, RECORD_UNSTEADY_ID, RECORD_TRAITS,
                 RECORD_PRIVATE, STEP_PRIVATE, STEP_KEPT, WIRE_SERVE_AFTER_STEP, WIRE_KEEP_STEP,
                 WIRE_PASSED, WIRE_FAILED, WIRE_SKIPPED, WIRE_XFAILED, WIRE_LISTING, WIRE_FULL_EXIT,
                 WIRE_NOTE_STATE, WIRE_SURVEY, WIRE_INCIDENTAL, WIRE_UNNAMED, WIRE_IN_LIBRARY,
                 WIRE_DIRECT, WIRE_NO_POSITION, WIRE_AGENT_FD, PYTEST_USES_XDIST,
                 PYTEST_USES_FORKED, PYTEST_USES_RANDOMLY, PYTEST_USES_RANDOM_ORDER, TRACE_READ,
                 TRACE_SEARCH, TRACE_MODULE, TRACE_PRIVATE_MODULE, TRACE_SEEN_MODULE,
                 TRACE_FUNCTION, TRACE_VARIABLE, TRACE_ENVIRONMENT, TRACE_ANY_FILE);

static fork_step *before_fork, *after_fork_in_parent, *after_fork_in_child;
static const struct agent_job *job;
static bool is_ready_to_fork;

/* No Python code runs in the server between its forks, so it prepares once for all of them. */
static pid_t fork_interpreter(void)
{
    if (!is_ready_to_fork)
        before_fork();
    is_ready_to_fork = true;
    hot_pages_before_fork();
    pid_t pid = fork();
    if (pid == 0) {
        is_ready_to_fork = false;
        hot_pages_copy();
        after_fork_in_child();
    }
    return pid;
}

static void stop_forking(void)
{
    if (is_ready_to_fork)
        after_fork_in_parent();
    is_ready_to_fork = false;
}

static struct server_hooks hooks = {.fork = fork_interpreter};

AGENT_EXPORT int harness_python_attach(const char *fork_point, fork_step *before,
                                       fork_step *in_parent, fork_step *in_child)
{
    before_fork = before;
    after_fork_in_parent = in_parent;
    after_fork_in_child = in_child;
    return agent_stops_at(fork_point);
}

AGENT_EXPORT const char *harness_python_agent_variable(void)
{
    return WIRE_AGENT_VARIABLE;
}

AGENT_EXPORT int harness_python_is_serving(void)
{
    return agent_is_serving();
}

AGENT_EXPORT int harness_python_is_traced(void)
{
    return &harness_tracer && !harness_tracer.wants_only_paths();
}

static void pause_if_openmp(const struct mapping *mapping, void *unused)
{
    (void)unused;
    void *library =
        strstr(mapping->name, "/libgomp") ? dlopen(mapping->name, RTLD_NOW | RTLD_NOLOAD) : NULL;
    int (*pause_all)(int) = library ? (int (*)(int))dlsym(library, "omp_pause_resource_all") : NULL;
    if (pause_all) /* An older library keeps its threads, and the check for threads reports them. */
        pause_all(OMP_PAUSE_SOFT);
}

/* Ends GNU OpenMP's threads, which start again on demand. The library is found by its file, because
 * Python loads extensions privately and wheels bring copies under other names. */
AGENT_EXPORT void harness_python_pause_openmp(void)
{
    mappings_each("??x?", pause_if_openmp, NULL);
    dlerror();
}

AGENT_EXPORT int harness_python_can_fork(void)
{
    bool is_safe = !fork_safety_check(&hooks);
    stop_forking();
    return is_safe;
}

AGENT_EXPORT int harness_python_next_job(int shares_on_purpose, int knows_worker)
{
    hooks.knows_worker = knows_worker;
    hooks.shares_on_purpose = shares_on_purpose;
    job = agent_next_job(&hooks);
    stop_forking();
    hooks.shares_on_purpose = false; /* That permission does not reach to the steps. */
    return job != NULL;
}

AGENT_EXPORT int harness_python_may_share_step(void)
{
    return job->header->flags & WIRE_SERVE_AFTER_STEP && serving_is_offered();
}

AGENT_EXPORT void harness_python_begin_step(void)
{
    if (harness_python_may_share_step())
        hot_pages_start_over();
    steps_begin();
}

AGENT_EXPORT int harness_python_judge_step(int is_usable, const char *obstacle)
{
    if (obstacle)
        steps_refuse(obstacle);
    enum step_fate fate = steps_judge(&hooks, is_usable ? 0 : STEP_FAILED);
    stop_forking();
    return fate;
}

AGENT_EXPORT void harness_python_serve_step(void)
{
    job = steps_serve(&hooks);
}

AGENT_EXPORT void harness_python_await_copy(int copy)
{
    steps_await_copy(copy);
}

AGENT_EXPORT int harness_python_job_flags(void)
{
    return job->header->flags;
}

AGENT_EXPORT int harness_python_job_rounds(void)
{
    return job->header->rounds;
}

AGENT_EXPORT const char *harness_python_job_key(unsigned position)
{
    return position < job->test_count ? job->tests[position].key : NULL;
}

AGENT_EXPORT const char *harness_python_job_argument(unsigned position)
{
    return position < (unsigned)job->argc ? job->argv[position] : NULL;
}

AGENT_EXPORT void harness_python_record(uint32_t kind, uint32_t position, int64_t value,
                                        const char *text, size_t length)
{
    agent_job_record(job, kind, position, value, text, length);
}

AGENT_EXPORT void harness_python_begin_noting(void)
{
    state_begin(job, true);
}

AGENT_EXPORT int harness_python_puts_back(void)
{
    return agent_job_next_word(job, WIRE_PUT_BACK, NULL) != NULL;
}

AGENT_EXPORT void harness_python_take_job(void)
{
    job->header->pid = getpid();
}

AGENT_EXPORT void harness_python_exit(int status)
{
    hot_pages_report();
    exit(status);
}
