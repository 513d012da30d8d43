/* Tells the system's libraries from a project's own. */
#pragma once

#include "agent/trace/tracer.h"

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

/* False for the agent and the tracer, and for the program and the vDSO, which have no path here. */
static inline bool is_own_library(const struct link_map *library)
{
    bool is_tracer = &harness_tracer && library->l_ld == harness_tracer.dynamic_section;
    return library->l_ld != _DYNAMIC && !is_tracer && strchr(library->l_name, '/') &&
           !is_in_system_libraries(library->l_name);
}
