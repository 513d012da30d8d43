/* The functions of libc that open, look for and change files. */
#include "agent/inputs.h"
#include "agent/interpose.h"
#include "agent/interposers.h"

#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* Opening files. */

void interposed_note_open(int at, const char *path, int fd, int flags)
{
    bool may_write = (flags & O_ACCMODE) != O_RDONLY || flags & (O_CREAT | O_TRUNC);
    if (!may_write)
        inputs_note(at, path, fd >= 0, flags & O_PATH ? WIRE_WAS_THERE : WIRE_WAS_READ);
    if (fd >= 0 && !(flags & O_PATH))
        effects_note_open(fd, may_write);
}

static void note_stream(const char *path, FILE *stream, const char *mode)
{
    bool may_write = mode[0] != 'r' || strchr(mode, '+');
    interposed_note_open(AT_FDCWD, path, stream ? fileno(stream) : -1,
                         may_write ? O_RDWR : O_RDONLY);
}

static void note_fopen(const char *path, FILE *stream, const char *mode)
{
    if (!stream || !interposed_watch.is_own_file || !interposed_watch.is_own_file(path, stream))
        note_stream(path, stream, mode);
}

#define LET_WATCH_MAKE_FILE                                                                      \
    int made = interposed_watch.making_temporary ? interposed_watch.making_temporary(path) : -1; \
    if (made >= 0)                                                                               \
    return made

/* Each of these exists twice, for files with offsets of 32 and of 64 bits. */
#define WATCH_FILES(bits, offset_type)                                                             \
    INTERPOSE(int, open##bits, (const char *path, int flags, ...), (path, flags, mode), TAKE_MODE, \
              interposed_note_open(AT_FDCWD, path, result, flags))                                 \
    INTERPOSE(int, openat##bits, (int at, const char *path, int flags, ...),                       \
              (at, path, flags, mode), TAKE_MODE, interposed_note_open(at, path, result, flags))   \
    INTERPOSE(int, __open##bits##_2, (const char *path, int flags), (path, flags), ,               \
              interposed_note_open(AT_FDCWD, path, result, flags))                                 \
    INTERPOSE(int, __openat##bits##_2, (int at, const char *path, int flags), (at, path, flags), , \
              interposed_note_open(at, path, result, flags))                                       \
    WATCH(int, creat##bits, (const char *path, mode_t mode), (path, mode),                         \
          effects_note_open(result, true))                                                         \
    INTERPOSE(FILE *, fopen##bits, (const char *path, const char *mode), (path, mode),             \
              path = interposed_watch.opening ? interposed_watch.opening(path) : path,             \
              note_fopen(path, result, mode))                                                      \
    INTERPOSE(FILE *, freopen##bits, (const char *path, const char *mode, FILE *stream),           \
              (path, mode, stream), , note_stream(path, result, mode))                             \
    INTERPOSE(FILE *, tmpfile##bits, (void), (), , note_stream(NULL, result, "w"))                 \
    INTERPOSE(int, mkstemp##bits, (char *path), (path), LET_WATCH_MAKE_FILE,                       \
              if (result >= 0) effects_note_open(result, true))                                    \
    WATCH(int, mkostemp##bits, (char *path, int flags), (path, flags),                             \
          effects_note_open(result, true))                                                         \
    WATCH(int, mkstemps##bits, (char *path, int suffix), (path, suffix),                           \
          effects_note_open(result, true))                                                         \
    WATCH(int, mkostemps##bits, (char *path, int suffix, int flags), (path, suffix, flags),        \
          effects_note_open(result, true))                                                         \
    WATCH(int, truncate##bits, (const char *path, offset_type size), (path, size),                 \
          effects_note_path("writes", AT_FDCWD, path))                                             \
    WATCH(int, ftruncate##bits, (int fd, offset_type size), (fd, size),                            \
          effects_note_descriptor("writes", fd))                                                   \
    WATCH(ssize_t, pwrite##bits, (int fd, const void *data, size_t size, offset_type offset),      \
          (fd, data, size, offset), effects_note_write(fd, (size_t)result))

WATCH_FILES(, long)
WATCH_FILES(64, int64_t)
INTERPOSE(int, fclose, (FILE * stream), (stream),
          if (interposed_watch.ends_at_close && interposed_watch.ends_at_close(stream))
              exit(next(stream) != 0), )

/* Looking for files. */

#define WATCH_LOOK(name, at, parameters, arguments) \
    INTERPOSE(int, name, parameters, arguments, ,   \
              inputs_note(at, path, result == 0, WIRE_WAS_THERE))
#define WATCH_STATUS(bits)                                                              \
    WATCH_LOOK(stat##bits, AT_FDCWD, (const char *path, void *status), (path, status))  \
    WATCH_LOOK(lstat##bits, AT_FDCWD, (const char *path, void *status), (path, status)) \
    WATCH_LOOK(fstatat##bits, at, (int at, const char *path, void *status, int flags),  \
               (at, path, status, flags))

WATCH_STATUS()
WATCH_STATUS(64)

/* Programs built for glibc before 2.33, as conda's are, call these. dlsym cannot find libc's own. A
 * plain call of fstatat would go straight to libc, past the tracer. */
static int old_status(int at, const char *path, void *status, int flags)
{
    __typeof__(interposed_fstatat) *next = next_find(&next_fstatat);
    int result = next(at, path, status, flags), saved_errno = errno;
    inputs_note(at, path, result == 0, WIRE_WAS_THERE);
    errno = saved_errno;
    return result;
}

#define FORWARD_STATUS(name, parameters, arguments)              \
    AGENT_EXPORT int forwarded_##name parameters __asm__(#name); \
    int forwarded_##name parameters                              \
    {                                                            \
        (void)version;                                           \
        return old_status arguments;                             \
    }
#define FORWARD_OLD_STATUS(bits)                                                     \
    FORWARD_STATUS(__xstat##bits, (int version, const char *path, void *status),     \
                   (AT_FDCWD, path, status, 0))                                      \
    FORWARD_STATUS(__lxstat##bits, (int version, const char *path, void *status),    \
                   (AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW))                    \
    FORWARD_STATUS(__fxstatat##bits,                                                 \
                   (int version, int at, const char *path, void *status, int flags), \
                   (at, path, status, flags))

#ifdef __LP64__ /* Elsewhere the version changes the layout. */
FORWARD_OLD_STATUS()
FORWARD_OLD_STATUS(64)
#endif

WATCH_LOOK(access, AT_FDCWD, (const char *path, int mode), (path, mode))
WATCH_LOOK(faccessat, at, (int at, const char *path, int mode, int flags), (at, path, mode, flags))
WATCH_LOOK(statx, at, (int at, const char *path, int flags, unsigned mask, void *status),
           (at, path, flags, mask, status))
INTERPOSE(ssize_t, readlink, (const char *path, char *target, size_t size), (path, target, size), ,
          inputs_note(AT_FDCWD, path, result >= 0, WIRE_WAS_THERE))
INTERPOSE(void *, opendir, (const char *path), (path), ,
          inputs_note(AT_FDCWD, path, result, WIRE_WAS_READ))

/* Changing folders and what is known about a file. */

#define WATCH_PATH(name, verb, parameters, arguments) \
    WATCH(int, name, parameters, arguments, effects_note_path(verb, AT_FDCWD, path))
#define WATCH_PATH_AT(name, verb, parameters, arguments) \
    WATCH(int, name, parameters, arguments, effects_note_path(verb, at, path))
#define WATCH_DESCRIPTOR(name, parameters, arguments) \
    WATCH(int, name, parameters, arguments, effects_note_descriptor("changes", fd))

WATCH_PATH(mkdir, "makes", (const char *path, mode_t mode), (path, mode))
WATCH_PATH(mkfifo, "makes", (const char *path, mode_t mode), (path, mode))
WATCH_PATH(mknod, "makes", (const char *path, mode_t mode, dev_t device), (path, mode, device))
WATCH_PATH(link, "makes", (const char *old, const char *path), (old, path))
WATCH_PATH(symlink, "makes", (const char *old, const char *path), (old, path))

WATCH_PATH(chmod, "changes", (const char *path, mode_t mode), (path, mode))
WATCH_PATH(lchmod, "changes", (const char *path, mode_t mode), (path, mode))
WATCH_PATH(chown, "changes", (const char *path, uid_t user, gid_t group), (path, user, group))
WATCH_PATH(lchown, "changes", (const char *path, uid_t user, gid_t group), (path, user, group))
WATCH_PATH(utime, "changes", (const char *path, const void *times), (path, times))
WATCH_PATH(utimes, "changes", (const char *path, const void *times), (path, times))
WATCH_PATH(lutimes, "changes", (const char *path, const void *times), (path, times))
WATCH_PATH(setxattr, "changes",
           (const char *path, const char *key, const void *value, size_t size, int flags),
           (path, key, value, size, flags))
WATCH_PATH(removexattr, "changes", (const char *path, const char *key), (path, key))
WATCH_PATH_AT(mkdirat, "makes", (int at, const char *path, mode_t mode), (at, path, mode))
WATCH_PATH_AT(mkfifoat, "makes", (int at, const char *path, mode_t mode), (at, path, mode))
WATCH_PATH_AT(mknodat, "makes", (int at, const char *path, mode_t mode, dev_t device),
              (at, path, mode, device))
WATCH_PATH_AT(linkat, "makes", (int old_at, const char *old, int at, const char *path, int flags),
              (old_at, old, at, path, flags))
WATCH_PATH_AT(symlinkat, "makes", (const char *old, int at, const char *path), (old, at, path))

WATCH_PATH_AT(fchmodat, "changes", (int at, const char *path, mode_t mode, int flags),
              (at, path, mode, flags))
WATCH_PATH_AT(fchownat, "changes", (int at, const char *path, uid_t user, gid_t group, int flags),
              (at, path, user, group, flags))
WATCH_PATH_AT(utimensat, "changes", (int at, const char *path, const void *times, int flags),
              (at, path, times, flags))
WATCH_DESCRIPTOR(fchmod, (int fd, mode_t mode), (fd, mode))
WATCH_DESCRIPTOR(fchown, (int fd, uid_t user, gid_t group), (fd, user, group))
WATCH_DESCRIPTOR(futimens, (int fd, const void *times), (fd, times))
WATCH_DESCRIPTOR(futimes, (int fd, const void *times), (fd, times))
WATCH_DESCRIPTOR(fsetxattr, (int fd, const char *key, const void *value, size_t size, int flags),
                 (fd, key, value, size, flags))
INTERPOSE(char *, mkdtemp, (char *path), (path), ,
          if (result) effects_note_path("makes", AT_FDCWD, result))

static void note_removal(int at, const char *path, int result)
{
    if (result == 0)
        effects_note_path("removes", at, path);
    else
        inputs_note(at, path, false, WIRE_WAS_MISSING);
}

INTERPOSE(int, unlink, (const char *path), (path), , note_removal(AT_FDCWD, path, result))
INTERPOSE(int, rmdir, (const char *path), (path), , note_removal(AT_FDCWD, path, result))
INTERPOSE(int, remove, (const char *path), (path), , note_removal(AT_FDCWD, path, result))
INTERPOSE(int, unlinkat, (int at, const char *path, int flags), (at, path, flags), ,
          note_removal(at, path, result))

void interposed_note_rename(int old_at, const char *old, int at, const char *path)
{
    effects_note_path("renames", old_at, old);
    effects_note_path("writes", at, path);
}

WATCH(int, rename, (const char *old, const char *path), (old, path),
      interposed_note_rename(AT_FDCWD, old, AT_FDCWD, path))
WATCH(int, renameat, (int old_at, const char *old, int at, const char *path),
      (old_at, old, at, path), interposed_note_rename(old_at, old, at, path))
WATCH(int, renameat2, (int old_at, const char *old, int at, const char *path, unsigned flags),
      (old_at, old, at, path, flags), interposed_note_rename(old_at, old, at, path))
