#include "discover/build_programs.h"

#include "base/path.h"
#include "base/text.h"
#include "discover/build_dependencies.h"
#include "discover/build_ids.h"
#include "discover/outer_runner.h"
#include "discover/recognise.h"

#include <stdlib.h>
#include <string.h>

struct maker {
    struct discovery *discovery;
    const struct config *config;
    struct build_folder *folder;
    struct program_list programs;
    struct map awaited;
    struct map folded;       /* The folded programs, by describe_start. */
    struct map folded_tests; /* The same, by describe_start and the test's key. */
    struct map frameworks;   /* By path: a file's adapter, or that for any program. */
    struct string_list keys; /* Owns the keys of these three maps. */
};

/* One test on its way to a program. */
struct making {
    struct build_test *test;
    const char *path;                     /* From discovery_file_spelling, or NULL. */
    const struct configured_suite *suite; /* May be NULL. */
    const struct adapter *framework;      /* What the configuration insists on, or NULL. */
};

static bool is_fixture(const struct build_test *test)
{
    return test->sets_up.count + test->cleans_up.count > 0;
}

static bool has_own_verdict(const struct build_test *test, const struct adapter *framework)
{
    return (test->protocol && !framework->build.prints_tap) || test->settings.expected_failure ||
           test->runs_whole;
}

/* Automake's tests are tied for their order alone, and an earlier release split them regardless. */
static bool is_tied(const struct maker *maker, const struct build_test *test)
{
    return maker->folder->convention != CONVENTION_AUTOMAKE &&
           (test->depends.count + test->needs.count > 0 || map_get(&maker->awaited, test->name));
}

/* Whether the test means no more than "all these tests of this program pass". */
static bool may_split(const struct maker *maker, const struct build_test *test,
                      const struct adapter *framework)
{
    return adapter_takes_arguments(framework, &test->settings.arguments, 0) &&
           test->rules.skip_patterns.count == 0 &&
           !verdict_rules_go_beyond_skipping(&test->rules) && !has_own_verdict(test, framework) &&
           !test->settings.skip && !is_tied(maker, test) &&
           !environment_steers_framework(&test->settings.environment);
}

static void take_settings(const struct making *making, const struct settings *own,
                          struct settings *settings)
{
    settings_apply(settings, own);
    if (making->suite)
        settings_apply(settings, &making->suite->settings);
}

static void move_into_build(const struct maker *maker, const struct making *making,
                            struct program *program)
{
    const char *path = making->test->path_in_build;
    if (!path || program->declared.new_name || path_is_within(maker->folder->top, making->path))
        return;
    program->declared.former_suite = xstrdup(program->id);
    program_set_id(program, path);
}

static struct program *adopt(struct maker *maker, const struct making *making,
                             struct program *program, const struct settings *settings)
{
    struct build_test *test = making->test;
    struct declaration *declared = &program->declared;
    declared->origin = xstrdup(maker->folder->path);
    declared->name = xstrdup(test->path_in_build ? path_name(test->path_in_build) : test->name);
    declared->convention = maker->folder->convention;
    declared->whole = (struct whole_run){test->protocol, test->rules};
    test->rules = (struct verdict_rules){0};
    string_list_add_all(&declared->launcher, &test->launcher);
    string_list_add_all(&declared->whole.launcher, &test->whole_launcher);
    take_settings(making, settings, &declared->settings);
    if (making->suite && making->suite->name)
        program_rename(program, making->suite->path, making->suite->name);
    program_set_id(program, making->path ? making->path : maker->folder->top);
    move_into_build(maker, making, program);
    ARRAY_PUSH(&maker->programs, program);
    return program;
}

static struct program *recognise(struct maker *maker, const struct making *making,
                                 const struct adapter *framework)
{
    struct found_file file = {
        .path = making->test->path, .framework = framework, .insists = making->framework != NULL};
    struct program *program = file.path ? discovery_recognise(maker->discovery, &file) : NULL;
    if (program && !making->framework &&
        (!program->found.executable || program->adapter->runs_whole)) {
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

/* Returns NULL if the program can only run whole. Thousands of tests may have one file. */
static const struct adapter *framework_of(struct maker *maker, const struct making *making)
{
    const struct adapter *framework = making->framework;
    if (!framework && making->path && !(framework = map_get(&maker->frameworks, making->path))) {
        struct program *program = recognise(maker, making, NULL);
        framework = program ? program->adapter : adapter_for_any_program();
        framework = adapter_named(framework->name); /* It may have named a substitute. */
        map_put(&maker->frameworks, keep_key(maker, xstrdup(making->path)), (void *)framework);
        if (program)
            program_free(program);
    }
    return framework && making->path && !framework->runs_whole ? framework : NULL;
}

static char *describe_start(const struct build_test *test, const struct settings *settings,
                            bool is_strict)
{
    const struct string_list *lists[] = {&settings->arguments, &settings->environment,
                                         &test->depends, &test->needs};
    struct buffer text = {0};
    text_add_shell_word(&text, test->path);
    text_add_shell_word(&text, settings->directory);
    buffer_format(&text, "%s %d %zu", is_strict ? "!" : "", test->rules.has_skip_status,
                  test->rules.skip_patterns.count * !is_strict);
    for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
        buffer_add_char(&text, '|');
        for (size_t j = 0; j < lists[i]->count; j++)
            text_add_shell_word(&text, lists[i]->items[j]);
    }
    return buffer_detach(&text);
}

/* Folds a build system's test into one program with all others that are started in the same way. */
static struct program *fold_into(struct maker *maker, const struct making *making,
                                 const struct adapter *adapter, const struct single_test *single)
{
    struct settings settings = making->test->settings;
    settings.arguments = single->arguments;
    AUTO_FREE char *start = describe_start(making->test, &settings, single->must_be_listed);
    const char *test_key = keep_key(maker, xformat("%s|%s", start, single->key));
    struct program *program = map_get(&maker->folded, start);
    if (map_get(&maker->folded_tests, test_key))
        return NULL;
    if (!program) {
        struct settings shared = {.arguments = settings.arguments,
                                  .environment = settings.environment,
                                  .directory = settings.directory};
        if (!(program = recognise(maker, making, adapter)))
            return NULL;
        map_put(&maker->folded, keep_key(maker, xstrdup(start)),
                adopt(maker, making, program, &shared));
        program->declared.may_run_whole = program->declared.was_whole = !single->must_be_listed;
    }
    struct declared_test declared = {.key = xstrdup(single->key),
                                     .name = xstrdup(making->test->name)};
    take_settings(making, &settings, &declared.settings);
    string_list_add_all(&declared.whole_arguments, &making->test->settings.arguments);
    if (making->suite)
        string_list_add_all(&declared.whole_arguments, &making->suite->settings.arguments);
    ARRAY_PUSH(&program->declared.tests, declared);
    map_put(&maker->folded_tests, test_key, program);
    return program;
}

static struct program *make_folded(struct maker *maker, const struct making *making,
                                   const struct adapter *framework)
{
    const struct build_test *test = making->test;
    struct program *program = NULL;
    struct single_test single = {0};
    if (!has_own_verdict(test, framework) && framework->build.read_single_test &&
        framework->build.read_single_test(test->name, &test->settings.arguments, &test->rules,
                                          &single) &&
        (single.must_be_listed ||
         (test->depends.count == 0 && !map_get(&maker->awaited, test->name) &&
          !environment_steers_framework(&test->settings.environment))))
        program = fold_into(maker, making, framework, &single);
    if (program && single.lost_property)
        build_folder_cannot_honour(maker->folder, test, single.lost_property);
    free(single.key);
    string_list_release(&single.arguments);
    return program;
}

/* These are about a whole program, which harness.json may still insist on splitting. */
static void name_lost_rules(struct build_folder *folder, const struct build_test *test)
{
    const struct verdict_rules *rules = &test->rules;
    const struct {
        bool is_set;
        const char *name;
    } lost[] = {{rules->pass_patterns.count > 0, "PASS_REGULAR_EXPRESSION"},
                {rules->fail_patterns.count > 0, "FAIL_REGULAR_EXPRESSION"},
                {rules->skip_patterns.count > 0, "SKIP_REGULAR_EXPRESSION"},
                {rules->has_skip_status, "SKIP_RETURN_CODE"},
                {rules->required_files.count > 0, "REQUIRED_FILES"},
                {rules->obstacle != NULL, "ENVIRONMENT_MODIFICATION"},
                {rules->pass_status != 0, "expected_exitcode"},
                {test->protocol != NULL, "the protocol"}};
    for (size_t i = 0; i < ARRAY_SIZE(lost); i++)
        if (lost[i].is_set)
            build_folder_cannot_honour(folder, test, lost[i].name);
}

static struct program *make_split(struct maker *maker, const struct making *making,
                                  const struct adapter *framework)
{
    const struct build_test *test = making->test;
    struct program *program = making->framework || may_split(maker, test, framework)
                                  ? recognise(maker, making, framework)
                                  : NULL;
    if (!program)
        return NULL;
    if (making->framework)
        name_lost_rules(maker->folder, test);
    program->declared.may_run_whole = !making->framework;
    program->declared.was_whole = !making->framework && test->settings.arguments.count > 0;
    return adopt(maker, making, program, &test->settings);
}

static struct program *make_whole(struct maker *maker, const struct making *making)
{
    struct build_test *test = making->test;
    const struct adapter *adapter = making->framework ? making->framework : test->protocol;
    if (!adapter || !adapter->runs_whole)
        adapter = adapter_for_any_program();
    /* The file may show that it needs an interpreter. */
    bool reads_file = making->framework == adapter && adapter != adapter_for_any_program();
    struct program *program = reads_file ? recognise(maker, making, adapter) : NULL;
    if (!program)
        program = program_new(maker->discovery->root, test->path ? test->path : maker->folder->top);
    program->adapter = adapter;
    adopt(maker, making, program, &test->settings);
    program->declared.whole.protocol = adapter;
    if (adapter != test->protocol)
        string_list_release(&program->declared.whole.launcher);
    adapter_run_whole(program);
    return program;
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

static void make_program(struct maker *maker, struct build_test *test)
{
    AUTO_FREE char *path =
        test->path ? discovery_file_spelling(maker->discovery->root, test->path) : NULL;
    struct making making = {test, path, path ? config_adjusting(maker->config, path) : NULL};
    if (!making.suite)
        making.suite = config_adjusting(maker->config, maker->folder->path);
    if (making.suite && configured_suite_insists(making.suite))
        making.framework = making.suite->framework;
    if (!is_fixture(test) &&
        (is_excluded(maker, path) || is_excluded(maker, test->settings.directory)))
        return;
    const struct adapter *framework = is_fixture(test) ? NULL : framework_of(maker, &making);
    if (!framework || (!(test->program = make_folded(maker, &making, framework)) &&
                       !(test->program = make_split(maker, &making, framework))))
        test->program = make_whole(maker, &making);
}

static int compare_cost(const void *left, const void *right)
{
    const struct build_test *a = *(struct build_test *const *)left;
    const struct build_test *b = *(struct build_test *const *)right;
    return a->cost != b->cost ? COMPARE(b->cost, a->cost) : COMPARE(a, b);
}

bool build_programs_add(struct discovery *discovery, const struct config *config,
                        struct build_folder *folder, struct program_list *programs,
                        struct error *error)
{
    struct maker maker = {discovery, config, folder};
    struct {
        ARRAY_OF(struct build_test *);
    } tests = {0};
    build_dependencies_drop_implied(folder);
    build_dependencies_find_awaited(folder, &maker.awaited);
    for (size_t i = 0; i < folder->count; i++)
        ARRAY_PUSH(&tests, &folder->items[i]);
    ARRAY_SORT(&tests, compare_cost);
    for (size_t i = 0; i < tests.count; i++)
        make_program(&maker, tests.items[i]);
    build_ids_give(discovery->root, folder, &maker.programs);
    for (size_t i = 0; i < maker.programs.count; i++)
        ARRAY_PUSH(programs, maker.programs.items[i]);
    free(tests.items);
    free(maker.programs.items);
    map_release(&maker.awaited);
    map_release(&maker.folded);
    map_release(&maker.frameworks);
    map_release(&maker.folded_tests);
    string_list_release(&maker.keys);
    return build_dependencies_link(folder, error);
}
