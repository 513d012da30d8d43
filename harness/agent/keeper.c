/* The keeper is the parent of every process that runs for one suite. It starts the fork server and
 * each test that needs a new process. If the runner dies, the keeper ends all its descendants. */
#include "agent/server.h"
#include "agent/trace/launch.h"
#include "agent/trace/notes.h"
#include "agent/trace/tracer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

enum {
    CHANNEL_FD = 3
};

static const char *scratch_folder;

/* A test may have left folders that are read-only. */
static void remove_scratch_folder(void)
{
    execl("/bin/sh", "sh", "-c",
          "rm -rf \"$0\" || { find \"$0\" -xdev -type d -exec chmod u+rwx {} ';'; rm -rf \"$0\"; }",
          scratch_folder, NULL);
}

const struct tracer harness_tracer = {notes_open};

static int replace_process(char *const *environment, void *job)
{
    char **arguments = ((struct agent_job *)job)->argv;
    return execvpe(arguments[0], arguments, environment);
}

static _Noreturn void execute(struct agent_job *job)
{
    launch_traced_on_path(job->argv[0], environ, replace_process, job);
    job->header->start_errno = errno;
    _exit(127);
}

int main(int argc, char **argv)
{
    static const struct server_hooks hooks = {.abandoned = remove_scratch_folder};
    static struct agent_job job;
    int passed_fd;
    /* Without arguments, the keeper executes the one job it was given, on the caller's terminal. */
    if (argc == 1 && agent_job_open(&job, WIRE_AGENT_FD) && agent_job_enter(&job))
        execute(&job);
    if (argc != 2 || fcntl(CHANNEL_FD, F_SETFD, FD_CLOEXEC) < 0) {
        fputs("harness-keeper is a part of harness and is not run by hand\n", stderr);
        return 2;
    }
    scratch_folder = argv[1];
    closefrom(CHANNEL_FD + 1);
    if (!server_serve(CHANNEL_FD, &hooks, &job, &passed_fd))
        return 0;
    if (passed_fd >= 0)
        dup2(passed_fd, WIRE_AGENT_FD);
    execute(&job);
}
