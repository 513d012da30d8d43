#include "agent/trace/observe.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

static uint64_t mix(uint64_t state, uint64_t number)
{
    state = (state ^ number) * UINT64_C(0x9e3779b97f4a7c15);
    return state ^ state >> 29;
}

uint64_t observe_hash(const char *text, uint64_t seed)
{
    uint64_t state = mix(seed, 1);
    while (*text)
        state = mix(state, (unsigned char)*text++);
    return mix(state, 0);
}

uint64_t observe_stamp(const struct stat *status)
{
    uint64_t stamp = mix(mix(status->st_ino, 1), (uint64_t)status->st_size);
    stamp = mix(mix(stamp, (uint64_t)status->st_ctim.tv_sec), (uint64_t)status->st_ctim.tv_nsec);
    return mix(mix(stamp, (uint64_t)status->st_mtim.tv_sec), (uint64_t)status->st_mtim.tv_nsec) | 1;
}

static uint64_t hash_link(const char *path, size_t length)
{
    char target[length % PATH_MAX + 1];
    ssize_t size = readlink(path, target, sizeof target - 1);
    target[size < 0 ? 0 : size] = '\0';
    return observe_hash(target, 0);
}

struct look observe_look(const char *path)
{
    struct stat status;
    uint64_t of_link = 0;
    if (lstat(path, &status) < 0)
        return (struct look){0};
    if (S_ISLNK(status.st_mode)) {
        of_link = hash_link(path, (size_t)status.st_size);
        if (stat(path, &status) < 0)
            return (struct look){of_link, of_link};
    }
    uint64_t presence = mix(of_link, status.st_mode & (S_IFMT | S_IRWXU));
    uint64_t size = S_ISREG(status.st_mode) ? (uint64_t)status.st_size : 0;
    return (struct look){presence, mix(mix(presence, size), status.st_mode & ACCESSPERMS)};
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static bool has_extension(const char *name, const char *const *extensions)
{
    const char *dot = strrchr(name, '.');
    while (dot && *extensions && strcmp(dot, *extensions) != 0)
        extensions++;
    return dot && *extensions;
}

static bool starts_with_cache(const char *path)
{
    static const char *const names[] = {"__pycache__", ".pytest_cache", ".hypothesis",
                                        ".benchmarks", ".harness"};
    for (size_t i = 0; (*path == '_' || *path == '.') && i < sizeof names / sizeof *names; i++)
        if (starts_with(path, names[i]) && strchr("/", path[strlen(names[i])]))
            return true;
    return starts_with(path, "pytest-cache-files-");
}

bool observe_is_in_cache(const char *path)
{
    while (!starts_with_cache(path)) {
        if (!(path = strchr(path, '/')))
            return false;
        path++;
    }
    return true;
}

bool observe_is_by_product(const char *path)
{
    const char *name = basename(path);
    return has_extension(name, (const char *const[]){".gcda", ".profraw", NULL}) ||
           (starts_with(name, ".coverage") && strchr(".-", name[strlen(".coverage")]));
}

static bool may_be_module(const struct dirent64 *entry)
{
    static const char *const extensions[] = {".py",  ".pyc", ".so",       ".pth",
                                             ".egg", ".zip", ".egg-info", NULL};
    const char *name = entry->d_name;
    return name[0] != '.' && (entry->d_type != DT_REG || has_extension(name, extensions) ||
                              (starts_with(name, "test") &&
                               has_extension(name, (const char *const[]){".txt", ".rst", NULL})));
}

struct listing observe_listing(const char *path)
{
    static const char *const of_packages[] = {".dist-info", ".egg-info", NULL};
    _Alignas(struct dirent64) char entries[2048];
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct listing listing = {folder >= 0, folder >= 0, folder >= 0};
    for (ssize_t size; folder >= 0 && (size = getdents64(folder, entries, sizeof entries)) > 0;) {
        for (ssize_t offset = 0; offset < size;) {
            const struct dirent64 *entry = (const struct dirent64 *)(entries + offset);
            offset += entry->d_reclen;
            if (starts_with_cache(entry->d_name) || observe_is_by_product(entry->d_name))
                continue;
            /* A sum is the same in any order. */
            uint64_t hash = observe_hash(entry->d_name, entry->d_type == DT_DIR);
            listing.names += hash;
            listing.modules += may_be_module(entry) ? hash : 0;
            listing.packages += has_extension(entry->d_name, of_packages) ? hash : 0;
        }
    }
    if (folder >= 0)
        close(folder);
    return listing;
}
