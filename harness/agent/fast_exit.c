#include "agent/fast_exit.h"

#include "agent/exit_trial.h"
#include "agent/export.h"
#include "agent/system_path.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Without sync_with_stdio, cout and clog are flushed by a destructor that the fast exit skips. */
static void *(*flush_stream)(void *);
static void *streams[2];

static struct {
    exit_function *of_loader, *kept, *lightening;
    exit_function *const *of_program;
    size_t program_count;
    bool has_own_library; /* It uses a library that is not one of the system's. */
    bool are_running;     /* A fork is running those from before the fork. */
    bool are_of_runner;   /* Those registered now are not the tests'. */
} handlers;

struct handler {
    void (*function)(void *);
    void *argument;
};

static void run_unless_fast(void *wrapped)
{
    struct handler handler = *(struct handler *)wrapped;
    if (handlers.are_running)
        return;
    free(wrapped);
    handler.function(handler.argument);
}

typedef int register_function(void (*function)(void *), void *argument, void *library);
AGENT_EXPORT register_function register_handler __asm__("__cxa_atexit");

int register_handler(void (*function)(void *), void *argument, void *library)
{
    static register_function *next;
    if (!next)
        next = (register_function *)dlsym(RTLD_NEXT, "__cxa_atexit");
    struct handler *wrapped = handlers.are_of_runner ? malloc(sizeof *wrapped) : NULL;
    if (!wrapped)
        return next(function, argument, library);
    *wrapped = (struct handler){function, argument};
    return next(run_unless_fast, wrapped, library);
}

void fast_exit_leave_out(bool is_on)
{
    handlers.are_of_runner = is_on;
}

static void flush_output(void)
{
    for (size_t i = 0; flush_stream && i < sizeof streams / sizeof *streams; i++)
        if (streams[i] && *(void **)streams[i]) /* It has no vtable until it is constructed. */
            flush_stream(streams[i]);
    fflush(NULL);
    if (&harness_tracer) /* Its destructor is skipped too. */
        harness_tracer.note_libraries();
}

static void find_program_destructors(const struct link_map *program)
{
    for (const ElfW(Dyn) *entry = program->l_ld; entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_FINI_ARRAY)
            handlers.of_program = (exit_function *const *)(program->l_addr + entry->d_un.d_ptr);
        else if (entry->d_tag == DT_FINI_ARRAYSZ)
            handlers.program_count = entry->d_un.d_val / sizeof *handlers.of_program;
    }
}

static void look_at_libraries(void)
{
    struct link_map *program = NULL;
    if (dlinfo(dlopen(NULL, RTLD_LAZY), RTLD_DI_LINKMAP, &program) < 0)
        return;
    find_program_destructors(program);
    for (const struct link_map *library = program->l_next; library; library = library->l_next)
        handlers.has_own_library |= is_own_library(library);
}

/* Runs after the program's static destructors. Only the loader knows the order in which libraries
 * must end, so it ends either all of them or none. */
static void end_libraries(int status, void *unused)
{
    (void)unused;
    if (!handlers.are_running || handlers.has_own_library)
        handlers.of_loader();
    else
        for (size_t i = handlers.program_count; i > 0; i--)
            handlers.of_program[i - 1]();
    if (!handlers.are_running)
        return;
    flush_output();
    exit_trial_end();
    _exit(status);
}

void fast_exit_take_over(exit_function *loader_exit)
{
    handlers.of_loader = loader_exit;
    look_at_libraries();
    on_exit(end_libraries, NULL);
}

void fast_exit_prepare(void)
{
    flush_stream = (void *(*)(void *))dlsym(RTLD_DEFAULT, "_ZNSo5flushEv");
    streams[0] = dlsym(RTLD_DEFAULT, "_ZSt4cout");
    streams[1] = dlsym(RTLD_DEFAULT, "_ZSt4clog");
    flush_output();
}

void fast_exit_keep(exit_function *handler)
{
    handlers.kept = handler;
}

void fast_exit_lighten(exit_function *function)
{
    handlers.lightening = function;
}

static bool may_run_handlers(const struct agent_job *job, int status)
{
    if (!handlers.of_loader || !job || !job->header)
        return false;
    return job->header->flags & WIRE_TRY_EXIT ? exit_trial_begin(job, status)
                                              : job->header->flags & WIRE_OWN_EXIT;
}

/* Runs between the test's own handlers and the earlier ones. */
static void reach_earlier_handlers(int status, void *job)
{
    flush_output();
    handlers.are_running = may_run_handlers(job, status);
    exit_function *next = handlers.are_running ? handlers.lightening : handlers.kept;
    if (next)
        next();
    if (!handlers.are_running)
        _exit(status);
}

void fast_exit_install(const struct agent_job *job)
{
    on_exit(reach_earlier_handlers, (void *)job);
}

void fast_exit_skip_all(void)
{
    on_exit(reach_earlier_handlers, NULL);
}
