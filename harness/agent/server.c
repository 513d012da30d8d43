#include "agent/server.h"

#include "agent/capture.h"
#include "agent/descendants.h"
#include "agent/room.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

struct child {
    pid_t pid;
    uint32_t job, flags;
    int64_t start_us;
    struct wire_message end; /* Its end_us is 0 while the process lives. */
    struct agent_job view;   /* The job file is mapped only if a hook needs it. */
};

struct server {

    int channel;
    pid_t pid;
    const struct server_hooks *hooks;
    struct child *children;
    size_t count, capacity;
    sigset_t original_mask;
    struct sigaction original_action;
};

enum {
    AWAIT_OUTPUT_US = 1000 * 1000
};

/* This is static so that a leak checker in a child still finds what it points to. */
static struct server server;

static void wake(int number)
{
    (void)number;
}

static void take_signals(void)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &server.original_mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = wake}, &server.original_action);
}

static void restore_signals(void)
{
    sigaction(SIGCHLD, &server.original_action, NULL);
    sigprocmask(SIG_SETMASK, &server.original_mask, NULL);
}

static void reply(const struct wire_message *message)
{
    /* If the runner is gone, the next read says so. */
    (void)wire_send(server.channel, message, NULL, 0);
}

static void close_all(const int *fds)
{
    for (size_t i = 0; i < WIRE_MAX_FDS; i++)
        if (fds[i] >= 0)
            close(fds[i]);
}

static pid_t fork_process(bool dies_with_server)
{
    pid_t pid = server.hooks->fork ? server.hooks->fork() : fork();
    if (pid < 0)
        return pid;
    /* Both processes do this, because a signal for the group may come before the child runs. */
    setpgid(pid, pid);
    if (pid > 0)
        return pid;
    if (dies_with_server)
        prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != server.pid)
        _exit(127);
    close(server.channel);
    return 0;
}

static void become_job(const struct wire_message *request, const int *fds, struct agent_job *job,
                       int *passed_fd)
{
    if (!agent_job_open(job, fds[WIRE_JOB_FD]) || !agent_job_enter(job)) {
        if (job->header)
            job->header->start_errno = errno;
        _exit(127);
    }
    *passed_fd = request->flags & WIRE_PASS_JOB ? fds[WIRE_JOB_FD] : fds[WIRE_EXTRA_FD];
    if (*passed_fd != fds[WIRE_JOB_FD])
        close(fds[WIRE_JOB_FD]);
    restore_signals();
}

static struct child *make_room_for_child(void)
{
    struct child *children =
        room_for(server.children, server.count + 1, &server.capacity, sizeof *children);
    if (!children)
        return NULL;
    server.children = children;
    return &server.children[server.count];
}

static pid_t fork_child(struct child *child, const struct wire_message *request, const int *fds)
{
    const struct server_hooks *hooks = server.hooks;
    *child = (struct child){.job = request->job, .flags = request->flags};
    if (hooks->job_starting || hooks->job_ended) {
        if (!agent_job_open(&child->view, fds[WIRE_JOB_FD]))
            return -1;
        madvise(child->view.header, child->view.header->file_bytes, MADV_DONTFORK);
    }
    if (hooks->job_starting)
        hooks->job_starting(&child->view);

    child->start_us = agent_now_us();
    /* A fork server outlives a killed keeper just long enough to end its own descendants. */
    child->pid = fork_process(fds[WIRE_EXTRA_FD] < 0 ||
                              request->flags & (WIRE_SERVE_AT_ONCE | WIRE_SERVE_AFTER_STEP));
    return child->pid;
}

/* Returns true in the child. */
static bool start_job(const struct wire_message *request, int *fds, struct agent_job *job,
                      int *passed_fd)
{
    errno = EMFILE; /* The kernel drops the descriptors of a message if we have too many. */
    bool has_files = fds[request->flags & WIRE_SPLIT_OUTPUT ? WIRE_EXTRA_FD : WIRE_JOB_FD] >= 0;
    struct child *child = has_files ? make_room_for_child() : NULL;
    int outputs[2];
    bool is_captured = child && capture_open(request, fds, outputs);
    pid_t pid = is_captured ? fork_child(child, request, fds) : -1;
    if (pid == 0) {
        capture_enter(outputs);
        become_job(request, fds, job, passed_fd);
        return true;
    }
    if (pid > 0) {
        server.count++;
    } else {
        reply(&(struct wire_message){.kind = WIRE_NO_FORK, .job = request->job, .value = errno});
        capture_end(request->job);
        if (is_captured)
            agent_job_close(&child->view);
    }
    if (is_captured)
        capture_close_ends(outputs);
    close_all(fds);
    return false;
}

static void signal_job(const struct wire_message *request)
{

    for (size_t i = 0; i < server.count; i++) {
        pid_t pid = server.children[i].pid;
        if (server.children[i].job != request->job)
            continue;
        kill(-pid, request->value);
        if (!server.children[i].end.end_us &&
            getpgid(pid) != pid) /* The test has left its group. */
            kill(pid, request->value);
    }
}

static int64_t microseconds(struct timeval time)
{
    return time.tv_sec * INT64_C(1000000) + time.tv_usec;
}

static void note_end(struct child *child, int status, const struct rusage *usage)
{
    child->end = (struct wire_message){
        .kind = WIRE_ENDED,
        .job = child->job,
        .value = status,

        .start_us = child->start_us,
        .end_us = agent_now_us(),
        .cpu_us = microseconds(usage->ru_utime) + microseconds(usage->ru_stime),
        .max_rss_kib = usage->ru_maxrss,
    };
}

static void report_end(struct child *child)
{
    struct wire_message *message = &child->end;
    if (child->flags & WIRE_AWAIT_OUTPUT && capture_is_open(child->job))
        message->flags = WIRE_AWAIT_OUTPUT;
    if (!(child->flags & WIRE_KEEP_LEFTOVERS))
        descendants_end_group(child->pid, message->text, sizeof message->text);
    if (descendants_are_gone())
        message->flags |= WIRE_NO_DESCENDANTS;
    if (!capture_end(child->job)) /* As if it had written to the full file itself. */
        message->value = W_EXITCODE(0, SIGXFSZ);
    if (server.hooks->job_ended)
        server.hooks->job_ended(&child->view, message->value);
    agent_job_close(&child->view);
    reply(message);
    *child = server.children[--server.count];
}

/* Returns when to look again at those whose output is awaited, as from `exec > >(tee log)`. */
static int64_t report_ends(void)
{
    int64_t next_us = INT64_MAX;
    for (size_t i = server.count; i-- > 0;) {
        struct child *child = &server.children[i];
        int64_t last_us = child->end.end_us + AWAIT_OUTPUT_US;
        if (!child->end.end_us)
            continue;
        if (!(child->flags & WIRE_AWAIT_OUTPUT) || !capture_is_open(child->job) ||
            kill(-child->pid, 0) < 0 || agent_now_us() >= last_us)
            report_end(child);
        else if (last_us < next_us)
            next_us = last_us;
    }
    return next_us;
}

static void reap_children(void)
{
    int status;
    struct rusage usage;
    for (pid_t pid; (pid = wait4(-1, &status, WNOHANG | WUNTRACED, &usage)) > 0;) {
        for (size_t i = 0; i < server.count; i++) {
            struct child *child = &server.children[i];
            if (child->pid != pid || child->end.end_us)
                continue;
            if (WIFSTOPPED(status))
                reply(&(struct wire_message){.kind = WIRE_STOPPED, .job = child->job});
            else
                note_end(child, status, &usage);
            break;
        }
    }
}

static void finish(void)
{
    struct wire_message message = {.kind = WIRE_LEFTOVERS};
    descendants_end_all(message.text, sizeof message.text);
    capture_end_all();
    if (message.text[0])
        reply(&message);
    close(server.channel);
    prctl(PR_SET_CHILD_SUBREAPER, 0);
}

bool server_serve(int channel, const struct server_hooks *hooks, struct agent_job *job,
                  int *passed_fd)
{
    sigset_t all_but_child;
    /* A layer takes over the array of the server that forked it. */
    server = (struct server){channel, getpid(), hooks, server.children, 0, server.capacity};
    capture_reset();
    sigfillset(&all_but_child);
    sigdelset(&all_but_child, SIGCHLD);
    take_signals();
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    for (int64_t deadline_us = INT64_MAX;;) {
        struct wire_message message;
        int fds[WIRE_MAX_FDS];
        bool is_ready = capture_wait(channel, &all_but_child, deadline_us);
        reap_children();
        deadline_us = report_ends();

        int received = is_ready ? wire_receive(channel, &message, fds) : -1;
        if (received < 0)
            continue;
        if (received == 0) {
            finish();
            if (server.hooks->abandoned)
                server.hooks->abandoned();
            _exit(1);
        }
        if (message.kind == WIRE_START && start_job(&message, fds, job, passed_fd))
            return true;
        if (message.kind == WIRE_SIGNAL)
            signal_job(&message);
        if (message.kind == WIRE_FINISH) {
            finish();
            restore_signals();
            return false;
        }
    }
}
