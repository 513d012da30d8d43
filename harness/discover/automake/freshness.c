#include "discover/automake/freshness.h"

#include "base/file.h"
#include "base/path.h"

#include <stdlib.h>
#include <string.h>

struct file {
    int64_t time_ns; /* 0 if it does not exist. */
    bool is_outdated;
    char path[];
};

static int64_t time_of(const struct makefile *makefile, const char *name)
{
    AUTO_FREE char *source = path_join(make_value(&makefile->answer.common, "srcdir"), name);
    AUTO_FREE char *in_build = path_join(makefile->folder, name);
    AUTO_FREE char *in_source = path_join(makefile->folder, source);
    int64_t time_ns = file_time_ns(in_build);
    return time_ns > 0 ? time_ns : file_time_ns(in_source);
}

static const struct file *look_at(struct freshness *freshness, const struct makefile *makefile,
                                  const char *name);

/* A prerequisite that is no file says nothing, since it may be phony. Nor does a stamp, which is
 * there so that a file such as config.h can keep its time. */
static void follow_rule(struct freshness *freshness, const struct makefile *makefile,
                        const char *name, struct file *file)
{
    AUTO_STRING_LIST needed = {0};
    make_add_prerequisites(&needed, &makefile->answer, name);
    for (size_t i = 0; i < needed.count && strcmp(needed.items[i], "|") != 0; i++) {
        if (strstr(path_name(needed.items[i]), "stamp"))
            continue;
        const struct file *input = look_at(freshness, makefile, needed.items[i]);
        file->is_outdated |= input->is_outdated || input->time_ns > file->time_ns;
    }
}

static const struct file *look_at(struct freshness *freshness, const struct makefile *makefile,
                                  const char *name)
{
    AUTO_FREE char *joined = path_join(makefile->folder, name), *path = path_normalise(joined);
    struct file *file = map_get(&freshness->files, path);
    if (file)
        return file;
    file = xcalloc(1, sizeof *file + strlen(path) + 1);
    map_put(&freshness->files, memcpy(file->path, path, strlen(path)), file);
    if ((file->time_ns = time_of(makefile, name)) == 0)
        return file;
    follow_rule(freshness, makefile, name, file);
    for (const struct makefile *other = freshness->items;
         other < freshness->items + freshness->count; other++) {
        if (other == makefile || !path_is_within(other->folder, path))
            continue;
        AUTO_FREE char *name_there = path_from(other->folder, path);
        follow_rule(freshness, other, name_there, file);
    }
    return file;
}

void freshness_add_stale(struct freshness *freshness, struct string_list *paths)
{
    for (const struct makefile *each = freshness->items; each < freshness->items + freshness->count;
         each++) {
        for (size_t i = 0; i < each->goals.count; i++) {
            const struct file *file = look_at(freshness, each, each->goals.items[i]);
            if (file->is_outdated ||
                (file->time_ns == 0 && map_get(&each->answer.rules, each->goals.items[i])))
                string_list_add(paths, file->path);
        }
    }
}

void freshness_release(struct freshness *freshness)
{
    for (size_t i = 0; i < freshness->count; i++) {
        free(freshness->items[i].folder);
        make_answer_release(&freshness->items[i].answer);
        string_list_release(&freshness->items[i].goals);
    }
    free(freshness->items);
    map_release_with_values(&freshness->files);
}
