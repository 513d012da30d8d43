#include "agent/trace/libraries.h"

#include "agent/system_path.h"
#include "agent/trace/notes.h"
#include "agent/trace/paths.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LOADER_CACHE "/etc/ld.so.cache"

static struct {
    size_t count; /* The loader adds to the end of its list. */
    unsigned long long removals;
    bool is_behind;
} noted;

static char program[PATH_MAX];

static const char *path_of(const struct dl_phdr_info *library)
{
    return library->dlpi_name[0] ? library->dlpi_name : program;
}

/* The strings of the dynamic section, which has the names of all symbols that are imported. */
static bool names_symbol(const struct dl_phdr_info *library, const ElfW(Phdr) * segment,
                         const char *ending)
{
    uintptr_t start = 0, size = 0;
    const ElfW(Dyn) *entry = (const ElfW(Dyn) *)(library->dlpi_addr + segment->p_vaddr);
    for (; entry->d_tag != DT_NULL; entry++) {
        start = entry->d_tag == DT_STRTAB ? entry->d_un.d_ptr : start;
        size = entry->d_tag == DT_STRSZ ? entry->d_un.d_val : size;
    }
    start += start < library->dlpi_addr ? library->dlpi_addr : 0;
    return start && memmem((const void *)start, size, ending, strlen(ending) + 1) != NULL;
}

static bool has_note_of_go(const struct dl_phdr_info *library, const ElfW(Phdr) * segment)
{
    static const char type_and_name[] = "\4\0\0\0Go\0";
    return memmem((const void *)(library->dlpi_addr + segment->p_vaddr), segment->p_filesz,
                  type_and_name, sizeof type_and_name) != NULL;
}

/* Frameworks in the system's libraries take the environment only to pass it on. An interpreter of
 * the system keeps its work in such a library. */
static bool may_read_environment(const char *path)
{
    const char *name = basename(path);
    bool is_of_system = strncmp(program, "/usr/bin/", strlen("/usr/bin/")) == 0;
    return strncmp(name, "harness-", strlen("harness-")) != 0 && !strstr(path, "/proc/") &&
           strncmp(name, "libc.so", strlen("libc.so")) != 0 && strncmp(name, "ld-", 3) != 0 &&
           (is_of_system || path == program || !is_in_system_libraries(path));
}

static void note_ways_past_libc(const struct dl_phdr_info *library)
{
    const char *path = path_of(library);
    for (size_t i = 0; i < library->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &library->dlpi_phdr[i];
        if (segment->p_type == PT_NOTE && has_note_of_go(library, segment))
            notes_add_doubt("runs Go code, which cannot be traced, in", path);
        if (segment->p_type == PT_DYNAMIC && may_read_environment(path) &&
            names_symbol(library, segment, "environ"))
            notes_add(TRACE_ENVIRONMENT, program, 0);
    }
}

static int note_library(struct dl_phdr_info *library, size_t size, void *place)
{
    (void)size;
    if (library->dlpi_subs != noted.removals)
        noted.count = 0;
    noted.removals = library->dlpi_subs;
    if (++*(size_t *)place <= noted.count)
        return 0;
    noted.count++;
    if (strchr(path_of(library), '/')) {
        paths_note(TRACE_READ, AT_FDCWD, path_of(library));
        note_ways_past_libc(library);
    }
    return 0;
}

void libraries_note_new(void)
{
    noted.is_behind = false;
    if (notes_header())
        dl_iterate_phdr(note_library, &(size_t){0});
}

void libraries_note_opened(void)
{
    if (noted.is_behind)
        libraries_note_new();
}

/* The folders in which the loader looks for this library's needs. The caller frees it. */
static Dl_serinfo *search_path_of(struct link_map *library)
{
    Dl_serinfo size, *path = NULL;
    if (library && dlinfo(library, RTLD_DI_SERINFOSIZE, &size) == 0 &&
        (path = malloc(size.dls_size))) {
        *path = size;
        dlinfo(library, RTLD_DI_SERINFO, path);
    }
    return path;
}

/* A new file in an earlier folder would be loaded instead. The cache stands for the system's. */
static void note_search(const Dl_serinfo *search, const char *name)
{
    paths_note(TRACE_READ, AT_FDCWD, LOADER_CACHE);
    for (unsigned i = 0; search && i < search->dls_cnt; i++) {
        char path[PATH_MAX];
        const Dl_serpath *folder = (const Dl_serpath *)search->dls_serpath + i;
        if (snprintf(path, sizeof path, "%s/%s", folder->dls_name, name) < PATH_MAX &&
            !is_in_system_libraries(path))
            paths_note(TRACE_READ, AT_FDCWD, path);
    }
}

void libraries_note_first(void)
{
    if (!notes_header() || readlink("/proc/self/exe", program, sizeof program - 1) < 0)
        return;
    libraries_note_new();
    struct link_map *first = _r_debug.r_map;
    Dl_serinfo *search = search_path_of(first);
    for (const struct link_map *each = first ? first->l_next : NULL; each; each = each->l_next)
        if (strchr(each->l_name, '/'))
            note_search(search, basename(each->l_name));
    free(search);
}

void libraries_note_opening(const char *name, const void *caller)
{
    struct link_map *library = NULL;
    if (!notes_header() || !name)
        return;
    if (strchr(name, '/')) {
        paths_note(TRACE_READ, AT_FDCWD, name);
    } else {
        dladdr1(caller, &(Dl_info){0}, (void **)&library, RTLD_DL_LINKMAP);
        Dl_serinfo *search = search_path_of(library ? library : _r_debug.r_map);
        note_search(search, name);
        free(search);
    }
    noted.is_behind = true;
}
