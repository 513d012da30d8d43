/* The calls that reach beyond files, after which a test is in doubt, and system calls by number. */
#include "agent/trace/calls.h"
#include "agent/trace/notes.h"
#include "agent/trace/paths.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <sys/ipc.h>
#include <sys/syscall.h>

#define USES(thing) notes_add_doubt("uses", thing)
#define USES_SOCKET USES("a socket")

/* Libraries bind to any free port on import, only to learn whether there is IPv6. */
static bool is_any_port(const struct sockaddr *address)
{
    return address && (address->sa_family == AF_INET || address->sa_family == AF_INET6) &&
           ((const struct sockaddr_in *)address)->sin_port == 0;
}

TRACE(int, socket, (int family, int type, int protocol), (family, type, protocol),
      notes_add(TRACE_SOCKET, "", 0))
TRACE(int, bind, (int fd, const struct sockaddr *address, socklen_t size), (fd, address, size),
      if (!is_any_port(address)) USES_SOCKET)
TRACE(int, connect, (int fd, const void *address, socklen_t size), (fd, address, size), USES_SOCKET)
TRACE(int, listen, (int fd, int most), (fd, most), USES_SOCKET)
TRACE(ssize_t, sendto,
      (int fd, const void *data, size_t size, int flags, const void *to, socklen_t room),
      (fd, data, size, flags, to, room), if (to) USES_SOCKET)
TRACE(ssize_t, sendmsg, (int fd, const struct msghdr *message, int flags), (fd, message, flags),
      if (message && message->msg_name) USES_SOCKET)

/* These make their sockets inside libc. */
TRACE(int, getaddrinfo, (const char *host, const char *service, const void *hints, void *result),
      (host, service, hints, result), notes_add(TRACE_SOCKET, "", 0))
TRACE(void *, gethostbyname, (const char *host), (host), notes_add(TRACE_SOCKET, "", 0))

#define USES_UNLESS_NEW(flags, exclusive) \
    if (!((flags) & (exclusive)))         \
    USES("what other processes share")

TRACE(int, shm_open, (const char *name, int flags, mode_t mode), (name, flags, mode),
      USES_UNLESS_NEW(flags, O_EXCL))
TRACE(int, shmget, (key_t key, size_t size, int flags), (key, size, flags),
      if (key != IPC_PRIVATE) USES_UNLESS_NEW(flags, IPC_EXCL))
TRACE(int, msgget, (key_t key, int flags), (key, flags),
      if (key != IPC_PRIVATE) USES_UNLESS_NEW(flags, IPC_EXCL))

/* After these, a path means another file than it does to harness. */
TRACE(int, chroot, (const char *path), (path), USES("chroot"))
TRACE(int, setns, (int fd, int kind), (fd, kind), USES("setns"))
TRACE(int, mount,
      (const char *source, const char *target, const char *type, unsigned long flags,
       const void *data),
      (source, target, type, flags, data), USES("mount"))

static void note_system_call(long number, long a, long b, long c)
{
    switch (number) {
#ifdef SYS_open /* Newer processors have only the calls that take a folder. */
    case SYS_open:
        paths_note_open(AT_FDCWD, (const char *)a, (int)b);
        break;
    case SYS_stat:
    case SYS_lstat:
    case SYS_access:
    case SYS_readlink:
        paths_note(TRACE_LOOK, AT_FDCWD, (const char *)a);
        break;
    case SYS_getdents:
#endif
    case SYS_getdents64:
        paths_note(TRACE_LIST, (int)a, "");
        break;
    case SYS_openat:
        paths_note_open((int)a, (const char *)b, (int)c);
        break;
#ifdef SYS_openat2
    case SYS_openat2: /* Its flags come first in a struct. */
        paths_note_open((int)a, (const char *)b, c ? (int)*(const uint64_t *)c : O_PATH);
        break;
    case SYS_faccessat2:
#endif
#ifdef SYS_newfstatat
    case SYS_newfstatat:
#endif
    case SYS_statx:
    case SYS_faccessat:
    case SYS_readlinkat:
        if (b && *(const char *)b)
            paths_note(TRACE_LOOK, (int)a, (const char *)b);
        break;
    case SYS_socket:
        USES_SOCKET;
        break;
    case SYS_execve:
    case SYS_execveat:
        notes_add_doubt("runs a program", "that cannot be traced");
        break;
    case SYS_io_uring_setup:
        USES("io_uring");
        break;
    default:
        break;
    }
}

TRACE_WITH(long, syscall, (long number, ...), (number, a, b, c, d, e, f), TAKE_SIX,
           note_system_call(number, a, b, c))
