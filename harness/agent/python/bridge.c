/* What bridge.py calls through ctypes, with the interpreter's lock held. */
#include "agent/agent.h"
#include "agent/fork_safety.h"
#include "agent/python/hot_pages.h"
#include "agent/state/state.h"

#include <stdlib.h>
#include <unistd.h>

typedef void fork_step(void);

AGENT_EXPORT bool harness_python_attach(const char *fork_point, fork_step *before,
                                        fork_step *in_parent, fork_step *in_child);
AGENT_EXPORT bool harness_python_is_serving(void);
AGENT_EXPORT bool harness_python_can_fork(void);
AGENT_EXPORT bool harness_python_next_job(bool shares_on_purpose);
AGENT_EXPORT uint32_t harness_python_job_flags(void);
AGENT_EXPORT uint32_t harness_python_job_rounds(void);
AGENT_EXPORT const char *harness_python_job_key(size_t position);
AGENT_EXPORT const char *harness_python_job_argument(size_t position);
AGENT_EXPORT const char *harness_python_temporary_folder(void);
AGENT_EXPORT void harness_python_record(uint32_t kind, size_t position, int64_t value,
                                        const char *text, size_t length);
AGENT_EXPORT void harness_python_begin_noting(void);
AGENT_EXPORT void harness_python_end_noting(void);
AGENT_EXPORT void harness_python_exit(int status);

static fork_step *before_fork, *after_fork_in_parent, *after_fork_in_child;
static const struct agent_job *job;
static bool is_ready_to_fork;

/* No Python code runs in the server between its forks, so it gets ready once for all of them. */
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

bool harness_python_attach(const char *fork_point, fork_step *before, fork_step *in_parent,
                           fork_step *in_child)
{
    before_fork = before;
    after_fork_in_parent = in_parent;
    after_fork_in_child = in_child;
    return agent_stops_at(fork_point);
}

bool harness_python_is_serving(void)
{
    return agent_is_serving();
}

bool harness_python_can_fork(void)
{
    char reason[WIRE_TEXT_BYTES];
    bool is_safe = fork_safety_check(&hooks, reason, sizeof reason);
    stop_forking();
    return is_safe;
}

bool harness_python_next_job(bool shares_on_purpose)
{
    hooks.shares_on_purpose = shares_on_purpose;
    job = agent_next_job(&hooks);
    stop_forking();
    return job != NULL;
}

uint32_t harness_python_job_flags(void)
{
    return job->header->flags;
}

uint32_t harness_python_job_rounds(void)
{
    return job->header->rounds;
}

const char *harness_python_job_key(size_t position)
{
    return position < job->test_count ? job->tests[position].key : NULL;
}

const char *harness_python_job_argument(size_t position)
{
    return position < (size_t)job->argc ? job->argv[position] : NULL;
}

const char *harness_python_temporary_folder(void)
{
    return getenv("TMPDIR");
}

void harness_python_record(uint32_t kind, size_t position, int64_t value, const char *text,
                           size_t length)
{
    agent_job_record(job, kind, position, value, text, length);
}

void harness_python_begin_noting(void)
{
    state_begin(job, true);
}

void harness_python_end_noting(void)
{
    state_end();
}

void harness_python_exit(int status)
{
    hot_pages_report();
    exit(status);
}
