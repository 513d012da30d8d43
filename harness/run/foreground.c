/* One test on the user's terminal, under a debugger. */
#include "run/job_file.h"
#include "run/outcome.h"
#include "run/session.h"
#include "run/task.h"

#include <errno.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* The debugger gets the terminal's signals, and harness waits on regardless. */
static bool run_keeper(const struct task *task, struct error *error)
{
    const char *keeper = task->session->runner->installation.keeper;
    pid_t pid = fork();
    if (pid == 0) {
        signal(SIGPIPE, SIG_DFL);
        signal(SIGXFSZ, SIG_DFL);
        dup2(task->job_fd, WIRE_AGENT_FD);
        execl(keeper, keeper, NULL);
        _exit(127);
    }
    if (pid < 0)
        return error_set_errno(error, "cannot start the debugger");
    while (waitpid(pid, NULL, 0) < 0 && errno == EINTR)
        continue;
    errno = task_header(task).start_errno;
    return errno == 0 || error_set_errno(error, "cannot start the debugger; is gdb installed?");
}

bool runner_debug(struct runner *runner, struct job *job, struct error *error)
{
    struct session *session = session_new(runner, job->program);
    struct task *task = task_new(session, job);
    uint32_t flags;
    job->new_process = task->in_debugger = true;
    bool done = (scratch_open(&session->scratch, runner->temporary_folder) &&
                 task_open_files(task) && job_file_write(task, &flags)) ||
                error_set_errno(error, "cannot prepare the test");
    done = done && run_keeper(task, error);
    if (done)
        outcome_fill(task, &(struct process_end){END_EXITED, 0}, &(struct wire_message){0});
    task_free(task);
    session_free(session);
    return done;
}
