#include "cli/build_folder/programs.h"

#include "base/path.h"
#include "base/text.h"
#include "cli/build_folder/ties.h"

#include <stdlib.h>
#include <string.h>

struct maker {
    struct discovery *discovery;
    const struct config *config;
    struct build_folder *folder;
    struct program_list programs;
    struct map awaited;
    struct map folded;       /* The program for each way to start one. */
    struct map folded_tests; /* By that and the test's key. */
    struct string_list keys; /* Of those two. */
};

/* One entry on its way to a program. */
struct making {
    struct build_entry *entry;
    const char *path;                     /* Its program's spelling, or NULL. */
    const struct configured_suite *suite; /* May be NULL. */
    const char *framework;                /* What the configuration insists on, or NULL. */
};

static bool is_fixture(const struct build_entry *entry)
{
    return entry->sets_up.count + entry->cleans_up.count > 0;
}

static bool has_own_verdict(const struct build_entry *entry)
{
    return entry->speaks_tap || entry->settings.expected_failure;
}

static bool steers_framework(const struct string_list *environment)
{
    for (size_t i = 0; i < environment->count; i++)
        if (text_starts_with(environment->items[i], "GTEST_") ||
            text_starts_with(environment->items[i], "CRITERION_"))
            return true;
    return false;
}

/* Whether the entry means no more than "all tests of this program pass". */
static bool may_split(const struct maker *maker, const struct build_entry *entry)
{
    return entry->settings.arguments.count == 0 && entry->details.count == 0 &&
           !has_own_verdict(entry) && !entry->settings.skip && !is_fixture(entry) &&
           entry->depends.count + entry->requires.count == 0 &&
           !map_get(&maker->awaited, entry->name) &&
           !steers_framework(&entry->settings.environment);
}

/* The one test that an entry of gtest_discover_tests runs, or NULL for any other entry. */
static const char *discovered_key(const struct build_entry *entry)
{
    const struct string_list *arguments = &entry->settings.arguments;
    if (arguments->count < 2 || has_own_verdict(entry) || is_fixture(entry) ||
        strcmp(arguments->items[1], "--gtest_also_run_disabled_tests") != 0)
        return NULL;
    for (size_t i = 0; i < entry->details.count; i++)
        if (entry->details.items[i].kind != DETAIL_SKIP_PATTERN ||
            strcmp(entry->details.items[i].text, "\\[  SKIPPED \\]") != 0)
            return NULL;
    const char *key = text_after(arguments->items[0], "--gtest_filter=");
    return key && !strpbrk(key, "*?:") && *key != '-' ? key : NULL;
}

static void take_settings(const struct making *making, const struct settings *own,
                          struct settings *settings)
{
    settings_apply(settings, own);
    if (making->suite)
        settings_apply(settings, &making->suite->settings);
}

static struct program *adopt(struct maker *maker, const struct making *making,
                             struct program *program, const struct settings *settings)
{
    program->declared.origin = xstrdup(maker->folder->path);
    program->declared.name = xstrdup(making->entry->name);
    program->declared.convention = maker->folder->convention;
    take_settings(making, settings, &program->declared.settings);
    if (making->suite && making->suite->name)
        program_rename(program, making->suite->path, making->suite->name);
    program_set_id(program, making->path ? making->path : maker->folder->top);
    ARRAY_PUSH(&maker->programs, program);
    return program;
}

static struct program *recognise(struct maker *maker, const struct making *making,
                                 const char *framework)
{
    struct found_file file = {
        .path = making->entry->path, .framework = framework, .insists = making->framework != NULL};
    struct program *program = file.path ? discovery_recognise(maker->discovery, &file) : NULL;
    if (program && !making->framework &&
        (!program->executable || program->adapter == &tap_adapter)) {
        program_free(program);
        return NULL;
    }
    return program;
}

static const char *keep_key(struct maker *maker, char *key)
{
    string_list_add_owned(&maker->keys, key);
    return key;
}

static char *describe_start(const struct build_entry *entry, const struct settings *settings)
{
    const struct string_list *lists[] = {&settings->arguments, &settings->environment,
                                         &entry->depends, &entry->requires};
    struct buffer text = {0};
    text_add_shell_word(&text, entry->path);
    text_add_shell_word(&text, settings->directory);
    for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
        buffer_add_char(&text, '|');
        for (size_t j = 0; j < lists[i]->count; j++)
            text_add_shell_word(&text, lists[i]->items[j]);
    }
    return buffer_detach(&text);
}

/* Adds the entry's test to the suite of all that start like it. */
static struct program *fold_into(struct maker *maker, const struct making *making, const char *key,
                                 const struct settings *settings)
{
    AUTO_FREE char *start = describe_start(making->entry, settings);
    const char *test_key = keep_key(maker, xformat("%s|%s", start, key));
    struct program *program = map_get(&maker->folded, start);
    if (map_get(&maker->folded_tests, test_key))
        return NULL;
    if (!program) {
        struct settings shared = {.arguments = settings->arguments,
                                  .environment = settings->environment,
                                  .directory = settings->directory};
        if (!(program = recognise(maker, making, "gtest")))
            return NULL;
        map_put(&maker->folded, keep_key(maker, xstrdup(start)),
                adopt(maker, making, program, &shared));
    }
    struct declared_test test = {.key = xstrdup(key)};
    take_settings(making, settings, &test.settings);
    ARRAY_PUSH(&program->declared.tests, test);
    map_put(&maker->folded_tests, test_key, program);
    return program;
}

static struct program *make_folded(struct maker *maker, const struct making *making)
{
    const struct build_entry *entry = making->entry;
    const char *key = discovered_key(entry);
    if (!key || !entry->path || (making->framework && strcmp(making->framework, "gtest") != 0))
        return NULL;
    AUTO_STRING_LIST arguments = {0};
    for (size_t i = 1; i < entry->settings.arguments.count; i++)
        if (!text_starts_with(entry->settings.arguments.items[i], "--gtest_output="))
            string_list_add(&arguments, entry->settings.arguments.items[i]);
    struct settings settings = entry->settings;
    settings.arguments = arguments;
    struct program *program = fold_into(maker, making, key, &settings);
    if (program && arguments.count + 1 < entry->settings.arguments.count)
        build_folder_cannot_honour(maker->folder, entry, "XML_OUTPUT_DIR");
    return program;
}

static struct program *make_split(struct maker *maker, const struct making *making)
{
    const struct build_entry *entry = making->entry;
    if (making->framework ? framework_runs_whole(making->framework) || is_fixture(entry)
                          : !may_split(maker, entry))
        return NULL;
    struct program *program = recognise(maker, making, making->framework);
    if (!program)
        return NULL;
    program->declared.whole_adapter = making->framework ? NULL : &plain_adapter;
    return adopt(maker, making, program, &entry->settings);
}

static struct program *make_whole(struct maker *maker, const struct making *making)
{
    const struct build_entry *entry = making->entry;
    bool is_tap = making->framework ? strcmp(making->framework, "tap") == 0 : entry->speaks_tap;
    struct program *program =
        is_tap && making->framework ? recognise(maker, making, making->framework) : NULL;
    if (!program)
        program =
            program_new(maker->discovery->root, entry->path ? entry->path : maker->folder->top);
    program->adapter = is_tap ? &tap_adapter : &plain_adapter;
    program->framework = program->adapter->name;
    for (size_t i = 0; i < entry->details.count; i++)
        plain_add_detail(program, entry->details.items[i].kind, entry->details.items[i].text);
    return adopt(maker, making, program, &entry->settings);
}

static bool is_excluded(const struct maker *maker, const char *path)
{
    if (!path || !path_is_within(maker->folder->path, path))
        return false;
    AUTO_FREE char *part = xstrdup(path);
    for (; strlen(part) > strlen(maker->folder->path); *strrchr(part, '/') = '\0')
        if (discovery_excludes(maker->discovery, part))
            return true;
    return false;
}

static void make_program(struct maker *maker, struct build_entry *entry)
{
    AUTO_FREE char *path =
        entry->path ? discovery_file_spelling(maker->discovery->root, entry->path) : NULL;
    struct making making = {entry, path, path ? config_adjusting(maker->config, path) : NULL};
    if (!making.suite)
        making.suite = config_adjusting(maker->config, maker->folder->path);
    if (making.suite && configured_suite_insists(making.suite))
        making.framework = making.suite->framework;
    if (!is_fixture(entry) &&
        (is_excluded(maker, path) || is_excluded(maker, entry->settings.directory)))
        return;
    if (!(entry->program = make_folded(maker, &making)) &&
        !(entry->program = make_split(maker, &making)))
        entry->program = make_whole(maker, &making);
}

/* A file outside the build may lie elsewhere on each machine, and be run by other builds too. */
static bool is_built_here(const struct maker *maker, const struct program *program)
{
    AUTO_FREE char *path = discovery_file_spelling(maker->discovery->root, program->path);
    return strcmp(path, maker->folder->top) != 0 && path_is_within(maker->folder->top, path);
}

static void qualify_id(const struct maker *maker, struct program *program, struct map *taken)
{
    const char *name = program->declared.name;
    AUTO_FREE char *repaired = text_repaired(name, strlen(name));
    if (!is_built_here(maker, program))
        program_set_id(program, maker->folder->top);
    AUTO_FREE char *start = program->id;
    const char *prefix = strcmp(start, ".") == 0 ? "" : start;
    program->id = xformat("%s@%s", prefix, repaired);
    for (size_t copy = 2; map_get(taken, program->id); copy++) {
        free(program->id);
        program->id = xformat("%s@%s#%zu", prefix, repaired, copy);
    }
    map_put(taken, program->id, program);
}

/* A file's path is the id of its only program, or else of its largest folded suite. */
static void give_ids(const struct maker *maker)
{
    AUTO_MAP heirs = {0};
    AUTO_MAP shared = {0};
    AUTO_MAP taken = {0};
    AUTO_FREE bool *keeps_path = xcalloc(maker->programs.count, sizeof *keeps_path);
    for (size_t i = 0; i < maker->programs.count; i++) {
        struct program *program = maker->programs.items[i], *heir = map_get(&heirs, program->id);
        if (heir)
            map_put(&shared, program->id, program);
        if (!heir || program->declared.tests.count > heir->declared.tests.count)
            map_put(&heirs, program->id, program);
    }
    for (size_t i = 0; i < maker->programs.count; i++) {
        const struct program *program = maker->programs.items[i];
        keeps_path[i] = is_built_here(maker, program) && map_get(&heirs, program->id) == program &&
                        (program->declared.tests.count > 0 || !map_get(&shared, program->id));
    }
    for (size_t i = 0; i < maker->programs.count; i++)
        if (!keeps_path[i])
            qualify_id(maker, maker->programs.items[i], &taken);
}

static int compare_cost(const void *left, const void *right)
{
    const struct build_entry *a = *(struct build_entry *const *)left;
    const struct build_entry *b = *(struct build_entry *const *)right;
    if (a->cost != b->cost)
        return a->cost > b->cost ? -1 : 1;
    return (a > b) - (a < b);
}

bool build_programs_add(struct discovery *discovery, const struct config *config,
                        struct build_folder *folder, struct program_list *programs,
                        struct error *error)
{
    struct maker maker = {discovery, config, folder};
    struct {
        ARRAY_OF(struct build_entry *);
    } entries = {0};
    build_ties_drop_implied(folder);
    build_ties_find_awaited(folder, &maker.awaited);
    for (size_t i = 0; i < folder->count; i++)
        ARRAY_PUSH(&entries, &folder->items[i]);
    ARRAY_SORT(&entries, compare_cost);
    for (size_t i = 0; i < entries.count; i++)
        make_program(&maker, entries.items[i]);
    give_ids(&maker);
    for (size_t i = 0; i < maker.programs.count; i++)
        ARRAY_PUSH(programs, maker.programs.items[i]);
    free(entries.items);
    free(maker.programs.items);
    map_release(&maker.awaited);
    map_release(&maker.folded);
    map_release(&maker.folded_tests);
    string_list_release(&maker.keys);
    return build_ties_link(folder, error);
}
