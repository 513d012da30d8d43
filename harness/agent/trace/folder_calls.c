/* The functions of libc that list folders. Those that walk do so with calls inside libc, so the
 * tracer first makes the same walk itself. */
#include "agent/trace/calls.h"
#include "agent/trace/notes.h"
#include "agent/trace/paths.h"

#include <dirent.h>
#include <fcntl.h>
#include <fts.h>
#include <ftw.h>
#include <glob.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_WALKED = 100000
};

#define LIST(at, path) paths_note(TRACE_LIST, at, path)

/* A link leads out of the tree only if the walk follows it, and then this one does too. */
static void note_tree(const char *path, enum trace_kind of_files, bool follows_links)
{
    int options = FTS_NOCHDIR | FTS_COMFOLLOW | (follows_links ? FTS_LOGICAL : FTS_PHYSICAL);
    FTS *walk =
        notes_header() && path ? fts_open((char *[]){(char *)path, NULL}, options, NULL) : NULL;
    size_t count = 0;
    for (FTSENT *entry; walk && ++count < MOST_WALKED && (entry = fts_read(walk));)
        if (entry->fts_info != FTS_DP)
            paths_note(entry->fts_info == FTS_D ? TRACE_LIST : of_files, AT_FDCWD, entry->fts_path);
    if (count == MOST_WALKED)
        notes_add_doubt("walks too many files in", path);
    if (walk)
        fts_close(walk);
}

static void note_trees(char *const *paths, int options)
{
    for (; *paths; paths++)
        note_tree(*paths, TRACE_LOOK, options & FTS_LOGICAL);
}

static void *list_for_glob(const char *path)
{
    LIST(AT_FDCWD, path);
    return opendir(path);
}

static struct dirent *read_for_glob(void *folder)
{
    return readdir(folder);
}

static void close_for_glob(void *folder)
{
    closedir(folder);
}

static int look_for_glob(const char *path, struct stat *status)
{
    paths_note(TRACE_LOOK, AT_FDCWD, path);
    return stat(path, status);
}

static void note_glob(const char *pattern, int flags)
{
    glob_t found = {.gl_opendir = list_for_glob,
                    .gl_readdir = read_for_glob,
                    .gl_closedir = close_for_glob,
                    .gl_stat = look_for_glob,
                    .gl_lstat = look_for_glob};
    if (flags & GLOB_ALTDIRFUNC || !notes_header())
        return;
    if (pattern[0] == '~')
        notes_add(TRACE_VARIABLE, "HOME", 0);
    glob(pattern, (flags & ~(GLOB_APPEND | GLOB_DOOFFS)) | GLOB_ALTDIRFUNC, NULL, &found);
    globfree(&found);
}

#define TRACE_FOLDERS(bits)                                                                \
    TRACE(int, scandir##bits, (const char *path, void *list, void *choose, void *compare), \
          (path, list, choose, compare), LIST(AT_FDCWD, path))                             \
    TRACE(int, scandirat##bits,                                                            \
          (int at, const char *path, void *list, void *choose, void *compare),             \
          (at, path, list, choose, compare), LIST(at, path))                               \
    TRACE(int, glob##bits, (const char *pattern, int flags, void *on_error, void *found),  \
          (pattern, flags, on_error, found), note_glob(pattern, flags))                    \
    TRACE(int, ftw##bits, (const char *path, void *visit, int most), (path, visit, most),  \
          note_tree(path, TRACE_LOOK, true))                                               \
    TRACE(int, nftw##bits, (const char *path, void *visit, int most, int flags),           \
          (path, visit, most, flags), note_tree(path, TRACE_LOOK, !(flags & FTW_PHYS)))    \
    TRACE(void *, fts##bits##_open, (char *const *paths, int options, void *compare),      \
          (paths, options, compare), note_trees(paths, options))

TRACE_FOLDERS()
TRACE_FOLDERS(64)
TRACE_WITH(void *, opendir, (const char *path), (path), DIVERT(AT_FDCWD, path),
           LIST(AT_FDCWD, path))
TRACE(void *, fdopendir, (int fd), (fd), LIST(fd, ""))
TRACE(ssize_t, getdents64, (int fd, void *entries, size_t size), (fd, entries, size), LIST(fd, ""))

/* A hidden path is listed only once the job has made its stand-in. */
static bool is_hidden_in(DIR *folder, const char *name)
{
    DIVERT(dirfd(folder), name);
    int errno_of_caller = errno;
    bool is_hidden = for_name && faccessat(AT_FDCWD, name, F_OK, AT_SYMLINK_NOFOLLOW) < 0;
    errno = errno_of_caller;
    return is_hidden;
}

#define SKIP_HIDDEN(bits)                                                                        \
    DECLARE_NEXT(readdir##bits);                                                                 \
    DEFINE(struct dirent##bits *, readdir##bits, (DIR * folder))                                 \
    {                                                                                            \
        struct dirent##bits *entry;                                                              \
        while ((entry = NEXT(readdir##bits)(folder)) &&                                          \
               entry->d_name[strspn(entry->d_name, ".")] && is_hidden_in(folder, entry->d_name)) \
            continue;                                                                            \
        return entry;                                                                            \
    }

SKIP_HIDDEN()
SKIP_HIDDEN(64)

/* A project's own translations are among its files. */
TRACE(char *, bindtextdomain, (const char *domain, const char *path), (domain, path),
      if (path && strncmp(path, "/usr/", strlen("/usr/")) != 0) note_tree(path, TRACE_READ, true))
