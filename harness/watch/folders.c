#include "watch/folders.h"

#include "agent/trace/observe.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "discover/build_systems.h"

#include <fts.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct folder_watch {
    uv_fs_event_t event;
    struct folders *folders;
    bool is_in_tree, is_wanted, is_gone;
    char path[];
};

static const char *const side_files[] = {".#*",   "#*#",  "*~",    "*.sw?", "*.tmp", "*.part",
                                         "*.bak", "4913", "*.log", ".git",  NULL};

/* Installed things change too rarely, and these folders too often, to be worth a watch. */
static const char *const far_folders[] = {
    "/",     "/tmp",  "/var/tmp", "/dev*",       "/etc*",         "/bin", "/sbin",
    "/lib*", "/usr*", "/run*",    "*-packages*", "*/lib/python*", NULL};

static bool is_within_any(const struct string_list *tops, const char *path)
{
    for (size_t i = 0; i < tops->count; i++)
        if (path_is_within(tops->items[i], path))
            return true;
    return false;
}

/* Of a build's own files, only these two matter. They tell that it was configured anew. */
static bool is_output(const struct folders *folders, const char *path)
{
    return is_within_any(&folders->outputs, path) && !string_list_has(&folders->outputs, path) &&
           !text_equals(path_name(path), "Makefile") &&
           !text_equals(path_name(path), "build.ninja");
}

static void hear(uv_fs_event_t *event, const char *name, int events, int status)
{
    struct folder_watch *watch = (struct folder_watch *)event;
    struct folders *folders = watch->folders;
    AUTO_FREE char *path = path_join(watch->path, name ? name : "");
    (void)status;
    /* libuv gives a folder's own name when that is removed, after which the watch is dead. */
    watch->is_gone |= events & UV_RENAME && text_equals(path_name(path), path_name(watch->path));
    if (observe_is_in_cache(path) || observe_is_by_product(path) || is_output(folders, path))
        return;
    if (map_get(&folders->used, path) ||
        (watch->is_in_tree && !text_matches_any_glob(path_name(path), side_files)))
        folders->changed(folders->context, path);
}

static void free_handle(uv_handle_t *handle)
{
    free(handle);
}

/* Returns whether it is new. */
static bool watch_folder(struct folders *folders, const char *path, bool is_in_tree)
{
    struct folder_watch *watch = map_get(&folders->watches, path);
    bool is_new = !watch;
    if (is_new) {
        watch = xcalloc(1, sizeof *watch + strlen(path) + 1);
        watch->folders = folders;
        watch->is_gone = true;
        uv_fs_event_init(folders->loop, &watch->event);
        map_put(&folders->watches, memcpy(watch->path, path, strlen(path)), watch);
    }
    if (watch->is_gone) {
        uv_fs_event_stop(&watch->event);
        int status = uv_fs_event_start(&watch->event, hear, path, 0);
        watch->is_gone = status < 0;
        if (status == UV_ENOSPC || status == UV_EMFILE)
            folders->error = status;
    }
    watch->is_in_tree |= is_in_tree;
    watch->is_wanted = true;
    return is_new;
}

static void add_tree(struct folders *folders, const char *path)
{
    AUTO_FREE char *real = realpath(path, NULL);
    if (real && !string_list_has(&folders->trees, real))
        string_list_add(&folders->trees, real);
}

static void add_build(struct folders *folders, const char *top)
{
    if (string_list_has(&folders->builds, top))
        return;
    string_list_add(&folders->builds, top);
    AUTO_FREE char *given = build_system_sources(build_system_at_top(top), top);
    AUTO_FREE char *sources = given ? realpath(given, NULL) : NULL;
    if (sources && !path_is_within(top, sources)) {
        AUTO_FREE char *of_make = path_join(top, "Makefile"),
                       *of_ninja = path_join(top, "build.ninja");
        string_list_add(&folders->outputs, top);
        folders_add_used(folders, of_make);
        folders_add_used(folders, of_ninja);
    }
    add_tree(folders, sources ? sources : top);
}

void folders_add_tree(struct folders *folders, const char *path)
{
    AUTO_FREE char *top = build_system_top_above(path);
    AUTO_FREE char *folder = path_is_folder(path) ? xstrdup(path) : path_folder(path);
    if (top)
        add_build(folders, top);
    add_tree(folders, folder);
}

/* Returns whether it is new. */
static bool keep_used(struct folders *folders, const char *path)
{
    char *kept = map_get(&folders->used, path) ? NULL : xstrdup(path);
    if (kept)
        map_put(&folders->used, kept, kept);
    return kept != NULL;
}

/* Its folder may be replaced too. If that is missing, its making is all that will be heard. */
static void add_folder_of(struct folders *folders, const char *path)
{
    AUTO_FREE char *folder = path_folder(path);
    if (text_matches_any_glob(folder, far_folders) || !keep_used(folders, folder))
        return;
    AUTO_FREE char *top = build_system_top_above(folder);
    if (top)
        add_build(folders, top);
    if (!path_is_folder(folder))
        add_folder_of(folders, folder);
}

void folders_add_used(struct folders *folders, const char *path)
{
    AUTO_FREE char *given = path_normalise(path);
    if (!keep_used(folders, given))
        return;
    add_folder_of(folders, given);
    AUTO_FREE char *real = realpath(path, NULL);
    if (real)
        folders_add_used(folders, real);
}

static bool is_passed_over(struct folders *folders, const FTSENT *entry)
{
    const char *path = entry->fts_path;
    if (build_system_at_top(path))
        add_build(folders, path);
    return is_within_any(&folders->outputs, path) ||
           (entry->fts_level > 0 &&
            (entry->fts_name[0] == '.' || text_equals(entry->fts_name, "node_modules") ||
             observe_is_in_cache(entry->fts_name) || path_exists_in(path, "pyvenv.cfg") ||
             path_exists_in(path, "conda-meta")));
}

static bool watch_tree(struct folders *folders, const char *tree)
{
    AUTO_FREE char *top = xstrdup(tree); /* The walk may add to the list that holds it. */
    FTS *walk = fts_open((char *[]){top, NULL}, FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, NULL);
    bool has_new = false;
    for (FTSENT *entry; walk && (entry = fts_read(walk));) {
        if (entry->fts_info == FTS_D && is_passed_over(folders, entry))
            fts_set(walk, entry, FTS_SKIP);
        else if (entry->fts_info == FTS_D)
            has_new |= watch_folder(folders, entry->fts_path, true);
    }
    if (walk)
        fts_close(walk);
    return has_new;
}

static bool watch_folder_of_used(struct folders *folders, const char *path)
{
    AUTO_FREE char *folder = path_folder(path);
    const struct folder_watch *known = map_get(&folders->watches, folder);
    if ((known && known->is_wanted) || text_matches_any_glob(folder, far_folders) ||
        text_equals(folder, file_temporary_folder()) || is_output(folders, path) ||
        !path_is_folder(folder))
        return false;
    return watch_folder(folders, folder, false);
}

static void drop_unwanted(struct folders *folders)
{
    struct map kept = {0};
    for (size_t i = 0; i < folders->watches.capacity; i++) {
        struct folder_watch *watch = folders->watches.entries[i].value;
        if (watch && watch->is_wanted)
            map_put(&kept, watch->path, watch);
        else if (watch)
            uv_close((uv_handle_t *)&watch->event, free_handle);
        if (watch)
            watch->is_wanted = false;
    }
    map_release(&folders->watches);
    folders->watches = kept;
}

bool folders_update(struct folders *folders)
{
    bool has_new = false;
    for (size_t i = 0; i < folders->used.capacity; i++)
        if (folders->used.entries[i].key)
            has_new |= watch_folder_of_used(folders, folders->used.entries[i].key);
    for (size_t i = 0; i < folders->trees.count; i++)
        has_new |= watch_tree(folders, folders->trees.items[i]);
    drop_unwanted(folders);
    return has_new;
}

void folders_close(struct folders *folders)
{
    drop_unwanted(folders);
    map_release_with_values(&folders->used);
    string_list_release(&folders->trees);
    string_list_release(&folders->builds);
    string_list_release(&folders->outputs);
}
