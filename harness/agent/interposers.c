#include "agent/interposers.h"

#include "agent/interpose.h"
#include "agent/line_buffering.h"
#include "agent/own_calls.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/sem.h>
#include <sys/syscall.h>
#include <sys/uio.h>

static bool is_active, saw_fork_advice, saw_semaphore_undo;

struct call_watch interposed_watch;

__attribute__((constructor)) static void start(void)
{
    own_calls_bind();
    next_find_all();
    is_active = dlsym(dlopen(NULL, RTLD_LAZY), "harness_interposes") != NULL;
    dlerror();
}

AGENT_EXPORT const char harness_interposes = 1;

void interposers_watch(const struct call_watch *given)
{
    interposed_watch = *given;
}

bool interposers_are_active(void)
{
    return is_active;
}

bool interposers_saw_fork_advice(void)
{
    return saw_fork_advice;
}

bool interposers_saw_semaphore_undo(void)
{
    return saw_semaphore_undo;
}

/* Sending data and signals. */

static void note_send(int fd, const struct sockaddr *address, socklen_t size)
{
    if (address && size > 0)
        effects_note_address("sends data to", address, size);
    else
        effects_note_send(fd);
}

INTERPOSE(ssize_t, write, (int fd, const void *data, size_t size), (fd, data, size),
          if (interposed_watch.ends_at_write && interposed_watch.ends_at_write(fd, data, size))
              exit(next(fd, data, size) < 0),
          if (result >= 0) effects_note_write(fd, (size_t)result))
WATCH(ssize_t, writev, (int fd, const struct iovec *parts, int count), (fd, parts, count),
      effects_note_write(fd, (size_t)result))
WATCH(ssize_t, send, (int fd, const void *data, size_t size, int flags), (fd, data, size, flags),
      effects_note_send(fd))
WATCH(ssize_t, sendto,
      (int fd, const void *data, size_t size, int flags, const struct sockaddr *to, socklen_t room),
      (fd, data, size, flags, to, room), note_send(fd, to, room))
WATCH(ssize_t, sendmsg, (int fd, const struct msghdr *message, int flags), (fd, message, flags),
      note_send(fd, message->msg_name, message->msg_namelen))
WATCH(int, sendmmsg, (int fd, struct mmsghdr *messages, unsigned count, int flags),
      (fd, messages, count, flags),
      if (result > 0) note_send(fd, messages->msg_hdr.msg_name, messages->msg_hdr.msg_namelen))
WATCH(int, bind, (int fd, const struct sockaddr *address, socklen_t size), (fd, address, size),
      effects_note_address("binds a socket to", address, size))
INTERPOSE(int, connect, (int fd, const struct sockaddr *address, socklen_t size),
          (fd, address, size), ,
          if (result == 0 || errno == EINPROGRESS)
              effects_note_address("connects to", address, size))
WATCH(int, kill, (pid_t pid, int number), (pid, number), effects_note_signal(pid, number))
WATCH(int, killpg, (pid_t group, int number), (group, number), effects_note_signal(-group, number))
WATCH(int, sigqueue, (pid_t pid, int number, union sigval value), (pid, number, value),
      effects_note_signal(pid, number))

WATCH(int, pipe, (int *ends), (ends), effects_note_own_pipe())

/* Objects that processes share. */

#define WATCH_OBJECT(name, thing, parameters, arguments) \
    WATCH(int, name, parameters, arguments, effects_note("uses", thing))

/* sem_open and mq_open have two more arguments when they create. */
#define TAKE_CREATION(type)                                  \
    va_list rest;                                            \
    va_start(rest, flags);                                   \
    mode_t mode = flags & O_CREAT ? va_arg(rest, int) : 0;   \
    type setting = flags & O_CREAT ? va_arg(rest, type) : 0; \
    va_end(rest)

static void note_operations(const struct sembuf *operations, size_t count)
{
    for (size_t i = 0; operations && i < count; i++)
        if (operations[i].sem_flg & SEM_UNDO)
            saw_semaphore_undo = true;
}

WATCH(int, shm_open, (const char *name, int flags, mode_t mode), (name, flags, mode),
      interposed_note_open(AT_FDCWD, NULL, result, flags))
WATCH(int, shm_unlink, (const char *name), (name), effects_note("removes shared memory", name))
INTERPOSE(void *, sem_open, (const char *name, int flags, ...), (name, flags, mode, setting),
          TAKE_CREATION(unsigned), if (result) effects_note("uses the semaphore", name))
WATCH(int, sem_unlink, (const char *name), (name), effects_note("removes the semaphore", name))
INTERPOSE(int, mq_open, (const char *name, int flags, ...), (name, flags, mode, setting),
          TAKE_CREATION(void *), if (result >= 0) effects_note("uses the message queue", name))
WATCH(int, mq_unlink, (const char *name), (name), effects_note("removes the message queue", name))
WATCH_OBJECT(shmget, "System V shared memory", (key_t key, size_t size, int flags),
             (key, size, flags))
WATCH_OBJECT(msgget, "a System V message queue", (key_t key, int flags), (key, flags))
WATCH_OBJECT(msgsnd, "a System V message queue", (int id, const void *data, size_t size, int flags),
             (id, data, size, flags))
WATCH(ssize_t, msgrcv, (int id, void *data, size_t size, long kind, int flags),
      (id, data, size, kind, flags), effects_note("uses", "a System V message queue"))
WATCH_OBJECT(semget, "a System V semaphore", (key_t key, int count, int flags), (key, count, flags))
INTERPOSE(int, semop, (int id, struct sembuf *operations, size_t count), (id, operations, count),
          note_operations(operations, count), effects_note("uses", "a System V semaphore"))
INTERPOSE(int, semtimedop, (int id, struct sembuf *operations, size_t count, const void *limit),
          (id, operations, count, limit), note_operations(operations, count),
          effects_note("uses", "a System V semaphore"))

/* How standard output is buffered. */

INTERPOSE(int, setvbuf, (FILE * stream, char *buffer, int mode, size_t size),
          (stream, buffer, mode, size), line_buffering_note_choice(stream), )
INTERPOSE(int, dup2, (int source, int target), (source, target),
          line_buffering_note_redirect(source, target), )
INTERPOSE(int, dup3, (int source, int target, int flags), (source, target, flags),
          line_buffering_note_redirect(source, target), )
INTERPOSE(int, close, (int fd), (fd), line_buffering_note_redirect(-1, fd), )

#define WATCH_CHOICE(name, parameters, buffer, mode, size)     \
    AGENT_EXPORT void chosen_##name parameters __asm__(#name); \
    void chosen_##name parameters                              \
    {                                                          \
        line_buffering_note_choice(stream);                    \
        setvbuf(stream, buffer, mode, size);                   \
    }

WATCH_CHOICE(setlinebuf, (FILE * stream), NULL, _IOLBF, 0)
WATCH_CHOICE(setbuf, (FILE * stream, char *buffer), buffer, buffer ? _IOFBF : _IONBF, BUFSIZ)

/* What a fork changes. */

static void note_advice(long advice)
{
    if (advice == MADV_DONTFORK || advice == MADV_WIPEONFORK)
        saw_fork_advice = true;
}

INTERPOSE(int, madvise, (void *start, size_t size, int advice), (start, size, advice),
          note_advice(advice), )

static void note_variable(const char *name)
{
    effects_note_variable(name);
    if (interposed_watch.reading_variable)
        interposed_watch.reading_variable(name);
}

INTERPOSE(char *, getenv, (const char *name), (name), note_variable(name), )
INTERPOSE(char *, secure_getenv, (const char *name), (name), note_variable(name), )
WATCH(pid_t, getpid, (void), (), effects_note_own_id())
WATCH(pid_t, gettid, (void), (), effects_note_own_id())
WATCH(pid_t, getppid, (void), (), effects_note_own_id())
WATCH(pid_t, getpgrp, (void), (), effects_note_own_id())

/* System calls by number. Runtimes such as libuv make some this way. */

static void note_system_call(long number, long result, long a, long b, long c, long d)
{
    switch (number) {
    case SYS_getpid:
    case SYS_gettid:
    case SYS_getppid:
        effects_note_own_id();
        break;
#ifdef SYS_open /* Newer processors have only the calls that take a folder. */
    case SYS_open:
    case SYS_creat:
        interposed_note_open(AT_FDCWD, NULL, (int)result, number == SYS_open ? (int)b : O_CREAT);
        break;
    case SYS_mkdir:
    case SYS_rmdir:
    case SYS_unlink:
    case SYS_chmod:
        effects_note_path("changes", AT_FDCWD, (const char *)a);
        break;
    case SYS_link:
    case SYS_symlink:
        effects_note_path("makes", AT_FDCWD, (const char *)b);
        break;
    case SYS_rename:
        interposed_note_rename(AT_FDCWD, (const char *)a, AT_FDCWD, (const char *)b);
        break;
#endif
    case SYS_openat:
        interposed_note_open(AT_FDCWD, NULL, (int)result, (int)c);
        break;
    case SYS_mkdirat:
    case SYS_mknodat:
    case SYS_unlinkat:
    case SYS_fchmodat:
    case SYS_fchownat:
    case SYS_utimensat:
        effects_note_path("changes", (int)a, (const char *)b);
        break;
    case SYS_symlinkat:
        effects_note_path("makes", (int)b, (const char *)c);
        break;
    case SYS_linkat:
        effects_note_path("makes", (int)c, (const char *)d);
        break;
#ifdef SYS_renameat
    case SYS_renameat:
#endif
    case SYS_renameat2:
        interposed_note_rename((int)a, (const char *)b, (int)c, (const char *)d);
        break;
    case SYS_write:
        effects_note_write((int)a, (size_t)result);
        break;
    case SYS_kill:
        effects_note_signal((pid_t)a, (int)b);
        break;
    case SYS_tgkill:
        effects_note_signal((pid_t)a, (int)c);
        break;
    case SYS_pidfd_send_signal:
        effects_note_signal(0, (int)b);
        break;
    case SYS_io_uring_enter:
        effects_note("uses", "io_uring");
        break;
    default:
        break;
    }
}

INTERPOSE(long, syscall, (long number, ...), (number, a, b, c, d, e, f), TAKE_SIX;
          note_advice(number == SYS_madvise ? (int)c : 0),
          if (result >= 0) note_system_call(number, result, a, b, c, d))
