#include "discover/cmake/building.h"

#include "base/file.h"
#include "base/map.h"
#include "base/path.h"
#include "base/text.h"
#include "discover/build_tool.h"
#include "discover/cmake/query.h"
#include "discover/ninja.h"

#include <fts.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    LARGEST_FILE = 64 << 20
};

bool cmake_build(const char *top, unsigned jobs, struct error *error)
{
    AUTO_FREE char *own = cmake_cache_value(top, "CMAKE_COMMAND");
    const char *configuration = getenv("CMAKE_CONFIG_TYPE");
    AUTO_STRING_LIST command = {0};
    string_list_add(&command, access(own, X_OK) == 0 ? own : "cmake");
    string_list_add(&command, "--build");
    string_list_add(&command, ".");
    string_list_format(&command, "-j%u", jobs);
    if (configuration && *configuration) {
        string_list_add(&command, "--config");
        string_list_add(&command, configuration);
    }
    return build_tool_show(&command, top, error);
}

char *cmake_find_sources(const char *top)
{
    return cmake_cache_value(top, "CMAKE_HOME_DIRECTORY");
}

/* With Makefiles, a dry run says little. But the compiler's lists of inputs lie beside the objects.
 */
struct search {
    struct map times; /* By path. */
    char *changed;
};

struct file_time {
    int64_t ns;
    char path[];
};

static void compare(struct search *search, const char *folder, const char *input, int64_t built_ns)
{
    AUTO_FREE char *path = path_join(folder, input);
    struct file_time *time = map_get(&search->times, path);
    if (!time) {
        time = xcalloc(1, sizeof *time + strlen(path) + 1);
        time->ns = file_time_ns(path);
        map_put(&search->times, memcpy(time->path, path, strlen(path)), time);
    }
    if (!search->changed && built_ns > 0 && time->ns > built_ns)
        search->changed = xstrdup(path);
}

/* It has "OBJECT: INPUT INPUT", with a backslash before a newline and before a name's blank. */
static void read_inputs(struct search *search, const char *folder, const char *list)
{
    AUTO_FREE char *object = xstrndup(list, strlen(list) - strlen(".d"));
    int64_t built_ns = file_time_ns(object);
    AUTO_BUFFER text = {0};
    AUTO_BUFFER name = {0};
    const char *at = file_read(list, LARGEST_FILE, &text, NULL)
                         ? text_after_mark(buffer_text(&text), ": ")
                         : NULL;
    for (; at && *at; at++) {
        if (*at == '\\' && at[1] && strchr(" #", at[1])) {
            buffer_add_char(&name, *++at);
        } else if (!strchr("\\ \n", *at)) {
            buffer_add_char(&name, *at);
        } else if (name.length > 0) {
            compare(search, folder, name.data, built_ns);
            buffer_set_length(&name, 0);
        }
    }
}

/* A target's folder is FOLDER/CMakeFiles/NAME.dir, and its compiler runs in FOLDER. */
static void look_at_target(struct search *search, char *target)
{
    AUTO_FREE char *files = path_folder(target), *folder = path_folder(files);
    FTS *walk = fts_open((char *[]){target, NULL}, FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, NULL);
    for (const FTSENT *entry; walk && !search->changed && (entry = fts_read(walk));)
        if (text_ends_with(entry->fts_path, ".o.d"))
            read_inputs(search, folder, entry->fts_path);
    if (walk)
        fts_close(walk);
}

/* The first list of this file has what CMake read, each name in quotes on a line. */
static void look_at_scripts(struct search *search, const char *top)
{
    AUTO_FREE char *path = path_join(top, "CMakeFiles/Makefile.cmake");
    AUTO_BUFFER text = {0};
    int64_t configured_ns = file_time_ns(path);
    char *rest = file_read(path, LARGEST_FILE, &text, NULL)
                     ? (char *)text_after_mark(buffer_text(&text), "set(CMAKE_MAKEFILE_DEPENDS\n")
                     : NULL;
    for (char *line; (line = strsep(&rest, "\n")) && strsep(&line, "\"") && line;)
        if (*line == '/')
            compare(search, top, strsep(&line, "\""), configured_ns);
}

/* With CONFIGURE_DEPENDS, Ninja always has another reason to run CMake, and gives only that. */
static void look_at_scripts_of_ninja(struct search *search, const char *top, int64_t limit_us)
{
    const char *query[] = {"ninja", "-t", "query", "build.ninja", NULL};
    AUTO_FREE char *path = path_join(top, "build.ninja");
    AUTO_BUFFER text = {0};
    if (!path_exists_in(top, "CMakeFiles/cmake.verify_globs") ||
        !build_tool_run("ninja", query, top, limit_us, &text, NULL))
        return;
    for (char *rest = text.data, *line; (line = strsep(&rest, "\n"));)
        if (text_starts_with(line, "    | ") && !strstr(line, "CMakeFiles/"))
            compare(search, top, line + strlen("    | "), file_time_ns(path));
}

static void look_at_makefiles(struct search *search, const char *top)
{
    AUTO_FREE char *list = path_join(top, "CMakeFiles/TargetDirectories.txt");
    AUTO_BUFFER targets = {0};
    look_at_scripts(search, top);
    if (file_read(list, LARGEST_FILE, &targets, NULL))
        for (char *rest = targets.data, *line; (line = strsep(&rest, "\n")) && *line;)
            look_at_target(search, line);
}

char *cmake_find_changed(const char *top, int64_t limit_us)
{
    struct search search = {0};
    if (!path_exists_in(top, "build.ninja"))
        look_at_makefiles(&search, top);
    else if (!(search.changed = ninja_find_changed(top, "all", limit_us)))
        look_at_scripts_of_ninja(&search, top, limit_us);
    map_release_with_values(&search.times);
    return search.changed;
}
