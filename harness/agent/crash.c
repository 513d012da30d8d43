#include "agent/crash.h"

#include <signal.h>
#include <unistd.h>

enum {
    STACK_BYTES = 64 * 1024
};

static const int fatal[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};
static const struct agent_job *watched;

static void stop_then_die(int number)
{
    /* Only a server sees its child stop, and a server's child leads its process group. */
    if (agent_job_is_mine(watched) && watched->header->flags & WIRE_TRACE_CRASH &&
        getpgrp() == getpid()) {
        watched->header->crashed_us = agent_now_us();
        watched->header->crashed_thread = gettid();
        raise(SIGSTOP);
    }
    signal(number, SIG_DFL);
    raise(number);
}

void crash_watch(const struct agent_job *job)
{
    static char stack[STACK_BYTES]; /* The handler must also run after a stack overflow. */
    stack_t current;
    watched = job;
    if (sigaltstack(NULL, &current) == 0 && current.ss_flags & SS_DISABLE)
        sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    for (size_t i = 0; i < sizeof fatal / sizeof *fatal; i++) {
        struct sigaction action;
        if (sigaction(fatal[i], NULL, &action) == 0 && action.sa_handler == SIG_DFL)
            sigaction(fatal[i],
                      &(struct sigaction){.sa_handler = stop_then_die, .sa_flags = SA_ONSTACK},
                      NULL);
    }
}

void crash_stop_watching(void)
{
    for (size_t i = 0; i < sizeof fatal / sizeof *fatal; i++) {
        struct sigaction action;
        if (sigaction(fatal[i], NULL, &action) == 0 && action.sa_handler == stop_then_die)
            signal(fatal[i], SIG_DFL);
    }
}
