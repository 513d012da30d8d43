#include "base/file.h"

#include "base/memory.h"
#include "base/path.h"
#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    CHUNK_BYTES = 64 * 1024
};

static bool refuse_size(const char *path, size_t limit, struct error *error)
{
    return error_set(error, "%s is larger than the limit of %g MiB", path,
                     (double)limit / (1024 * 1024));
}

static bool read_to_end(int fd, const char *path, size_t limit, struct buffer *out,
                        struct error *error)
{
    if (file_size(fd) > 0 && (uint64_t)file_size(fd) > limit)
        return refuse_size(path, limit, error);
    for (size_t total = 0; total <= limit;) {
        ssize_t length = read(fd, buffer_reserve(out, CHUNK_BYTES), CHUNK_BYTES);
        if (length == 0)
            return true;
        if (length < 0 && errno == EINTR)
            continue;
        if (length < 0)
            return error_set_errno(error, "cannot read %s", path);
        buffer_set_length(out, out->length + (size_t)length);
        total += (size_t)length;
    }
    return refuse_size(path, limit, error);
}

bool file_read(const char *path, size_t limit, struct buffer *out, struct error *error)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_set_errno(error, "cannot read %s", path);
    bool done = read_to_end(fd, path, limit, out, error);
    close(fd);
    return done;
}

bool file_read_input(size_t limit, struct buffer *out, struct error *error)
{
    return read_to_end(STDIN_FILENO, "standard input", limit, out, error);
}

bool file_read_text(const char *path, size_t limit, struct buffer *out, struct error *error)
{
    size_t kept = out->length;
    if (!file_read(path, limit, out, error))
        return false;
    size_t at = kept + (text_starts_with(out->data + kept, "\xef\xbb\xbf") ? 3 : 0);
    for (; at < out->length; at++)
        if (out->data[at] != '\r' || out->data[at + 1] != '\n')
            out->data[kept++] = out->data[at];
    buffer_set_length(out, kept);
    return true;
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
    if (fd < 0)
        return error_set_errno(error, "cannot write %s", path);
    bool done = file_write_all(fd, contents->data, contents->length) ||
                error_set_errno(error, "cannot write %s", path);
    close(fd);
    return done;
}

static void remove_entry(int parent, const char *name, dev_t device)
{
    struct stat status;
    if (unlinkat(parent, name, 0) == 0 || fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) < 0 ||
        !S_ISDIR(status.st_mode) || status.st_dev != device)
        return;
    fchmodat(parent, name, 0700, 0);
    int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *folder = fd < 0 ? NULL : fdopendir(fd);
    if (!folder)
        return;
    for (struct dirent *entry; (entry = readdir(folder));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            remove_entry(fd, entry->d_name, device);
    closedir(folder);
    unlinkat(parent, name, AT_REMOVEDIR);
}

void file_remove_tree(const char *path)
{
    struct stat status;
    /* A folder that is a mount point is not emptied. */
    if (rmdir(path) < 0 && errno != EBUSY && lstat(path, &status) == 0)
        remove_entry(AT_FDCWD, path, status.st_dev);
}

static bool is_written_in_place(const char *path)
{
    struct stat status;
    return text_starts_with(path, "/dev/fd/") || text_starts_with(path, "/dev/std") ||
           (stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode));
}

bool new_file_check(const char *path, struct error *error)
{
    struct new_file file;
    if (is_written_in_place(path))
        return access(path, W_OK) == 0 || error_set_errno(error, "cannot write %s", path);
    if (!new_file_open(&file, path, error))
        return false;
    new_file_abandon(&file);
    return true;
}

bool new_file_open(struct new_file *file, const char *path, struct error *error)
{
    struct stat status;
    *file = (struct new_file){0};
    if (strcmp(path, "-") == 0) {
        *file = (struct new_file){.stream = stdout, .path = xstrdup("standard output")};
        return true;
    }
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        return error_set(error, "cannot write %s: it is a folder", path);
    if (is_written_in_place(path)) {
        file->path = xstrdup(path);
        file->stream = fopen(path, "ae");
    } else {
        char *target = realpath(path, NULL); /* Replace what a link names, not the link. */
        file->path = target ? target : xstrdup(path);
        file->temporary = xformat("%s.%d.part", file->path, getpid());
        file->stream = fopen(file->temporary, "we");
    }
    if (file->stream)
        return true;
    error_set_errno(error, "cannot write %s", path);
    new_file_abandon(file);
    return false;
}

bool new_file_commit(struct new_file *file, struct error *error)
{
    bool done = fflush(file->stream) == 0 && !ferror(file->stream) &&
                (!file->temporary || rename(file->temporary, file->path) == 0);
    if (!done)
        error_set_errno(error, "cannot write %s", file->path);
    new_file_abandon(file);
    return done;
}

void new_file_abandon(struct new_file *file)
{
    if (file->stream && file->stream != stdout)
        fclose(file->stream);
    if (file->temporary)
        unlink(file->temporary);
    free(file->temporary);
    free(file->path);
    *file = (struct new_file){0};
}
