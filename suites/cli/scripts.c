#include "scripts.h"

#include "base/memory.h"

#include <sys/stat.h>

void write_script(const char *path, const char *body)
{
    AUTO_FREE char *text = xformat("#!/bin/sh\n%s\n", body);
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        AUTO_FREE char *folder = xstrndup(path, (size_t)(slash - path));
        mkdir(folder, 0755);
    }
    write_file(path, text);
    cr_assert_eq(chmod(path, 0755), 0);
}
