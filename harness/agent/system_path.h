/* Tells the system's libraries from a project's own. */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <string.h>

/* True below /lib and /usr/lib, and their variants such as /lib64. */
static inline bool is_in_system_libraries(const char *path)
{
    if (strncmp(path, "/usr/", strlen("/usr/")) == 0)
        path += strlen("/usr");
    if (strncmp(path, "/lib", strlen("/lib")) != 0)
        return false;
    path += strlen("/lib");
    return path[strspn(path, "0123456789")] == '/';
}

/* False for the agent itself, and for the program and the vDSO, which have no path here. */
static inline bool is_own_library(const struct link_map *library)
{
    return library->l_ld != _DYNAMIC && strchr(library->l_name, '/') &&
           !is_in_system_libraries(library->l_name);
}
