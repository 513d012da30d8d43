#include "base/process.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/limits.h"
#include "base/signals.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    STOP_SUPERVISING = SIGUSR1,
    SIGNAL_CHECK_MS = 20
};

void process_end_describe(const struct process_end *end, struct buffer *out)
{
    switch (end->kind) {
    case END_EXITED:
        buffer_format(out, "exited with status %" PRId64, end->value);
        break;
    case END_SIGNALED:
        buffer_add_text(out, "ended with ");
        text_add_signal(out, (int)end->value);
        break;
    case END_TIMED_OUT:
        buffer_add_text(out, "timed out after ");
        text_add_duration(out, end->value);
        break;
    case END_OUTPUT_LIMIT:
        buffer_format(out, "printed more than the limit of %" PRId64 " GiB", end->value >> 30);
        break;
    case END_MEMORY_LIMIT:
        buffer_format(out, "used more than the memory limit of %" PRId64 " MiB", end->value >> 20);
        break;
    case END_NOT_STARTED:
        buffer_add_text(out, "could not be started: ");
        limits_add_cause(out, (int)end->value);
        break;
    case END_SERVER_LOST:
        buffer_add_text(out, "lost its parent process each time it ran");
        break;
    case END_CANCELLED:
        buffer_add_text(out, "was stopped with the run");
        break;
    }
}

bool process_end_is_clean(const struct process_end *end)
{
    return end->kind == END_EXITED && end->value == 0;
}

struct process_end process_end_of_status(int wait_status)
{
    return WIFEXITED(wait_status) ? (struct process_end){END_EXITED, WEXITSTATUS(wait_status)}
                                  : (struct process_end){END_SIGNALED, WTERMSIG(wait_status)};
}

/* A child tells harness through a pipe how the helper ended, or why it did not start. */
static _Noreturn void report_and_exit(int report, struct process_end end)
{
    _exit(!file_write_all(report, &end, sizeof end));
}

static bool place_descriptor(int fd, int number)
{
    fd = fd == PROCESS_NO_STREAM ? open("/dev/null", O_RDWR | O_CLOEXEC) : fd;
    return fd == number ? fcntl(fd, F_SETFD, 0) == 0 : dup2(fd, number) >= 0;
}

static _Noreturn void execute(const struct helper *helper, int report)
{
    sigset_t none;
    sigemptyset(&none);
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    if (report == helper->passed_as)
        report = fcntl(report, F_DUPFD_CLOEXEC, 0);
    if (place_descriptor(helper->input, STDIN_FILENO) &&
        place_descriptor(helper->output, STDOUT_FILENO) &&
        place_descriptor(helper->errors, STDERR_FILENO) &&
        (!helper->passed_as || place_descriptor(helper->passed_fd, helper->passed_as)) &&
        (!helper->folder || chdir(helper->folder) == 0) &&
        sigprocmask(SIG_SETMASK, &none, NULL) == 0)
        execvp(helper->arguments[0], (char *const *)helper->arguments);
    report_and_exit(report, (struct process_end){END_NOT_STARTED, errno});
}

/* The child starts with every signal blocked, so that no handler of harness runs in it. Each side
 * gets its own end of a pipe in `report`. */
static pid_t fork_with_pipe(int *report)
{
    sigset_t all, before;
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return -1;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    pid_t pid = fork();
    if (pid != 0)
        sigprocmask(SIG_SETMASK, &before, NULL);
    *report = ends[pid == 0];
    file_close(&ends[pid != 0]);
    return pid;
}

/* The supervisor is a subreaper, so the children of each child that dies become its own. */
static _Noreturn void kill_descendants(void)
{
    do {
        AUTO_BUFFER children = {0};
        if (!file_read("/proc/thread-self/children", 1 << 20, &children, NULL))
            break;
        long pid;
        for (char *rest = children.data; (pid = strtol(rest, &rest, 10)) > 0;)
            kill((pid_t)pid, SIGKILL);
    } while (wait(NULL) > 0);
    _exit(0);
}

/* Runs between harness and the helper, so that it can end the helper even if harness is killed. */
static _Noreturn void supervise(const struct helper *helper, pid_t harness, int report)
{
    sigset_t awaited;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
    sigaddset(&awaited, STOP_SUPERVISING);
    signal(SIGCHLD, SIG_DFL);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_PDEATHSIG, STOP_SUPERVISING);
    pid_t pid = getppid() == harness ? fork() : -1;
    if (pid == 0)
        execute(helper, report);
    if (pid < 0)
        report_and_exit(report, (struct process_end){END_NOT_STARTED, errno});
    for (int status; sigwaitinfo(&awaited, NULL) != STOP_SUPERVISING;)
        if (pid > 0 && waitpid(pid, &status, WNOHANG) == pid) {
            struct process_end end = process_end_of_status(status);
            if (!file_write_all(report, &end, sizeof end))
                break;
            pid = 0;
        }
    if (pid > 0)
        kill(pid, SIGKILL);
    kill_descendants();
}

sigset_t process_block_stop_signals(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    sigset_t stops, before;
    struct sigaction action;
    sigemptyset(&stops);
    for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
        if (sigaction(numbers[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&stops, numbers[i]);
    sigprocmask(SIG_BLOCK, &stops, &before);
    return before;
}

/* The signal stays pending, so harness gets it once the helper is gone. */
static int pending_stop_signal(const struct helper *helper)
{
    sigset_t pending;
    sigpending(&pending);
    for (int number = SIGHUP; number <= SIGTERM; number++)
        if (sigismember(&pending, number) &&
            (!helper->takes_keys || (number != SIGINT && number != SIGQUIT)))
            return number;
    return 0;
}

static struct process_end await_report(const struct helper *helper, int report, int64_t limit_us)
{
    struct process_end end = {END_SIGNALED, SIGKILL};
    for (int64_t start_us = clock_now_us();
         limit_us == 0 || clock_now_us() - start_us < limit_us;) {
        bool has_ended = poll(&(struct pollfd){report, POLLIN}, 1, SIGNAL_CHECK_MS) > 0;
        if (signals_take_pause())
            raise(SIGSTOP);
        if (pending_stop_signal(helper))
            return (struct process_end){END_CANCELLED, pending_stop_signal(helper)};
        if (has_ended && read(report, &end, sizeof end) >= 0)
            return end;
    }
    return (struct process_end){END_TIMED_OUT, limit_us};
}

static struct process_end run_supervised(const struct helper *helper, int64_t limit_us)
{
    AUTO_CLOSE int report = -1;
    pid_t harness = getpid(), supervisor = fork_with_pipe(&report);
    if (supervisor == 0)
        supervise(helper, harness, report);
    if (supervisor < 0)
        return (struct process_end){END_NOT_STARTED, errno};
    struct process_end end = await_report(helper, report, limit_us);
    kill(supervisor,
         end.kind == END_CANCELLED || end.kind == END_TIMED_OUT ? STOP_SUPERVISING : SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(supervisor, NULL, 0));
    return end;
}

/* A signal that came just after the fork must still be pending, or the helper would run on. */
struct process_end process_run(const struct helper *helper, int64_t limit_us)
{
    sigset_t before = process_block_stop_signals();
    struct process_end end = run_supervised(helper, limit_us);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return end;
}

void process_pass_on_niceness(pid_t helper)
{
    int niceness = getpriority(PRIO_PROCESS, 0);
    if (niceness <= 0)
        return;
    AUTO_FREE char *path = xformat("/proc/%d/autogroup", helper);
    AUTO_FREE char *ending = xformat(" nice %d\n", niceness);
    AUTO_BUFFER group = {0};
    AUTO_CLOSE int fd = open(path, O_RDWR | O_CLOEXEC);
    if (fd >= 0 && file_read_up_to(fd, UINT64_MAX, &group) &&
        !text_ends_with(buffer_text(&group), ending))
        dprintf(fd, "%d", niceness);
}

pid_t process_start(const struct helper *helper)
{
    AUTO_CLOSE int report = -1;
    struct process_end end;
    pid_t pid = fork_with_pipe(&report);
    if (pid == 0) {
        if (setsid() > 0)
            process_pass_on_niceness(getpid());
        execute(helper, report);
    }
    if (pid < 0 || TEMP_FAILURE_RETRY(read(report, &end, sizeof end)) != sizeof end)
        return pid;
    TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
    errno = (int)end.value;
    return -1;
}
