#include "discover/build_systems.h"

#include "base/path.h"
#include "discover/automake/automake.h"
#include "discover/cmake/ctest.h"
#include "discover/meson/meson.h"

static bool meson_has_configured(const char *folder)
{
    return path_exists_in(folder, "meson-info/intro-tests.json");
}

static bool cmake_has_configured(const char *folder)
{
    return path_exists_in(folder, "CTestTestfile.cmake");
}

static const struct build_system {
    bool (*has_configured)(const char *folder);
    enum convention convention;
    bool (*read)(struct build_folder *folder, int64_t limit_us, struct error *error);
    bool builds_in_sources;
} systems[] = {
    {meson_has_configured, CONVENTION_MESON, meson_read},
    {cmake_has_configured, CONVENTION_CTEST, ctest_read},
    {automake_has_configured, CONVENTION_AUTOMAKE, automake_read, true},
};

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
