/* The floor for any runner that forks a suite. Linked last into one, it runs after the suite's own
 * constructors and, if BARE_FORKS is set, forks that many children, two at a time, which exit at
 * once. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static bool ends_well(pid_t child)
{
    int status;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

static bool fork_in_turn(long count)
{
    for (long i = 0; i < count; i++) {
        pid_t child = fork();
        if (child == 0)
            _exit(0);
        if (!ends_well(child))
            return false;
    }
    return true;
}

__attribute__((constructor)) static void run_bare_forks(void)
{
    const char *setting = getenv("BARE_FORKS");
    if (!setting)
        return;
    long count = strtol(setting, NULL, 10);
    pid_t second = fork();
    if (second == 0)
        _exit(!fork_in_turn(count / 2));
    if (!fork_in_turn(count - count / 2) || !ends_well(second))
        _exit(1);
    dprintf(STDOUT_FILENO, "%ld forks\n", count);
    _exit(0);
}
