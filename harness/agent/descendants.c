#include "agent/descendants.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* Bounds the wait for a process that cannot be ended, such as a set-uid one. */
enum {
    MAX_ROUNDS = 2000,
    ROUND_PAUSE_US = 1000
};

struct process {
    pid_t pid, parent, group;
    bool ended;
    char name[32];
};

static bool read_process(int proc, const char *number, struct process *process)
{
    char path[300], line[256];
    snprintf(path, sizeof path, "%s/stat", number);
    int fd = openat(proc, path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    ssize_t length = read(fd, line, sizeof line - 1);
    close(fd);
    line[length > 0 ? length : 0] = '\0';
    char *name = strchr(line, '('), *name_end = strrchr(line, ')');
    if (!name || !name_end || strlen(name_end) < 5)
        return false;
    snprintf(process->name, sizeof process->name, "%.*s", (int)(name_end - name - 1), name + 1);
    char *field = name_end + 4;
    process->pid = (pid_t)strtol(line, NULL, 10);
    process->ended = name_end[2] == 'Z';
    process->parent = (pid_t)strtol(field, &field, 10);
    process->group = (pid_t)strtol(field, &field, 10);
    return true;
}

static void add_name(char *names, size_t size, const struct process *process)
{
    char label[64];
    size_t used = strlen(names);
    snprintf(label, sizeof label, "%s (pid %d)", process->name, process->pid);
    if (!strstr(names, label) && used + strlen(label) + 3 <= size)
        snprintf(names + used, size - used, "%s%s", used > 0 ? ", " : "", label);
}

/* In a new PID namespace, /proc may still show the old one, whose numbers name other processes. */
static bool proc_is_ours(void)
{
    char link[32] = "";
    return readlink("/proc/self", link, sizeof link - 1) > 0 && strtol(link, NULL, 10) == getpid();
}

/* Stops the members of `group`, or kills this process's children if `group` is 0. Few kernels list
 * a process's children, so this reads all of /proc. */
static bool kill_matching(pid_t group, char *names, size_t size)
{
    DIR *proc = proc_is_ours() ? opendir("/proc") : NULL;
    if (!proc)
        return false;
    pid_t self = getpid();
    for (struct dirent *entry; (entry = readdir(proc));) {
        struct process process;
        if (entry->d_name[0] < '1' || entry->d_name[0] > '9' ||
            !read_process(dirfd(proc), entry->d_name, &process) ||
            (group ? process.group != group : process.parent != self))
            continue;
        if (!process.ended)
            add_name(names, size, &process);
        kill(group ? -group : process.pid, group ? SIGSTOP : SIGKILL);
    }
    closedir(proc);
    return true;
}

/* Reaps the children that have ended, and returns whether any is still alive. */
static bool any_child_lives(pid_t which)
{
    pid_t pid;
    do
        pid = waitpid(which, NULL, WNOHANG | __WALL);
    while (pid > 0);
    return pid == 0;
}

void descendants_end_group(pid_t group, char *names, size_t size)
{
    if (kill(-group, 0) < 0)
        return;
    kill_matching(group, names, size);
    kill(-group, SIGKILL);
    /* Wait until they are gone, because the next test may need their ports and locks. */
    for (int round = 0; round < MAX_ROUNDS && any_child_lives(-group); round++)
        usleep(ROUND_PAUSE_US);
}

void descendants_end_all(char *names, size_t size)
{
    /* The children of a killed process become ours, so they are found in the next round. */
    for (int round = 0; round < MAX_ROUNDS && any_child_lives(-1); round++) {
        if (!kill_matching(0, names, size))
            return;
        usleep(ROUND_PAUSE_US);
    }
}

bool descendants_are_gone(void)
{
    siginfo_t child;
    return waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT | __WALL) < 0;
}
