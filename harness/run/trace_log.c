#include "run/trace_log.h"

#include "agent/trace/log.h"
#include "base/file.h"
#include "base/limits.h"
#include "base/text.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* The file is sparse, so room that is not used costs only address space. */
enum {
    FILE_BYTES = 64 << 20,
    ADDRESS_SPACE_SHARES = 16
};

static bool write_path(int fd, size_t offset, const char *path)
{
    return pwrite(fd, path, strnlen(path, PATH_MAX - 1), (off_t)offset) >= 0;
}

bool trace_log_open(struct trace_log *log, const char *tracer, const char *scratch)
{
    int64_t size = SMALLER(SMALLER(FILE_BYTES, limit_on(RLIMIT_FSIZE)),
                           limit_on(RLIMIT_AS) / ADDRESS_SPACE_SHARES);
    struct stat status;
    int fd = memfd_create(TRACE_FILE_NAME, MFD_CLOEXEC);
    if (fd < 0 || ftruncate(fd, size) < 0 || fstat(fd, &status) < 0 ||
        !write_path(fd, offsetof(struct trace_header, tracer), tracer) ||
        !write_path(fd, offsetof(struct trace_header, scratch), scratch)) {
        file_close(&fd);
        return false;
    }
    *log = (struct trace_log){xformat("%ju:/proc/%d/fd/%d", (uintmax_t)status.st_ino, getpid(), fd),
                              fd, (uint64_t)LARGER(size - (int64_t)TRACE_NOTES_OFFSET, 0)};
    return true;
}

bool trace_log_prepare_trial(struct trace_log *log, const char *own_folder,
                             const struct intervention *intervention)
{
    AUTO_BUFFER hidden = {0};
    bool is_hiding = intervention && intervention->noting != NOTING_EXPERIMENT;
    for (size_t i = 0; intervention && i < intervention->hidden.count; i++) {
        const char *path = intervention->hidden.items[i], *rest = text_after(path, JOB_OWN_FOLDER);
        if (hidden.length < TRACE_HIDDEN_BYTES - 2 * PATH_MAX)
            buffer_format(&hidden, "%s%s%c", rest ? own_folder : "", rest ? rest : path, '\0');
    }
    return write_path(log->fd, offsetof(struct trace_header, own_folder), own_folder) &&
           (hidden.length == 0 || (pwrite(log->fd, hidden.data, hidden.length,
                                          offsetof(struct trace_header, hidden)) > 0 &&
                                   pwrite(log->fd, &is_hiding, sizeof is_hiding,
                                          offsetof(struct trace_header, is_hiding)) > 0));
}

void trace_log_read(struct trace_log *log, struct trace *trace)
{
    struct trace_header header;
    size_t counters = offsetof(struct trace_header, tracer);
    if (pread(log->fd, &header, counters, 0) != (ssize_t)counters || !header.has_begun) {
        trace->gap = "could not be traced";
        return;
    }
    if (header.claimed_bytes > log->room || header.claimed_bytes < log->read_bytes) {
        trace->gap = "uses more files than harness can keep track of";
        return;
    }
    if (header.awaited > 0)
        trace->gap = "started a program that could not be traced";
    file_read_range(log->fd, (int64_t)(TRACE_NOTES_OFFSET + log->read_bytes),
                    header.claimed_bytes - log->read_bytes, &trace->notes);
    log->read_bytes = header.claimed_bytes;
}

void trace_log_close(struct trace_log *log)
{
    if (log->setting)
        close(log->fd);
    free(log->setting);
    *log = (struct trace_log){0};
}
