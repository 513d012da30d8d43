#include "discover/automake/freshness.h"

#include "base/memory.h"
#include "base/path.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

struct file {
    bool exists, is_outdated;
    struct timespec time;
    char name[];
};

static bool is_newer(const struct timespec *one, const struct timespec *other)
{
    return one->tv_sec != other->tv_sec ? one->tv_sec > other->tv_sec
                                        : one->tv_nsec > other->tv_nsec;
}

static void read_time(const struct freshness *freshness, struct file *file)
{
    AUTO_FREE char *source =
        path_join(make_value(&freshness->answer->common, "srcdir"), file->name);
    AUTO_FREE char *in_build = path_join(freshness->folder, file->name);
    AUTO_FREE char *in_source = path_join(freshness->folder, source);
    struct stat status;
    if ((file->exists = stat(in_build, &status) == 0 || stat(in_source, &status) == 0))
        file->time = status.st_mtim;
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
    read_time(freshness, file);
    make_add_prerequisites(&needed, freshness->answer, name);
    for (size_t i = 0; file->exists && i < needed.count && strcmp(needed.items[i], "|") != 0; i++) {
        if (strstr(path_name(needed.items[i]), "stamp"))
            continue;
        const struct file *input = look_at(freshness, needed.items[i]);
        file->is_outdated |= input->is_outdated || is_newer(&input->time, &file->time);
    }
    return file;
}

bool freshness_is_stale(struct freshness *freshness, const char *target)
{
    const struct file *file = look_at(freshness, target);
    return file->exists ? file->is_outdated : map_get(&freshness->answer->rules, target) != NULL;
}

void freshness_release(struct freshness *freshness)
{
    map_release_with_values(&freshness->files);
}
