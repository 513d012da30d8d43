#include "changes/world.h"

#include "agent/trace/observe.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/path.h"
#include "base/text.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    CHUNK_BYTES = 1 << 20,
    LARGEST_SCRIPT = 1 << 20,
    COARSEST_CLOCK_S = 2, /* Within this time a file may be written again under the same stamp. */
    NOT_A_FILE = 1,
    UNREADABLE = 2
};

/* Reading a larger file could take longer than the tests, so its stamp stands for it. */
#define LARGEST_READ (INT64_C(4) << 30)

static const char *const unsteady_variables[] = {
    /* Of a shell or a terminal. */
    "_", "OLDPWD", "PWD", "SHLVL", "HOSTNAME", "TERM*", "COLORTERM", "SSH_*", "TMUX*", "STY",
    "WINDOW", "WINDOWID", "*_SESSION_*", "XDG_VTNR", "XAUTHORITY", "GPG_TTY", "GNOME_TERMINAL_*",
    "KONSOLE_*", "KITTY_*", "WEZTERM_*", "ALACRITTY_*", "VSCODE_*", "WSL_INTEROP", "INVOCATION_ID",
    "JOURNAL_STREAM", "SYSTEMD_EXEC_PID", "MAKEFLAGS", "MFLAGS", "MAKELEVEL", "MAKE_TERM*",
    /* Of a CI system. */
    "GITHUB_*", "RUNNER_*", "ACTIONS_*", "CI_*", "GITLAB_*", "BUILDKITE_*", "CIRCLE_*", "JENKINS_*",
    "BUILD_ID", "BUILD_NUMBER", "BUILD_TAG", "BUILD_URL", "EXECUTOR_NUMBER", "GIT_COMMIT",
    "SLURM_*", NULL};

struct file {
    uint64_t stamp, content;
    bool is_seen;    /* Otherwise the two are only what a record says. */
    bool is_settled; /* Another write would have changed the stamp. */
    bool is_searched;
    struct string_list unsteady_variables;
    char name[];
};

const char *world_name_of(const struct world *world, const char *path)
{
    const char *rest = text_after(path, world->root);
    return !rest ? path : *rest == '/' ? rest + 1 : *rest == '\0' ? "." : path;
}

char *world_path_of(const struct world *world, const char *name)
{
    return text_equals(name, ".") ? xstrdup(world->root) : path_join(world->root, name);
}

uint64_t world_hash_text(const struct world *world, const char *text, uint64_t seed)
{
    size_t length = strlen(world->root);
    for (const char *root; (root = strstr(text, world->root)); text = root + length)
        seed = hash_bytes(text, (size_t)(root - text), seed);
    return hash_text(text, seed);
}

static struct file *file_named(struct world *world, const char *name)
{
    struct file *file = map_get(&world->files, name);
    if (!file) {
        file = xcalloc(1, sizeof *file + strlen(name) + 1);
        map_put(&world->files, memcpy(file->name, name, strlen(name)), file);
    }
    return file;
}

static uint64_t read_content(const char *path, uint64_t stamp)
{
    static char chunk[CHUNK_BYTES];
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct hasher *hasher = hasher_new();
    struct stat after;
    ssize_t size = -1;
    while (fd >= 0 && (size = read(fd, chunk, sizeof chunk)) > 0)
        hasher_add(hasher, chunk, (size_t)size);
    uint64_t content = hasher_finish(hasher);
    if (size < 0)
        return UNREADABLE;
    return fstat(fd, &after) == 0 && observe_stamp(&after) == stamp ? content : USE_UNKNOWN;
}

static void look_again(const struct world *world, struct file *file)
{
    AUTO_FREE char *path = world_path_of(world, file->name);
    struct stat status;
    uint64_t stamp = stat(path, &status) == 0 ? observe_stamp(&status) : 0;
    file->is_seen = true;
    if (stamp == file->stamp)
        return;
    file->is_settled = stamp != 0 && status.st_ctime + COARSEST_CLOCK_S < time(NULL);
    file->stamp = stamp;
    if (stamp == 0 || !S_ISREG(status.st_mode))
        file->content = stamp == 0 ? 0 : NOT_A_FILE;
    else
        file->content = status.st_size > LARGEST_READ ? stamp : read_content(path, stamp);
}

static uint64_t variable_names(void)
{
    AUTO_STRING_LIST names = {0};
    uint64_t sum = 0;
    world_add_steady_variables(&names);
    for (size_t i = 0; i < names.count; i++)
        sum += hash_text(names.items[i], 0);
    return sum;
}

uint64_t world_value(struct world *world, enum use_kind kind, const char *name)
{
    if (kind == USE_VARIABLE)
        return getenv(name) ? world_hash_text(world, getenv(name), 0) : 0;
    if (kind == USE_VARIABLE_NAMES)
        return variable_names();
    if (kind == USE_CONTENT || kind >= USE_SHAPE) {
        struct file *file = file_named(world, name);
        if (!file->is_seen)
            look_again(world, file);
        return file->content;
    }
    AUTO_FREE char *path = world_path_of(world, name);
    if (kind == USE_LOOK || kind == USE_PRESENCE)
        return kind == USE_LOOK ? observe_look(path).whole : observe_look(path).presence;
    struct listing listing = observe_listing(path);
    return kind == USE_NAMES          ? listing.names
           : kind == USE_MODULE_NAMES ? listing.modules
                                      : listing.packages;
}

uint64_t world_content_at(struct world *world, const char *name, uint64_t stamp)
{
    if (stamp == 0)
        return 0;
    struct file *file = file_named(world, name);
    if (file->stamp != stamp)
        look_again(world, file);
    return file->stamp == stamp ? file->content : USE_UNKNOWN;
}

uint64_t world_stamp_proving(const struct world *world, const char *name, uint64_t content)
{
    const struct file *file = map_get(&world->files, name);
    return file && file->is_settled && file->content == content ? file->stamp : 0;
}

void world_trust_stamp(struct world *world, const char *name, uint64_t content, uint64_t stamp)
{
    struct file *file = stamp != 0 ? file_named(world, name) : NULL;
    if (!file || file->is_seen)
        return;
    file->stamp = stamp;
    file->content = content;
    file->is_settled = true;
}

void world_add_steady_variables(struct string_list *names)
{
    for (char **variable = environ; *variable; variable++) {
        AUTO_FREE char *name = xstrndup(*variable, strcspn(*variable, "="));
        if (!text_matches_any_glob(name, unsteady_variables))
            string_list_add(names, name);
    }
}

const struct string_list *world_unsteady_variables_in(struct world *world, const char *name)
{
    static const char letters[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    struct file *file = file_named(world, name);
    AUTO_BUFFER text = {0};
    if (!file->is_searched && name[0] != '/' && file->content > UNREADABLE) {
        AUTO_FREE char *path = world_path_of(world, name);
        if (!file_read(path, LARGEST_SCRIPT, &text, NULL))
            buffer_release(&text);
    }
    file->is_searched = true;
    /* The first NUL ends the search, so a binary file costs nothing. */
    for (const char *at = buffer_text(&text); (at = strpbrk(at, letters));) {
        AUTO_FREE char *word = xstrndup(at, strspn(at, letters));
        at += strlen(word);
        if (strlen(word) > 1 && text_matches_any_glob(word, unsteady_variables) &&
            !string_list_has(&file->unsteady_variables, word))
            string_list_add(&file->unsteady_variables, word);
    }
    return &file->unsteady_variables;
}

void world_release(struct world *world)
{
    for (size_t i = 0; i < world->files.capacity; i++)
        if (world->files.entries[i].key)
            string_list_release(
                &((struct file *)world->files.entries[i].value)->unsteady_variables);
    map_release_with_values(&world->files);
}
