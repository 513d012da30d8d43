#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/string_list.h"

#include <stdint.h>
#include <stdio.h>

/* Adds a file's bytes to `out`. Fails if it holds more than `limit`. */
MUST_CHECK bool file_read(const char *path, size_t limit, struct buffer *out, struct error *error);

/* Fails with a message that names the limit. */
MUST_CHECK bool file_check_size(const char *name, uint64_t bytes, uint64_t limit,
                                struct error *error);

/* Adds `length` bytes, or all that are left. On failure errno says why. */
MUST_CHECK bool file_read_up_to(int fd, uint64_t length, struct buffer *out);

/* The descriptor that a name such as /dev/stdin or /dev/fd/5 stands for, or -1. "-" stands for
 * `standard`. To open such a name anew would lose its offset, and fails for a socket. */
int file_inherited_descriptor(const char *path, int standard);

/* Closes a descriptor unless it is -1, which it then becomes. Leaves errno alone. */
void file_close(int *fd);
#define AUTO_CLOSE CLEANUP(file_close)

/* Adds up to `length` bytes from `offset`, and returns how many there were. */
size_t file_read_range(int fd, int64_t offset, size_t length, struct buffer *out);
int64_t file_size(int fd);

/* When it was last written, or 0 if it does not exist. */
int64_t file_time_ns(const char *path);

/* Calls `visit` with each line, without its newline, and the offset of the line's start. Only the
 * first 64 KiB of a line are passed, so memory is bounded whatever the file holds. */
void file_each_line(int fd, void (*visit)(void *context, const char *line, int64_t offset),
                    void *context);

MUST_CHECK bool file_write_all(int fd, const void *bytes, size_t length);
MUST_CHECK bool file_write(const char *path, const struct buffer *contents, struct error *error);

/* Adds the sorted names in a folder that do not start with a dot. On failure errno says why. */
bool file_list_folder(const char *path, struct string_list *names);

/* Removes a folder with all it holds, read-only parts too. It follows no link and crosses no
 * mount. */
void file_remove_tree(const char *path);

/* Leaves an empty private folder at `path`. If there is a folder already, it stays the same one. */
void file_make_empty_folder(const char *path);

/* TMPDIR, or else /tmp. */
const char *file_temporary_folder(void);

/* Makes a private folder there and returns its absolute path, or NULL with errno set. */
char *file_make_temporary_folder(void);

/* Writes `content` to a stream. It need not check for errors, since the stream remembers them. */
typedef void file_writer(const void *content, FILE *stream);

/* Replaces the file at `path` whole or not at all. "-" is standard output, and a device or pipe is
 * written in place. */
MUST_CHECK bool file_replace(const char *path, file_writer *writer, const void *content,
                             struct error *error);

/* Checks that file_replace could write there, and leaves nothing behind. */
MUST_CHECK bool file_can_replace(const char *path, struct error *error);
