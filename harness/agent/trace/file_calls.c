/* The functions of libc that use one path. */
#include "agent/trace/calls.h"
#include "agent/trace/paths.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#define LOOK(at, path) paths_note(TRACE_LOOK, at, path)

/* For a function whose `path` starts at the folder `at`, and may be hidden. */
#define TRACE_PATH(type, name, at, parameters, arguments, ...) \
    TRACE_WITH(type, name, parameters, arguments, DIVERT(at, path), __VA_ARGS__)

/* Opening. */

static void note_stream(const char *path, const char *mode)
{
    size_t letters = strcspn(mode, ",");
    int flags = mode[0] == 'w' ? O_CREAT | O_TRUNC : mode[0] == 'a' ? O_CREAT : 0;
    flags |= memchr(mode, '+', letters) ? O_RDWR : mode[0] == 'r' ? O_RDONLY : O_WRONLY;
    paths_note_open(AT_FDCWD, path, flags | (memchr(mode, 'x', letters) ? O_EXCL : 0));
}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
/* The name of a temporary file is known only afterwards. */
#define TRACE_TEMPORARY(type, name, parameters, arguments) \
    DECLARE_NEXT(name);                                    \
    DEFINE(type, name, parameters)                         \
    {                                                      \
        type result = NEXT(name) arguments;                \
        NOTING(paths_note(TRACE_MADE, AT_FDCWD, path));    \
        return result;                                     \
    }

/* NOLINTEND(bugprone-macro-parentheses) */

/* Each of these exists twice, for files with offsets of 32 and of 64 bits. */
#define TRACE_FILES(bits, offset_type)                                                            \
    TRACE_WITH(int, open##bits, (const char *path, int flags, ...), (path, flags, mode),          \
               TAKE_MODE;                                                                         \
               DIVERT(AT_FDCWD, path), paths_note_open(AT_FDCWD, path, flags))                    \
    TRACE_WITH(int, openat##bits, (int at, const char *path, int flags, ...),                     \
               (at, path, flags, mode), TAKE_MODE;                                                \
               DIVERT(at, path), paths_note_open(at, path, flags))                                \
    TRACE_PATH(int, __open##bits##_2, AT_FDCWD, (const char *path, int flags), (path, flags),     \
               paths_note_open(AT_FDCWD, path, flags))                                            \
    TRACE_PATH(int, __openat##bits##_2, at, (int at, const char *path, int flags),                \
               (at, path, flags), paths_note_open(at, path, flags))                               \
    TRACE_PATH(int, creat##bits, AT_FDCWD, (const char *path, mode_t mode), (path, mode),         \
               note_stream(path, "w"))                                                            \
    TRACE_PATH(FILE *, fopen##bits, AT_FDCWD, (const char *path, const char *mode), (path, mode), \
               note_stream(path, mode))                                                           \
    TRACE_PATH(FILE *, freopen##bits, AT_FDCWD,                                                   \
               (const char *path, const char *mode, FILE *stream), (path, mode, stream),          \
               note_stream(path, mode))                                                           \
    TRACE_PATH(int, truncate##bits, AT_FDCWD, (const char *path, offset_type size), (path, size), \
               paths_note_open(AT_FDCWD, path, O_WRONLY))                                         \
    TRACE_TEMPORARY(int, mkstemp##bits, (char *path), (path))                                     \
    TRACE_TEMPORARY(int, mkostemp##bits, (char *path, int flags), (path, flags))                  \
    TRACE_TEMPORARY(int, mkstemps##bits, (char *path, int suffix), (path, suffix))                \
    TRACE_TEMPORARY(int, mkostemps##bits, (char *path, int suffix, int flags),                    \
                    (path, suffix, flags))

TRACE_FILES(, long)
TRACE_FILES(64, int64_t)
TRACE_TEMPORARY(char *, mkdtemp, (char *path), (path))
TRACE(FILE *, setmntent, (const char *path, const char *mode), (path, mode),
      note_stream(path, mode))
TRACE(void *, catopen, (const char *path, int flags), (path, flags),
      paths_note(TRACE_READ, AT_FDCWD, path))
TRACE(int, posix_spawn_file_actions_addopen,
      (void *actions, int fd, const char *path, int flags, mode_t mode),
      (actions, fd, path, flags, mode), paths_note_open(AT_FDCWD, path, flags))

/* Looking. With an empty path, the call is about a descriptor whose opening has been noted. */

#define TRACE_LOOKING(type, name, at, parameters, arguments) \
    TRACE_PATH(type, name, at, parameters, arguments, if (path && *path) LOOK(at, path))

/* Programs built for glibc before 2.33, as conda's are, call the __xstat family. dlsym cannot find
 * libc's own. */
#define TRACE_OLD_STATUS(name, parameters, ...) \
    DEFINE(int, name, parameters)               \
    {                                           \
        (void)version;                          \
        return traced_fstatat(__VA_ARGS__);     \
    }

#define TRACE_STATUS(bits)                                                                        \
    TRACE_LOOKING(int, stat##bits, AT_FDCWD, (const char *path, void *status), (path, status))    \
    TRACE_LOOKING(int, lstat##bits, AT_FDCWD, (const char *path, void *status), (path, status))   \
    TRACE_LOOKING(int, statvfs##bits, AT_FDCWD, (const char *path, void *status), (path, status)) \
    TRACE_LOOKING(int, fstatat##bits, at, (int at, const char *path, void *status, int flags),    \
                  (at, path, status, flags))

#define TRACE_OLD_STATUSES(bits)                                                                   \
    TRACE_OLD_STATUS(__xstat##bits, (int version, const char *path, void *status), AT_FDCWD, path, \
                     status, 0)                                                                    \
    TRACE_OLD_STATUS(__lxstat##bits, (int version, const char *path, void *status), AT_FDCWD,      \
                     path, status, AT_SYMLINK_NOFOLLOW)                                            \
    TRACE_OLD_STATUS(__fxstatat##bits,                                                             \
                     (int version, int at, const char *path, void *status, int flags), at, path,   \
                     status, flags)

TRACE_STATUS()
TRACE_STATUS(64)
#ifdef __LP64__ /* Elsewhere the version changes the layout. */
TRACE_OLD_STATUSES()
TRACE_OLD_STATUSES(64)
#endif

TRACE_LOOKING(int, statx, at, (int at, const char *path, int flags, unsigned mask, void *status),
              (at, path, flags, mask, status))
TRACE_LOOKING(int, access, AT_FDCWD, (const char *path, int mode), (path, mode))
TRACE_LOOKING(int, eaccess, AT_FDCWD, (const char *path, int mode), (path, mode))
TRACE_LOOKING(int, euidaccess, AT_FDCWD, (const char *path, int mode), (path, mode))
TRACE_LOOKING(int, faccessat, at, (int at, const char *path, int mode, int flags),
              (at, path, mode, flags))
TRACE_LOOKING(ssize_t, readlink, AT_FDCWD, (const char *path, char *target, size_t size),
              (path, target, size))
TRACE_LOOKING(ssize_t, __readlink_chk, AT_FDCWD,
              (const char *path, char *target, size_t size, size_t room),
              (path, target, size, room))
TRACE_LOOKING(ssize_t, readlinkat, at, (int at, const char *path, char *target, size_t size),
              (at, path, target, size))
TRACE_LOOKING(ssize_t, __readlinkat_chk, at,
              (int at, const char *path, char *target, size_t size, size_t room),
              (at, path, target, size, room))
TRACE_LOOKING(char *, realpath, AT_FDCWD, (const char *path, char *real), (path, real))
TRACE_LOOKING(char *, __realpath_chk, AT_FDCWD, (const char *path, char *real, size_t room),
              (path, real, room))
TRACE_LOOKING(char *, canonicalize_file_name, AT_FDCWD, (const char *path), (path))
TRACE_LOOKING(int, chdir, AT_FDCWD, (const char *path), (path))
TRACE_LOOKING(int, chmod, AT_FDCWD, (const char *path, mode_t mode), (path, mode))
TRACE_LOOKING(int, fchmodat, at, (int at, const char *path, mode_t mode, int flags),
              (at, path, mode, flags))
TRACE_LOOKING(int, utime, AT_FDCWD, (const char *path, const void *times), (path, times))
TRACE_LOOKING(int, utimes, AT_FDCWD, (const char *path, const void *times), (path, times))
TRACE_LOOKING(int, utimensat, at, (int at, const char *path, const void *times, int flags),
              (at, path, times, flags))

/* Making and removing. */

static void note_link(int old_at, const char *old, int at, const char *path)
{
    paths_note(TRACE_READ, old_at, old);
    paths_note_creation(at, path);
}

static void note_rename(int old_at, const char *old, int at, const char *path)
{
    paths_note(TRACE_READ, old_at, old);
    paths_note(TRACE_CHANGED, old_at, old);
    /* What a folder holds is no more the test's own work than it was. */
    struct stat status;
    bool is_folder = fstatat(old_at, old, &status, 0) == 0 && S_ISDIR(status.st_mode);
    paths_note_open(at, path, O_WRONLY | O_CREAT | (is_folder ? 0 : O_TRUNC));
}

TRACE_PATH(int, unlink, AT_FDCWD, (const char *path), (path), paths_note_removal(AT_FDCWD, path))
TRACE_PATH(int, rmdir, AT_FDCWD, (const char *path), (path), paths_note_removal(AT_FDCWD, path))
TRACE_PATH(int, remove, AT_FDCWD, (const char *path), (path), paths_note_removal(AT_FDCWD, path))
TRACE_PATH(int, unlinkat, at, (int at, const char *path, int flags), (at, path, flags),
           paths_note_removal(at, path))
TRACE_PATH(int, mkdir, AT_FDCWD, (const char *path, mode_t mode), (path, mode),
           paths_note_creation(AT_FDCWD, path))
TRACE_PATH(int, mkdirat, at, (int at, const char *path, mode_t mode), (at, path, mode),
           paths_note_creation(at, path))
TRACE_PATH(int, mkfifo, AT_FDCWD, (const char *path, mode_t mode), (path, mode),
           paths_note_creation(AT_FDCWD, path))
/* A real file must not move to a stand-in, which is removed with the job's folder. It takes the
 * place of the hidden one instead. */
#define TRACE_MOVE(name, old_at, at, parameters, arguments, note)     \
    TRACE_WITH(int, name, parameters, arguments, DIVERT(old_at, old); \
               if (!for_old) paths_stop_hiding(at, path);             \
               DIVERT(at, path), note(old_at, old, at, path))

TRACE_MOVE(link, AT_FDCWD, AT_FDCWD, (const char *old, const char *path), (old, path), note_link)
TRACE_MOVE(linkat, old_at, at, (int old_at, const char *old, int at, const char *path, int flags),
           (old_at, old, at, path, flags), note_link)
TRACE_MOVE(rename, AT_FDCWD, AT_FDCWD, (const char *old, const char *path), (old, path),
           note_rename)
TRACE_MOVE(renameat, old_at, at, (int old_at, const char *old, int at, const char *path),
           (old_at, old, at, path), note_rename)
TRACE_MOVE(renameat2, old_at, at,
           (int old_at, const char *old, int at, const char *path, unsigned flags),
           (old_at, old, at, path, flags), note_rename)
TRACE_PATH(int, symlink, AT_FDCWD, (const char *old, const char *path), (old, path),
           paths_note_new_link(AT_FDCWD, path))
TRACE_PATH(int, symlinkat, at, (const char *old, int at, const char *path), (old, at, path),
           paths_note_new_link(at, path))
