#include "base/path.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

char *path_join(const char *folder, const char *path)
{
    if (path[0] == '/')
        return xstrdup(path);
    return xformat("%s%s%s", folder, text_ends_with(folder, "/") ? "" : "/", path);
}

char *path_normalise(const char *path)
{
    AUTO_FREE char *copy = xstrdup(path);
    AUTO_STRING_LIST parts = {0};
    bool absolute = path[0] == '/';
    char *rest = copy;
    for (char *part; (part = strsep(&rest, "/"));) {
        bool up = strcmp(part, "..") == 0;
        if (up && parts.count > 0 && strcmp(parts.items[parts.count - 1], "..") != 0)
            free(parts.items[--parts.count]);
        else if (*part && strcmp(part, ".") != 0 && !(up && absolute))
            string_list_add(&parts, part);
    }
    if (parts.count == 0)
        return xstrdup(absolute ? "/" : ".");
    struct buffer out = {0};
    for (size_t i = 0; i < parts.count; i++)
        buffer_format(&out, "%s%s", i > 0 || absolute ? "/" : "", parts.items[i]);
    return buffer_detach(&out);
}

bool path_is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

char *path_absolute(const char *path)
{
    bool is_folder = path_is_folder(path);
    AUTO_FREE char *folder = is_folder ? xstrdup(path) : path_folder(path);
    AUTO_FREE char *real = realpath(folder, NULL);
    AUTO_FREE char *joined = NULL;
    if (real) {
        joined = path_join(real, is_folder ? "." : path_name(path));
    } else {
        AUTO_FREE char *current = getcwd(NULL, 0);
        joined = path_join(current ? current : "/", path);
    }
    return path_normalise(joined);
}

char *path_from(const char *root, const char *path)
{
    const char *rest = text_after(path, root);
    if (rest && *rest == '\0')
        return xstrdup(".");
    if (rest && text_ends_with(root, "/"))
        return xstrdup(rest);
    return xstrdup(rest && *rest == '/' ? rest + 1 : path);
}

bool path_is_within(const char *folder, const char *path)
{
    AUTO_FREE char *relative = path_from(folder, path);
    return relative[0] != '/';
}

bool path_is_installed(const char *path)
{
    return (path_is_within("/usr", path) && !path_is_within("/usr/src", path)) ||
           path_is_within("/lib", path) || strstr(path, "-packages/") ||
           strstr(path, "/lib/python3.");
}

char *path_folder(const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!slash)
        return xstrdup(".");
    return xstrndup(path, slash == path ? 1 : (size_t)(slash - path));
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static bool is_executable_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

char *path_search(const char *name)
{
    if (strchr(name, '/'))
        return is_executable_file(name) ? xstrdup(name) : NULL;
    const char *variable = getenv("PATH");
    AUTO_FREE char *folders = xstrdup(variable ? variable : "/usr/bin:/bin");
    char *rest = folders;
    for (char *folder; (folder = strsep(&rest, ":"));) {
        char *candidate = path_join(*folder ? folder : ".", name);
        if (is_executable_file(candidate))
            return candidate;
        free(candidate);
    }
    return NULL;
}

bool path_exists_in(const char *folder, const char *name)
{
    AUTO_FREE char *path = path_join(folder, name);
    return access(path, F_OK) == 0;
}
