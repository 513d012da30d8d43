#pragma once

#include "base/buffer.h"
#include "base/error.h"

#include <stdint.h>
#include <stdio.h>

/* Adds a file's bytes to `out`. Fails if it holds more than `limit`. */
MUST_CHECK bool file_read(const char *path, size_t limit, struct buffer *out, struct error *error);

/* The same for standard input, which cannot always be opened again as /dev/stdin. */
MUST_CHECK bool file_read_input(size_t limit, struct buffer *out, struct error *error);

/* Like file_read, for what people write: drops a byte order mark and turns CRLF into LF. */
MUST_CHECK bool file_read_text(const char *path, size_t limit, struct buffer *out,
                               struct error *error);

/* Adds up to `length` bytes from `offset`, and returns how many there were. */
size_t file_read_range(int fd, int64_t offset, size_t length, struct buffer *out);
int64_t file_size(int fd);

/* Calls `visit` with each line, without its newline, and the offset of the line's start. Only the
 * first 64 KiB of a line are passed, so memory is bounded whatever the file holds. */
void file_each_line(int fd, void (*visit)(void *context, const char *line, int64_t offset),
                    void *context);

MUST_CHECK bool file_write_all(int fd, const void *bytes, size_t length);
MUST_CHECK bool file_write(const char *path, const struct buffer *contents, struct error *error);

/* Removes a folder with all it holds, read-only parts too. It follows no link and crosses no
 * mount. */
void file_remove_tree(const char *path);

/* A file that replaces `path` whole or not at all. "-" is standard output, and a device or pipe is
 * written in place. */
struct new_file {
    FILE *stream;
    char *path, *temporary;
};

/* Whether new_file_open would work, without leaving anything behind. */
MUST_CHECK bool new_file_check(const char *path, struct error *error);
MUST_CHECK bool new_file_open(struct new_file *file, const char *path, struct error *error);
MUST_CHECK bool new_file_commit(struct new_file *file, struct error *error);
void new_file_abandon(struct new_file *file);
