#include "driver/operands.h"

#include "base/path.h"
#include "base/text.h"
#include "discover/build_systems.h"
#include "discover/config.h"
#include "discover/walk.h"
#include "store/folder.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A run that was once started in the home folder says nothing about a project below it. */
static char *find_run_above(void)
{
    char *folder = path_absolute(".");
    const char *home = getenv("HOME");
    while (!store_has_folder(folder)) {
        bool is_top = path_exists_in(folder, ".git");
        *strrchr(folder, '/') = '\0';
        if (is_top || !*folder || (home && text_equals(folder, home))) {
            free(folder);
            return NULL;
        }
    }
    return folder;
}

static void adopt_last_root(struct options *options)
{
    const struct string_list *operands = &options->operands;
    bool is_in_operand = operands->count == 1 && store_has_folder(operands->items[0]);
    if (store_has_folder("."))
        return;
    char *root = is_in_operand ? path_absolute(operands->items[0]) : find_run_above();
    if (!root)
        return;
    string_list_add(&options->rerun_words, "--root");
    string_list_add_owned(&options->rerun_words, root);
    options->root = root;
    if (operands->count == 0)
        string_list_add(&options->operands, root);
}

static bool is_node(const char *operand)
{
    return strstr(operand, "::") && access(operand, F_OK) < 0;
}

/* The part before the colons is a path from here or from the root, a suite's name, or a path and
 * "@ENTRY". A program gets the properties that its build gives it. */
static void add_node(struct options *options, const char *root, const char *operand)
{
    struct string_list *paths = &options->paths;
    const char *name = strstr(operand, "::");
    AUTO_FREE char *suite = xstrndup(operand, (size_t)(name - operand));
    bool is_file = access(suite, F_OK) == 0 || path_exists_in(root, suite);
    const char *entry = is_file ? "" : strchrnul(suite, '@');
    AUTO_FREE char *given = xstrndup(suite, strlen(suite) - strlen(entry));
    AUTO_FREE char *path = access(given, F_OK) == 0 ? xstrdup(given) : path_join(root, given);
    if (access(path, F_OK) < 0) {
        string_list_add(&options->selection.nodes, operand);
        string_list_add(paths, suite);
        return;
    }
    AUTO_FREE char *file = discovery_file_spelling(root, path), *id = path_from(root, file);
    AUTO_FREE char *top = access(file, X_OK) == 0 ? build_system_top_above(file) : NULL;
    string_list_format(&options->selection.nodes, "%s%s%s", text_equals(id, ".") ? "" : id, entry,
                       name);
    if (top && !string_list_has(paths, top))
        string_list_add(paths, top);
    if (!(top && *entry) && !string_list_has(paths, path))
        string_list_add(paths, path);
}

void operands_resolve(struct options *options)
{
    const struct string_list *operands = &options->operands;
    AUTO_FREE char *config = options->config ? xstrdup(options->config) : config_find();
    if (options->only_failed && !options->root && !config)
        adopt_last_root(options);
    AUTO_FREE char *folder = config ? path_folder(config) : xstrdup(".");
    AUTO_FREE char *root = realpath(options->root ? options->root : folder, NULL);
    for (size_t i = 0; root && i < operands->count; i++) {
        const char *operand = operands->items[i];
        if (is_node(operand)) {
            add_node(options, root, operand);
            continue;
        }
        string_list_add(&options->paths, operand);
        string_list_add_owned(&options->selection.whole_paths,
                              access(operand, F_OK) == 0 ? discovery_file_spelling(root, operand)
                                                         : xstrdup(operand));
    }
}
