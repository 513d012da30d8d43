#include "discover/build_tool.h"

#include "base/file.h"
#include "base/process.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    SHOWN_ERROR_BYTES = 600
};

bool build_tool_run(const char *name, const char *const *arguments, const char *folder,
                    int64_t limit_us, struct buffer *output, struct error *error)
{
    AUTO_CLOSE int output_fd = memfd_create("output", MFD_CLOEXEC);
    AUTO_CLOSE int errors_fd = memfd_create("errors", MFD_CLOEXEC);
    AUTO_BUFFER explanation = {0};
    if (output_fd < 0 || errors_fd < 0)
        return error_set_errno(error, "cannot start %s", name);
    struct process_end end = process_run(
        &(struct helper){arguments, folder, PROCESS_NO_STREAM, output_fd, errors_fd}, limit_us);
    file_read_range(output_fd, 0, (size_t)file_size(output_fd), output);
    process_end_describe(&end, &explanation);
    if (file_size(errors_fd) > 0)
        buffer_start_line(&explanation);
    file_read_range(errors_fd, 0, SHOWN_ERROR_BYTES, &explanation);
    return process_end_is_clean(&end) || error_set(error, "%s %s", name, explanation.data);
}

/* The flags of a make above harness are not for this build. */
bool build_tool_show(const struct string_list *command, const char *folder, struct error *error)
{
    const char *lead[] = {"/usr/bin/env", "-u", "MAKEFLAGS"};
    AUTO_FREE const char **arguments = xcalloc(ARRAY_SIZE(lead) + command->count + 1, sizeof *lead);
    AUTO_BUFFER ending = {0};
    memcpy(arguments, lead, sizeof lead);
    memcpy(arguments + ARRAY_SIZE(lead), command->items, command->count * sizeof *lead);
    struct process_end end = process_run(
        &(struct helper){arguments, folder, PROCESS_NO_STREAM, STDERR_FILENO, STDERR_FILENO}, 0);
    process_end_describe(&end, &ending);
    return process_end_is_clean(&end) || error_set(error, "%s %s", command->items[0], ending.data);
}
