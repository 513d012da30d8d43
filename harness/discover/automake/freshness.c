#include "discover/automake/freshness.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/path.h"

#include <stdlib.h>
#include <string.h>

struct file {
    int64_t time_ns; /* 0 if it does not exist. */
    bool is_outdated;
    char name[];
};

static int64_t time_of(const struct freshness *freshness, const char *name)
{
    AUTO_FREE char *source = path_join(make_value(&freshness->answer->common, "srcdir"), name);
    AUTO_FREE char *in_build = path_join(freshness->folder, name);
    AUTO_FREE char *in_source = path_join(freshness->folder, source);
    int64_t time_ns = file_time_ns(in_build);
    return time_ns > 0 ? time_ns : file_time_ns(in_source);
}

/* A prerequisite that is no file says nothing, since it may be phony. Nor does a stamp, which is
 * there so that a file such as config.h can keep its time. */
static const struct file *look_at(struct freshness *freshness, const char *name)
{
    struct file *file = map_get(&freshness->files, name);
    AUTO_STRING_LIST needed = {0};
    if (file)
        return file;
    file = xcalloc(1, sizeof *file + strlen(name) + 1);
    map_put(&freshness->files, memcpy(file->name, name, strlen(name)), file);
    file->time_ns = time_of(freshness, name);
    make_add_prerequisites(&needed, freshness->answer, name);
    for (size_t i = 0; file->time_ns > 0 && i < needed.count && strcmp(needed.items[i], "|") != 0;
         i++) {
        if (strstr(path_name(needed.items[i]), "stamp"))
            continue;
        const struct file *input = look_at(freshness, needed.items[i]);
        file->is_outdated |= input->is_outdated || input->time_ns > file->time_ns;
    }
    return file;
}

bool freshness_is_stale(struct freshness *freshness, const char *target)
{
    const struct file *file = look_at(freshness, target);
    return file->time_ns > 0 ? file->is_outdated
                             : map_get(&freshness->answer->rules, target) != NULL;
}

void freshness_release(struct freshness *freshness)
{
    map_release_with_values(&freshness->files);
}
