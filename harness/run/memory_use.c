#include "run/memory_use.h"

#include "base/clock.h"
#include "base/file.h"
#include "run/task.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Fields of /proc/PID/stat, counted from the one after the name. */
enum {
    GROUP_FIELD = 2,
    RESIDENT_PAGES_FIELD = 21
};

static long long field_of(const char *line, int index)
{
    const char *at = strrchr(line, ')');
    for (int i = 0; at && i <= index; i++)
        at = strchr(at + 1, ' ');
    return at ? strtoll(at, NULL, 10) : 0;
}

static void end_group(struct runner *runner, long long group)
{
    struct process_end reason = {END_MEMORY_LIMIT, runner->options.memory_limit_bytes};
    for (size_t i = 0; i < runner->sessions.count; i++) {
        const struct task_list *tasks = &runner->sessions.items[i]->tasks;
        for (size_t j = 0; j < tasks->count; j++) {
            struct task *task = tasks->items[j];
            if (group > 0 && task->link && task->job->kind == JOB_TESTS &&
                task_header(task).group == group)
                task_force_end(task, reason, 0);
        }
    }
}

void memory_use_enforce(struct runner *runner, int64_t now_us)
{
    int64_t most_pages = runner->options.memory_limit_bytes / sysconf(_SC_PAGESIZE);
    bool is_due = runner->options.memory_limit_bytes > 0 && now_us >= runner->memory_check_us;
    DIR *proc = is_due ? opendir("/proc") : NULL;
    if (!proc)
        return;
    for (struct dirent *entry; (entry = readdir(proc));) {
        AUTO_FREE char *path = xformat("/proc/%s/stat", entry->d_name);
        AUTO_BUFFER line = {0};
        struct error ignored;
        if (strtol(entry->d_name, NULL, 10) > 0 && file_read(path, 4096, &line, &ignored) &&
            field_of(line.data, RESIDENT_PAGES_FIELD) > most_pages)
            end_group(runner, field_of(line.data, GROUP_FIELD));
    }
    closedir(proc);
    /* On a machine with many processes, looking gets a tenth of the time at most. */
    runner->memory_check_us = now_us + 10 * (clock_now_us() - now_us);
}
