/* The functions of libc that start programs. */
#include "agent/trace/calls.h"
#include "agent/trace/launch.h"
#include "agent/trace/notes.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef int exec_function(const char *name, char *const *arguments, char *const *environment);
typedef __typeof__(posix_spawn) spawn_function;

struct start {
    struct next *next;
    const char *name;
    char *const *arguments;
    int at, flags;
    pid_t *pid;
    const posix_spawn_file_actions_t *actions;
    const posix_spawnattr_t *attributes;
};

static int call_exec(char *const *environment, void *context)
{
    const struct start *start = context;
    return ((exec_function *)next_find(start->next))(start->name, start->arguments, environment);
}

static int call_exec_at(char *const *environment, void *context)
{
    const struct start *start = context;
    return ((__typeof__(execveat) *)next_find(start->next))(
        start->at, start->name, start->arguments, environment, start->flags);
}

static int call_spawn(char *const *environment, void *context)
{
    const struct start *start = context;
    return ((spawn_function *)next_find(start->next))(
        start->pid, start->name, start->actions, start->attributes, start->arguments, environment);
}

static int launch(launch_function *call, struct start start, char *const *environment,
                  bool searches)
{
    NOTING((void)0); /* This opens the log, or notes the latest libraries. */
    return searches ? launch_traced_on_path(start.name, environment, call, &start)
                    : launch_traced(AT_FDCWD, start.name, environment, call, &start);
}

DECLARE_NEXT(execve);
DEFINE(int, execve, (const char *path, char *const *arguments, char *const *environment))
{
    return launch(call_exec, (struct start){&next_execve, path, arguments}, environment, false);
}

DECLARE_NEXT(execvpe);
DEFINE(int, execvpe, (const char *name, char *const *arguments, char *const *environment))
{
    return launch(call_exec, (struct start){&next_execvpe, name, arguments}, environment, true);
}

DEFINE(int, execv, (const char *path, char *const *arguments))
{
    return launch(call_exec, (struct start){&next_execve, path, arguments}, environ, false);
}

DEFINE(int, execvp, (const char *name, char *const *arguments))
{
    return launch(call_exec, (struct start){&next_execvpe, name, arguments}, environ, true);
}

static int exec_at(int at, const char *path, char *const *arguments, char *const *environment,
                   int flags)
{
    DECLARE_NEXT(execveat);
    char by_descriptor[32];
    bool is_descriptor = flags & AT_EMPTY_PATH && !path[0];
    snprintf(by_descriptor, sizeof by_descriptor, "/proc/self/fd/%d", at);
    return launch_traced(at, is_descriptor ? by_descriptor : path, environment, call_exec_at,
                         &(struct start){&next_execveat, path, arguments, at, flags});
}

DEFINE(int, execveat,
       (int at, const char *path, char *const *arguments, char *const *environment, int flags))
{
    return exec_at(at, path, arguments, environment, flags);
}

DEFINE(int, fexecve, (int fd, char *const *arguments, char *const *environment))
{
    return exec_at(fd, "", arguments, environment, AT_EMPTY_PATH);
}

static int exec_list(struct next *next, const char *name, const char *first, va_list rest,
                     bool has_environment)
{
    size_t count = 1;
    va_list counted;
    va_copy(counted, rest);
    for (const char *word = first; word; word = va_arg(counted, const char *))
        count++;
    va_end(counted);
    char *arguments[count];
    for (size_t i = 0; i < count; i++)
        arguments[i] = i == 0 ? (char *)first : va_arg(rest, char *);
    return launch(call_exec, (struct start){next, name, arguments},
                  has_environment ? va_arg(rest, char *const *) : environ, next == &next_execvpe);
}

#define TRACE_EXEC_LIST(name, next, has_environment)                            \
    DEFINE(int, name, (const char *program, const char *first, ...))            \
    {                                                                           \
        va_list rest;                                                           \
        va_start(rest, first);                                                  \
        int result = exec_list(&(next), program, first, rest, has_environment); \
        va_end(rest);                                                           \
        return result;                                                          \
    }

TRACE_EXEC_LIST(execl, next_execve, false)
TRACE_EXEC_LIST(execle, next_execve, true)
TRACE_EXEC_LIST(execlp, next_execvpe, false)

#define TRACE_SPAWN(function, searches)                                                           \
    DECLARE_NEXT(function);                                                                       \
    DEFINE(int, function,                                                                         \
           (pid_t * pid, const char *name, const posix_spawn_file_actions_t *actions,             \
            const posix_spawnattr_t *attributes, char *const *arguments, char *const *variables)) \
    {                                                                                             \
        return launch(call_spawn,                                                                 \
                      (struct start){&next_##function, name, arguments, .pid = pid,               \
                                     .actions = actions, .attributes = attributes},               \
                      variables, searches);                                                       \
    }

TRACE_SPAWN(posix_spawn, false)
TRACE_SPAWN(posix_spawnp, true)

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define TRACE_SHELL(type, name, parameters, arguments)  \
    DECLARE_NEXT(name);                                 \
    DEFINE(type, name, parameters)                      \
    {                                                   \
        char *wrapped = NULL;                           \
        NOTING(wrapped = launch_wrap_command(command)); \
        command = wrapped ? wrapped : command;          \
        type result = NEXT(name) arguments;             \
        free(wrapped);                                  \
        return result;                                  \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

TRACE_SHELL(int, system, (const char *command), (command))
TRACE_SHELL(FILE *, popen, (const char *command, const char *mode), (command, mode))
TRACE(int, wordexp, (const char *words, void *result, int flags), (words, result, flags),
      notes_add_doubt("uses", "wordexp"))
