#include "discover/walk.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "discover/build_systems.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

char *discovery_spelling(const char *root, const char *path)
{
    AUTO_FREE char *real = realpath(path, NULL);
    AUTO_FREE char *current = getcwd(NULL, 0);
    AUTO_FREE char *joined = path_join(current ? current : "/", path);
    AUTO_FREE char *written = path_normalise(joined);
    AUTO_FREE char *written_real = realpath(written, NULL);
    if (!real)
        return xstrdup(written);
    bool means_the_same = written_real && strcmp(written_real, real) == 0;
    return xstrdup(!path_is_within(root, real) && path_is_within(root, written) && means_the_same
                       ? written
                       : real);
}

bool discovery_is_first_sight(struct discovery *discovery, const char *path)
{
    char *real = realpath(path, NULL);
    if (!real || map_get(&discovery->seen, real)) {
        free(real);
        return false;
    }
    map_put(&discovery->seen, real, real);
    return true;
}

char *path_without_libs(const char *path)
{
    AUTO_FREE char *folder = path_folder(path);
    AUTO_FREE char *parent = path_folder(folder);
    const char *name = path_name(path), *relinked = text_after(name, "lt-");
    return strcmp(path_name(folder), ".libs") == 0 ? path_join(parent, relinked ? relinked : name)
                                                   : NULL;
}

char *discovery_file_spelling(const char *root, const char *path)
{
    AUTO_FREE char *spelling = discovery_spelling(root, path);
    AUTO_FREE char *outside = path_without_libs(spelling);
    return xstrdup(outside && access(outside, X_OK) == 0 ? outside : spelling);
}

bool discovery_excludes(const struct discovery *discovery, const char *path)
{
    AUTO_FREE char *relative = path_from(discovery->root, path);
    for (size_t i = 0; discovery->excludes && i < discovery->excludes->count; i++)
        if (text_matches_glob(relative, discovery->excludes->items[i]))
            return true;
    return false;
}

/* Folders of tools and of installed packages, which hold other people's tests. */
static bool is_foreign_folder(const char *path)
{
    static const char *const names[] = {"CMakeFiles", "__pycache__", "meson-private",
                                        "node_modules", NULL};
    return text_matches_any_glob(path_name(path), names) || path_exists_in(path, "pyvenv.cfg") ||
           path_exists_in(path, "conda-meta");
}

/* Where a walk is. */
struct position {
    const char *operand;
    const struct build_system *system_above; /* It has been asked about a folder above, or NULL. */
    bool is_in_build;
};

/* Takes over the build folder, which may be NULL. */
static void add_found(struct discovery *discovery, const char *path, struct position position,
                      struct build_folder *build)
{
    const char *operand = position.operand;
    ARRAY_PUSH(&discovery->found,
               (struct found_file){.path = discovery_file_spelling(discovery->root, path),
                                   .is_undeclared = position.is_in_build,
                                   .named = !operand,
                                   .operand = operand,
                                   .operand_is_default = operand && discovery->path_is_default,
                                   .build = build});
}

/* A build sees to those inside it, unless it lies among the sources. */
static bool build_at(struct discovery *discovery, const char *folder, struct error *error)
{
    const struct build_system *system = discovery->build_jobs ? build_system_at_top(folder) : NULL;
    AUTO_FREE char *top = system ? realpath(folder, NULL) : NULL;
    for (size_t i = 0; top && i < discovery->built.count; i++) {
        const char *built = discovery->built.items[i];
        if (text_equals(built, top) ||
            (path_is_within(built, top) && !path_exists_in(built, "config.status")))
            return true;
    }
    if (!top)
        return true;
    string_list_add(&discovery->built, top);
    return build_system_build(system, top, discovery->build_jobs, error);
}

bool discovery_build_around(struct discovery *discovery, const char *path, struct error *error)
{
    AUTO_FREE char *top = discovery->build_jobs ? build_system_top_above(path) : NULL;
    return !top || build_at(discovery, top, error);
}

/* A folder inside the operand that cannot be read is only worth a warning. */
static bool walk(struct discovery *discovery, const char *path, struct position position,
                 struct error *error)
{
    AUTO_FREE char *spelling = discovery_spelling(discovery->root, path);
    AUTO_STRING_LIST entries = {0};
    struct build_folder *build = NULL;
    if (!discovery_is_first_sight(discovery, spelling))
        return true;
    if (!build_at(discovery, spelling, error))
        return false;
    const struct build_system *system = build_system_of(spelling);
    bool is_covered = system == position.system_above && !path_exists_in(spelling, "config.status");
    if (system && !is_covered &&
        !build_folder_read(system, spelling, discovery->list_timeout_us, &build, error))
        return false;
    if (system && build_system_reads_subfolders(system))
        position.system_above = system;
    if (build && !discovery->build_jobs)
        build_folder_check_age(system, build, discovery->root, discovery->list_timeout_us);
    if (build) {
        add_found(discovery, spelling, position, build);
        position.is_in_build = true;
        if (!build->holds_sources)
            return true;
    }
    if (!file_list_folder(spelling, &entries)) {
        error_set_errno(error, "cannot read the folder %s", spelling);
        string_list_add(&discovery->warnings, error->message);
        return path != position.operand;
    }
    for (size_t i = 0; i < entries.count; i++) {
        AUTO_FREE char *entry = path_join(spelling, entries.items[i]);
        struct stat status;
        if (stat(entry, &status) < 0 || discovery_excludes(discovery, entry))
            continue;
        if (S_ISDIR(status.st_mode) && !is_foreign_folder(entry) &&
            !walk(discovery, entry, position, error))
            return false;
        if (S_ISREG(status.st_mode))
            add_found(discovery, entry, position, NULL);
    }
    return true;
}

bool discovery_add_path(struct discovery *discovery, const char *path, struct error *error)
{
    struct stat status;
    if (!discovery_build_around(discovery, path, error))
        return false;
    if (stat(path, &status) < 0)
        return strstr(path, "::")
                   ? error_set(error, "%s is not a file; give a test's id to --test", path)
                   : error_set_errno(error, "%s", path);
    if (S_ISDIR(status.st_mode)) {
        char *operand = discovery_spelling(discovery->root, path);
        string_list_add_owned(&discovery->operands, operand);
        return walk(discovery, operand, (struct position){operand}, error);
    }
    if (access(path, R_OK) < 0)
        return error_set_errno(error, "cannot read %s", path);
    if (!S_ISREG(status.st_mode))
        return error_set(error, "%s " NOT_A_SUITE, path);
    add_found(discovery, path, (struct position){0}, NULL);
    return true;
}

void discovery_release(struct discovery *discovery)
{
    for (size_t i = 0; i < discovery->found.count; i++) {
        free(discovery->found.items[i].path);
        if (discovery->found.items[i].build)
            build_folder_free(discovery->found.items[i].build);
    }
    free(discovery->found.items);
    map_release_with_values(&discovery->seen);
    string_list_release(&discovery->built);
    string_list_release(&discovery->warnings);
    string_list_release(&discovery->operands);
}
