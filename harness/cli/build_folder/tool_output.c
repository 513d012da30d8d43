#include "cli/build_folder/tool_output.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "model/verdict.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    POLL_US = 1000,
    SHOWN_BYTES = 600
};

/* Returns 0 or an errno. */
static int start(const char *const *arguments, const char *folder, const int *streams, pid_t *pid)
{
    posix_spawn_file_actions_t actions;
    if (streams[0] < 0 || streams[1] < 0)
        return errno;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, streams[0], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, streams[1], STDERR_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addchdir_np(&actions, folder);
    int cause = posix_spawnp(pid, arguments[0], &actions, NULL, (char *const *)arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    return cause;
}

static struct process_end await(pid_t pid, int64_t limit_us)
{
    int64_t deadline_us = clock_now_us() + limit_us;
    int status = 0;
    while (waitpid(pid, &status, WNOHANG) == 0) {
        if (clock_now_us() > deadline_us) {
            kill(pid, SIGKILL);
            waitpid(pid, NULL, 0);
            return (struct process_end){END_TIMED_OUT, limit_us};
        }
        usleep(POLL_US);
    }
    return WIFEXITED(status) ? (struct process_end){END_EXITED, WEXITSTATUS(status)}
                             : (struct process_end){END_SIGNALED, WTERMSIG(status)};
}

static bool explain(const char *tool, const struct process_end *end, int stream,
                    struct error *error)
{
    AUTO_BUFFER text = {0};
    AUTO_BUFFER said = {0};
    process_end_describe(end, &text);
    if (file_read_range(stream, 0, SHOWN_BYTES, &said) > 0) {
        buffer_start_line(&text);
        text_add_printable(&text, said.data);
    }
    return error_set(error, "%s %s", tool, text.data);
}

bool tool_output(const char *const *arguments, const char *folder, int64_t limit_us,
                 struct buffer *out, struct error *error)
{
    int streams[] = {memfd_create("output", MFD_CLOEXEC), memfd_create("errors", MFD_CLOEXEC)};
    pid_t pid = 0;
    int cause = start(arguments, folder, streams, &pid);
    struct process_end end =
        cause == 0 ? await(pid, limit_us) : (struct process_end){END_NOT_STARTED, cause};
    bool answered = process_end_is_clean(&end) || explain(arguments[0], &end, streams[1], error);
    file_read_range(streams[0], 0, (size_t)file_size(streams[0]), out);
    for (size_t i = 0; i < ARRAY_SIZE(streams); i++)
        if (streams[i] >= 0)
            close(streams[i]);
    return answered;
}
