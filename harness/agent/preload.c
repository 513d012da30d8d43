/* The fork points before main. The suite stops after its static constructors, and each job calls
 * main with its own arguments. */
#include "agent/agent.h"
#include "agent/boost/boost.h"
#include "agent/boost/protocol.h"
#include "agent/catch_family/main_step.h"
#include "agent/check/check.h"
#include "agent/cmocka/cmocka.h"
#include "agent/criterion/inheritance.h"
#include "agent/fast_exit.h"
#include "agent/gtest/gtest.h"
#include "agent/gtest/mocks.h"
#include "agent/gtest/protocol.h"
#include "agent/handover.h"
#include "agent/report_guard.h"
#include "agent/state/state.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

typedef int main_function(int argc, char **argv, char **environment);
typedef int start_function(main_function *main, int argc, char **argv, void (*init)(void),
                           void (*fini)(void), void (*loader_fini)(void), void *stack_end);

static main_function *suite_main;

static int enter_catch_family(const struct agent_job *job, int argc, char **argv)
{
    if (!job)
        return argc;
    report_guard_install(job);
    if (job->header->flags & WIRE_NOTE_STATE)
        atexit(state_end); /* main may end by calling exit. */
    catch_family_enter(job, argv);
    return argc;
}

static const struct fork_point {
    const char *name;
    void (*prepare)(void); /* Before the fork. May be NULL. */
    /* Returns how many arguments main gets. A server that is closed goes through main too, with
     * NULL for the job. */
    int (*enter_with_arguments)(const struct agent_job *job, int argc, char **argv);
    void (*enter)(const struct agent_job *job); /* Or else this, and only a job gets to main. */
} fork_points[] = {
    {"main", NULL, enter_catch_family},
    {GTEST_FORK_POINT, gtest_prepare, gtest_enter},
    {BOOST_FORK_POINT, boost_prepare, .enter = boost_enter},
    {CHECK_FORK_POINT, check_prepare, .enter = handover_enter},
    {CMOCKA_FORK_POINT, cmocka_prepare, .enter = handover_enter},
    {GLIB_FORK_POINT, .enter = handover_enter},
};

static const struct fork_point *fork_point;

static int stop_before_main(int argc, char **argv, char **environment)
{
    (void)environment;
    if (agent_is_serving())
        mocks_keep_leak_check();
    if (fork_point->prepare)
        fork_point->prepare();
    const struct agent_job *job = agent_next_job(NULL);
    if (job && agent_is_serving()) {
        job->argv[0] = argv[0]; /* The job may name a wrapper script. */
        argc = job->argc;
        argv = job->argv;
    }
    if (fork_point->enter_with_arguments)
        argc = fork_point->enter_with_arguments(job, argc, argv);
    else if (job)
        fork_point->enter(job);
    else
        return 0;
    int status = suite_main(argc, argv, environ);
    state_end();
    return status;
}

#ifdef HAVE_CRITERION
static int watch_criterion_main(int argc, char **argv, char **environment)
{
    inheritance_watch_main((const void *)suite_main);
    return suite_main(argc, argv, environment);
}
#endif

static main_function *choose_main(void)
{
#ifdef HAVE_CRITERION
    if (agent_stops_at("criterion"))
        return watch_criterion_main;
#endif
    for (size_t i = 0; i < sizeof fork_points / sizeof *fork_points; i++)
        if (agent_stops_at(fork_points[i].name))
            fork_point = &fork_points[i];
    return fork_point ? stop_before_main : suite_main;
}

/* NOLINTNEXTLINE(bugprone-reserved-identifier): the name is glibc's. */
AGENT_EXPORT start_function __libc_start_main;

int __libc_start_main(main_function *main, int argc, char **argv, void (*init)(void),
                      void (*fini)(void), void (*loader_fini)(void), void *stack_end)
{
    start_function *start = (start_function *)dlsym(RTLD_NEXT, "__libc_start_main");
    suite_main = main;
    main = choose_main();
    if (agent_is_serving() && loader_fini) {
        fast_exit_take_over(loader_fini);
        loader_fini = NULL;
    }
    return start(main, argc, argv, init, fini, loader_fini, stack_end);
}
