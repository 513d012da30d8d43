#include "discover/build_systems.h"

#include "base/path.h"
#include "discover/automake/automake.h"
#include "discover/build_tool.h"
#include "discover/cmake/building.h"
#include "discover/cmake/ctest.h"
#include "discover/meson/meson.h"
#include "discover/ninja.h"

#include <stdlib.h>
#include <string.h>

static bool meson_has_configured(const char *folder)
{
    return path_exists_in(folder, "meson-info/intro-tests.json");
}

static bool cmake_has_configured(const char *folder)
{
    return path_exists_in(folder, "CTestTestfile.cmake");
}

/* These are the goals that `meson test` builds. */
static bool meson_build(const char *top, unsigned jobs, struct error *error)
{
    AUTO_STRING_LIST command = {0};
    string_list_add(&command, "ninja");
    string_list_format(&command, "-j%u", jobs);
    string_list_add(&command, "all");
    string_list_add(&command, "meson-test-prereq");
    return build_tool_show(&command, top, error);
}

static char *meson_find_changed(const char *top, int64_t limit_us)
{
    return ninja_find_changed(top, "all meson-test-prereq", limit_us);
}

static const struct build_system {
    bool (*has_configured)(const char *folder);
    const char *mark_of_top;
    enum convention convention;
    bool (*read)(struct build_folder *folder, int64_t limit_us, struct error *error);
    bool (*build)(const char *top, unsigned jobs, struct error *error);
    char *(*find_sources)(const char *top);
    char *(*find_changed)(const char *top, int64_t limit_us); /* NULL if `read` sees to that. */
    bool builds_in_sources;
} systems[] = {
    {meson_has_configured, "meson-info", CONVENTION_MESON, meson_read, meson_build,
     meson_find_sources, meson_find_changed},
    {cmake_has_configured, "CMakeCache.txt", CONVENTION_CTEST, ctest_read, cmake_build,
     cmake_find_sources, cmake_find_changed},
    {automake_has_configured, "config.status", CONVENTION_AUTOMAKE, automake_read, automake_build,
     automake_find_sources, NULL, true},
};

/* Autoconf alone also leaves a config.status. */
const struct build_system *build_system_at_top(const char *folder)
{
    for (const struct build_system *each = systems; each < systems + ARRAY_SIZE(systems); each++)
        if (path_exists_in(folder, each->mark_of_top) &&
            (!each->builds_in_sources || each->has_configured(folder)))
            return each;
    return NULL;
}

char *build_system_top_above(const char *path)
{
    char *folder = path_absolute(path);
    while (*folder && !build_system_at_top(folder))
        *strrchr(folder, '/') = '\0';
    if (*folder)
        return folder;
    free(folder);
    return NULL;
}

char *build_system_sources(const struct build_system *system, const char *top)
{
    return system->find_sources(top);
}

bool build_system_build(const struct build_system *system, const char *top, unsigned jobs,
                        struct error *error)
{
    return system->build(top, jobs, error) ||
           error_set(error, "cannot build %s: %s", top, error->message);
}

void build_folder_check_age(const struct build_system *system, struct build_folder *folder,
                            const char *root, int64_t limit_us)
{
    AUTO_FREE char *changed =
        system->find_changed ? system->find_changed(folder->top, limit_us) : NULL;
    if (!changed)
        return;
    AUTO_FREE char *path = path_normalise(changed), *shown = path_from(root, path);
    string_list_format(&folder->notices, "out of date, since %s has changed; --build builds first",
                       shown);
}

const struct build_system *build_system_of(const char *folder)
{
    for (size_t i = 0; i < ARRAY_SIZE(systems); i++)
        if (systems[i].has_configured(folder))
            return &systems[i];
    return NULL;
}

bool build_system_reads_subfolders(const struct build_system *system)
{
    return system->builds_in_sources;
}

bool build_folder_read(const struct build_system *system, const char *path, int64_t limit_us,
                       struct build_folder **folder, struct error *error)
{
    *folder = NULL;
    struct build_folder *read = xcalloc(1, sizeof *read);
    read->path = xstrdup(path);
    read->convention = system->convention;
    read->holds_sources = system->builds_in_sources;
    bool is_read = system->read(read, limit_us, error);
    if (!read->top)
        read->top = xstrdup(path);
    if (is_read && read->count > 0)
        *folder = read;
    else
        build_folder_free(read);
    return is_read || error_set(error, "cannot take the tests of the build folder %s: %s", path,
                                error->message);
}
