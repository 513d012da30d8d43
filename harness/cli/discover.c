#include "cli/discover.h"

#include "adapter/adapter.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_inside(const char *root, const char *path)
{
    AUTO_FREE char *relative = path_from(root, path);
    return relative[0] != '/';
}

char *discovery_spelling(const char *root, const char *path)
{
    AUTO_FREE char *real = realpath(path, NULL);
    AUTO_FREE char *current = getcwd(NULL, 0);
    AUTO_FREE char *joined = path_join(current ? current : "/", path);
    AUTO_FREE char *written = path_normalise(joined);
    AUTO_FREE char *written_real = realpath(written, NULL);
    if (!real)
        return xstrdup(written);
    bool means_the_same = written_real && strcmp(written_real, real) == 0;
    return xstrdup(!is_inside(root, real) && is_inside(root, written) && means_the_same ? written
                                                                                        : real);
}

static bool is_first_sight(struct discovery *discovery, const char *path)
{
    char *real = realpath(path, NULL);
    if (!real || map_get(&discovery->seen, real)) {
        free(real);
        return false;
    }
    map_put(&discovery->seen, real, real);
    return true;
}

static bool is_libtool_wrapper(const struct candidate *file)
{
    return text_starts_with(file->head, "#!") && strstr(file->head, "temporary wrapper script for");
}

/* For FOLDER/.libs/NAME and FOLDER/.libs/lt-NAME this is FOLDER/NAME, and else NULL. */
static char *path_without_libs(const char *path)
{
    AUTO_FREE char *folder = path_folder(path);
    AUTO_FREE char *parent = path_folder(folder);
    const char *name = path_name(path), *relinked = text_after(name, "lt-");
    return strcmp(path_name(folder), ".libs") == 0 ? path_join(parent, relinked ? relinked : name)
                                                   : NULL;
}

static void note_loading(const struct candidate *file, struct program *program)
{
    program->takes_agent = file->is_program && file->is_dynamic && file->is_native;
    if (file->is_program)
        program->executable = realpath(file->path, NULL);
    if (file->is_program && !program->takes_agent)
        program->fallback = xstrdup(file->is_native ? "it is linked statically"
                                                    : "it is built for another machine");
}

static struct program *offer(const struct discovery *discovery, const char *path,
                             const struct candidate *file)
{
    for (const struct adapter *const *adapter = adapters; *adapter; adapter++) {
        struct program *program = program_new(discovery->root, path);
        program->adapter = *adapter;
        program->framework = (*adapter)->name;
        program->python = discovery->python;
        note_loading(file, program);
        if (!(*adapter)->recognise(file, program)) {
            program_free(program);
            continue;
        }
        if (!program->adapter->fork_point) { /* There was no fork to fall back from. */
            program->takes_agent = false;
            free(program->fallback);
            program->fallback = NULL;
        }
        return program;
    }
    return NULL;
}

struct program *discovery_recognise(struct discovery *discovery, const char *path, bool named)
{
    struct candidate file;
    struct error error;
    AUTO_FREE char *folder = path_folder(path);
    AUTO_FREE char *wrapped = xformat("%s/.libs/%s", folder, path_name(path));
    if (!candidate_open(&file, path, &error)) {
        if (named || access(path, X_OK) == 0)
            string_list_add(&discovery->warnings, error.message);
        return NULL;
    }
    if (is_libtool_wrapper(&file) && access(wrapped, R_OK) == 0) {
        candidate_close(&file);
        if (!candidate_open(&file, wrapped, &error))
            return NULL;
    }
    file.named = named;
    file.operand = discovery->operand;
    file.operand_is_default = discovery->path_is_default;
    file.excludes = discovery->excludes;
    struct program *program = offer(discovery, path, &file);
    candidate_close(&file);
    return program;
}

static void add_program(struct discovery *discovery, struct program *program)
{
    for (size_t i = 0; program->adapter->absorb && i < discovery->programs.count; i++) {
        struct program *earlier = discovery->programs.items[i];
        if (earlier->adapter == program->adapter && program->adapter->absorb(earlier, program)) {
            program_free(program);
            return;
        }
    }
    ARRAY_PUSH(&discovery->programs, program);
}

/* Returns false if the file is not a suite. */
static bool add_file(struct discovery *discovery, const char *path, bool named)
{
    AUTO_FREE char *spelling = discovery_spelling(discovery->root, path);
    AUTO_FREE char *outside = path_without_libs(spelling);
    const char *chosen = outside && access(outside, X_OK) == 0 ? outside : spelling;
    struct program *program = discovery_recognise(discovery, chosen, named);
    if (!program)
        return false;
    if (!is_first_sight(discovery, chosen)) {
        program_free(program);
        return true;
    }
    if (outside && chosen != outside)
        program_set_id(program, outside);
    add_program(discovery, program);
    return true;
}

static bool is_excluded(const struct discovery *discovery, const char *path)
{
    AUTO_FREE char *relative = path_from(discovery->root, path);
    for (size_t i = 0; discovery->excludes && i < discovery->excludes->count; i++)
        if (text_matches_glob(relative, discovery->excludes->items[i]))
            return true;
    return false;
}

/* Folders of tools and of installed packages, which hold other people's tests. */
static bool is_foreign_folder(const char *path)
{
    static const char *const names[] = {"CMakeFiles", "__pycache__", "meson-private",
                                        "node_modules"};
    static const char *const marks[] = {"pyvenv.cfg", "conda-meta"};
    for (size_t i = 0; i < ARRAY_SIZE(names); i++)
        if (strcmp(path_name(path), names[i]) == 0)
            return true;
    for (size_t i = 0; i < ARRAY_SIZE(marks); i++) {
        AUTO_FREE char *mark = path_join(path, marks[i]);
        if (access(mark, F_OK) == 0)
            return true;
    }
    return false;
}

static bool read_folder(const char *path, struct string_list *entries, struct error *error)
{
    DIR *folder = opendir(path);
    if (!folder)
        return error_set_errno(error, "cannot read the folder %s", path);
    for (struct dirent *entry; (entry = readdir(folder));)
        if (entry->d_name[0] != '.')
            string_list_add_owned(entries, path_join(path, entry->d_name));
    closedir(folder);
    string_list_sort(entries);
    return true;
}

static bool walk(struct discovery *discovery, const char *path, struct error *error)
{
    AUTO_FREE char *spelling = discovery_spelling(discovery->root, path);
    AUTO_STRING_LIST entries = {0};
    if (!is_first_sight(discovery, spelling))
        return true;
    if (!read_folder(spelling, &entries, error))
        return false;
    for (size_t i = 0; i < entries.count; i++) {
        const char *entry = entries.items[i];
        struct stat status;
        struct error inner;
        if (stat(entry, &status) < 0 || is_excluded(discovery, entry))
            continue;
        if (S_ISDIR(status.st_mode) && !is_foreign_folder(entry) && !walk(discovery, entry, &inner))
            string_list_add(&discovery->warnings, inner.message);
        if (S_ISREG(status.st_mode) && !add_file(discovery, entry, false))
            discovery->passed_over += (status.st_mode & 0111) != 0;
    }
    return true;
}

bool discovery_add_path(struct discovery *discovery, const char *path, struct error *error)
{
    struct stat status;
    if (stat(path, &status) < 0)
        return error_set_errno(error, "%s", path);
    if (S_ISDIR(status.st_mode)) {
        AUTO_FREE char *operand = discovery_spelling(discovery->root, path);
        discovery->operand = operand;
        bool walked = walk(discovery, path, error);
        discovery->operand = NULL;
        return walked;
    }
    if (access(path, R_OK) < 0)
        return error_set_errno(error, "cannot read %s", path);
    return (S_ISREG(status.st_mode) && add_file(discovery, path, true)) ||
           error_set(error, "%s is neither a test suite that harness knows nor an executable file",
                     path);
}

void discovery_release(struct discovery *discovery)
{
    for (size_t i = 0; i < discovery->seen.capacity; i++)
        free(discovery->seen.entries[i].value);
    map_release(&discovery->seen);
    string_list_release(&discovery->warnings);
}
