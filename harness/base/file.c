#include "base/file.h"

#include "base/memory.h"
#include "base/path.h"
#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    CHUNK_BYTES = 64 * 1024
};

bool file_check_size(const char *name, uint64_t bytes, uint64_t limit, struct error *error)
{
    bool is_huge = limit >= UINT64_C(1) << 30;
    return bytes <= limit ||
           error_set(error, "%s is larger than the limit of %g %s", name,
                     (double)limit / (is_huge ? 1 << 30 : 1 << 20), is_huge ? "GiB" : "MiB");
}

bool file_read_up_to(int fd, uint64_t length, struct buffer *out)
{
    for (ssize_t more = 1; length > 0 && more > 0; length -= (size_t)more) {
        size_t wanted = SMALLER(length, CHUNK_BYTES);
        while ((more = read(fd, buffer_reserve(out, wanted), wanted)) < 0 &&
               (errno == EINTR || errno == EAGAIN))
            poll(&(struct pollfd){fd, POLLIN}, 1, -1);
        if (more < 0)
            return false;
        buffer_set_length(out, out->length + (size_t)more);
    }
    return true;
}

bool file_read(const char *path, size_t limit, struct buffer *out, struct error *error)
{
    size_t before = out->length;
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0 && !file_check_size(path, (uint64_t)file_size(fd), limit, error))
        return false;
    if (fd < 0 || !file_read_up_to(fd, limit + 1, out))
        return error_set_errno(error, "cannot read %s", path);
    return file_check_size(path, out->length - before, limit, error);
}

int file_inherited_descriptor(const char *path, int standard)
{
    static const char *const names[] = {"/dev/stdin", "/dev/stdout", "/dev/stderr"};
    const char *digits =
        text_after(path, path[0] && path[1] == 'd' ? "/dev/fd/" : "/proc/self/fd/");
    unsigned number;
    for (size_t i = 0; i < ARRAY_SIZE(names); i++)
        if (strcmp(path, names[i]) == 0)
            return (int)i;
    if (digits && text_parse_count(digits, 0, INT_MAX, &number))
        return (int)number;
    return strcmp(path, "-") == 0 ? standard : -1;
}

void file_close(int *fd)
{
    int cause = errno;
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
    errno = cause;
}

size_t file_read_range(int fd, int64_t offset, size_t length, struct buffer *out)
{
    size_t done = 0;
    while (done < length) {
        ssize_t more =
            pread(fd, buffer_reserve(out, length - done), length - done, offset + (int64_t)done);
        if (more <= 0)
            break;
        buffer_set_length(out, out->length + (size_t)more);
        done += (size_t)more;
    }
    return done;
}

int64_t file_time_ns(const char *path)
{
    struct stat status;
    if (stat(path, &status) < 0)
        return 0;
    return LARGER(status.st_mtim.tv_sec * INT64_C(1000000000) + status.st_mtim.tv_nsec, 1);
}

int64_t file_size(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : 0;
}

void file_each_line(int fd, void (*visit)(void *context, const char *line, int64_t offset),
                    void *context)
{
    AUTO_BUFFER chunk = {0};
    AUTO_BUFFER line = {0};
    int64_t size = file_size(fd), offset = 0, line_offset = 0;
    while (offset < size &&
           file_read_range(fd, offset, (size_t)SMALLER(size - offset, CHUNK_BYTES), &chunk) > 0) {
        for (size_t at = 0; at < chunk.length;) {
            const char *newline = memchr(chunk.data + at, '\n', chunk.length - at);
            size_t length = newline ? (size_t)(newline - chunk.data) - at : chunk.length - at;
            buffer_add(&line, chunk.data + at, SMALLER(length, CHUNK_BYTES - line.length));
            at += length + 1;
            if (newline) {
                visit(context, buffer_text(&line), line_offset);
                buffer_set_length(&line, 0);
                line_offset = offset + (int64_t)at;
            }
        }
        offset += (int64_t)chunk.length;
        buffer_set_length(&chunk, 0);
    }
    if (line.length > 0)
        visit(context, line.data, line_offset);
}

bool file_write_all(int fd, const void *bytes, size_t length)
{
    for (size_t done = 0; done < length;) {
        ssize_t more = write(fd, (const char *)bytes + done, length - done);
        if (more < 0 && errno != EINTR)
            return false;
        done += (size_t)LARGER(more, 0);
    }
    return true;
}

bool file_write(const char *path, const struct buffer *contents, struct error *error)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    bool is_written = fd >= 0 && file_write_all(fd, contents->data, contents->length);
    return (fd >= 0 && close(fd) == 0 && is_written) ||
           error_set_errno(error, "cannot write %s", path);
}

const char *file_temporary_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

char *file_make_temporary_folder(void)
{
    AUTO_FREE char *path = path_join(file_temporary_folder(), "harness.XXXXXX");
    return mkdtemp(path) ? path_absolute(path) : NULL;
}

bool file_list_folder(const char *path, struct string_list *names)
{
    DIR *folder = opendir(path);
    if (!folder)
        return false;
    for (struct dirent *entry; (entry = readdir(folder));)
        if (entry->d_name[0] != '.')
            string_list_add(names, entry->d_name);
    closedir(folder);
    string_list_sort(names);
    return true;
}

static void empty_folder(int parent, const char *name, dev_t device);

static void remove_entry(int parent, const char *name, dev_t device)
{
    struct stat status;
    if (unlinkat(parent, name, 0) == 0 || fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) < 0 ||
        !S_ISDIR(status.st_mode) || status.st_dev != device)
        return;
    empty_folder(parent, name, device);
    unlinkat(parent, name, AT_REMOVEDIR);
}

static void empty_folder(int parent, const char *name, dev_t device)
{
    fchmodat(parent, name, 0700, 0);
    int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *folder = fd < 0 ? NULL : fdopendir(fd);
    if (!folder)
        return;
    for (struct dirent *entry; (entry = readdir(folder));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            remove_entry(fd, entry->d_name, device);
    closedir(folder);
}

void file_make_empty_folder(const char *path)
{
    struct stat status;
    if (lstat(path, &status) == 0 && S_ISDIR(status.st_mode)) {
        empty_folder(AT_FDCWD, path, status.st_dev);
        return;
    }
    unlink(path);
    mkdir(path, 0700);
}

void file_remove_tree(const char *path)
{
    struct stat status;
    /* A folder that is a mount point is not emptied. */
    if (rmdir(path) < 0 && errno != EBUSY && lstat(path, &status) == 0)
        remove_entry(AT_FDCWD, path, status.st_dev);
}
