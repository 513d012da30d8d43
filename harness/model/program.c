#include "model/program.h"

#include "base/path.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

static char *renamed(const struct declaration *declared, const char *path)
{
    const char *rest = declared->new_name ? text_after(path, declared->renamed_path) : NULL;
    return rest && (*rest == '\0' || *rest == '/') ? xformat("%s%s", declared->new_name, rest)
                                                   : NULL;
}

static char *id_of_path(const struct program *program, const char *path)
{
    AUTO_FREE char *relative = renamed(&program->declared, path);
    if (!relative)
        relative = path_from(program->root, path);
    return text_repaired_string(relative);
}

struct program *program_new(const char *root, const char *path)
{
    struct program *program = xcalloc(1, sizeof *program);
    program->root = root;
    program->id = id_of_path(program, path);
    program->found.path = xstrdup(path);
    return program;
}

void program_set_id(struct program *program, const char *path)
{
    free(program->id);
    program->id = id_of_path(program, path);
}

void program_rename(struct program *program, const char *path, const char *name)
{
    AUTO_FREE char *joined = path_join(program->root, program->id);
    AUTO_FREE char *old_id = path_normalise(joined);
    program->declared.renamed_path = xstrdup(path);
    program->declared.new_name = xstrdup(name);
    char *id = renamed(&program->declared, old_id);
    free(program->id);
    program->id = id ? id : xstrdup(name);
}

struct suite *program_suite(struct program *program, const char *path)
{
    struct suite *suite =
        map_get(&program->listed.suites_by_path, path ? path : program->found.path);
    if (suite)
        return suite;
    suite = xcalloc(1, sizeof *suite);
    suite->id = path ? id_of_path(program, path) : xstrdup(program->id);
    suite->path = xstrdup(path ? path : program->found.path);
    suite->program = program;
    ARRAY_PUSH(&program->listed.suites, suite);
    map_put(&program->listed.suites_by_path, suite->path, suite);
    return suite;
}

static char *unique_id(const struct suite *suite, const char *name)
{
    AUTO_FREE char *repaired = text_repaired_string(name);
    char *id = xformat("%s::%s", suite->id, repaired);
    for (size_t copy = 2; map_get(&suite->program->listed.tests_by_id, id); copy++) {
        free(id);
        id = xformat("%s::%s#%zu", suite->id, repaired, copy);
    }
    return id;
}

struct test *suite_add_test(struct suite *suite, const char *key, const char *name)
{
    struct program *program = suite->program;
    struct test *test = xcalloc(1, sizeof *test);
    test->id = unique_id(suite, name ? name : key);
    test->name = test->id + strlen(suite->id) + strlen("::");
    test->key = xstrdup(key);
    test->index = program->listed.tests.count;
    test->suite = suite;
    test->settings = &program->settings;
    ARRAY_PUSH(&program->listed.tests, test);
    map_put(&program->listed.tests_by_id, test->id, test);
    return test;
}

struct settings *test_own_settings(struct test *test)
{
    if (!test->own_settings)
        test->own_settings = xcalloc(1, sizeof *test->own_settings);
    return test->own_settings;
}

struct step *program_add_step(struct program *program, struct step *before, const char *name)
{
    struct step *step = xcalloc(1, sizeof *step);
    *step = (struct step){text_repaired_string(name), before, step_depth(before) + 1,
                          program->listed.steps.count};
    ARRAY_PUSH(&program->listed.steps, step);
    return step;
}

void program_forget_listing(struct program *program)
{
    for (size_t i = 0; i < program->listed.steps.count; i++) {
        free(program->listed.steps.items[i]->name);
        free(program->listed.steps.items[i]->obstacle);
        free(program->listed.steps.items[i]);
    }
    for (size_t i = 0; i < program->listed.tests.count; i++) {
        struct test *test = program->listed.tests.items[i];
        free(test->id);
        free(test->key);
        free(test->location);
        free(test->worker_group);
        free(test->why_run);
        if (test->own_settings)
            settings_release(test->own_settings);
        free(test->own_settings);
        free(test);
    }
    for (size_t i = 0; i < program->listed.suites.count; i++) {
        free(program->listed.suites.items[i]->id);
        free(program->listed.suites.items[i]->path);
        free(program->listed.suites.items[i]);
    }
    program->listed.tests.count = program->listed.suites.count = program->listed.steps.count = 0;
    suite_error_list_release(&program->listed.errors);
    map_release(&program->listed.suites_by_path);
    map_release(&program->listed.tests_by_id);
}

void program_list_whole(struct program *program)
{
    const struct declaration *declared = &program->declared;
    struct suite *suite = program_suite(program, NULL);
    for (size_t i = 0; i < declared->tests.count; i++)
        suite_add_test(suite, declared->tests.items[i].key, declared->tests.items[i].name);
    if (declared->tests.count == 0)
        suite_add_test(suite, declared->name ? declared->name : path_name(program->found.path),
                       NULL);
}

const struct declared_test *program_find_unlisted(const struct program *program)
{
    const struct declaration *declared = &program->declared;
    AUTO_MAP listed = {0};
    for (size_t i = 0; declared->tests.count > 0 && i < program->listed.tests.count; i++)
        map_put(&listed, program->listed.tests.items[i]->key, program->listed.tests.items[i]);
    for (size_t i = 0; i < declared->tests.count; i++)
        if (!map_get(&listed, declared->tests.items[i].key))
            return &declared->tests.items[i];
    return NULL;
}

void program_add_caveat(struct program *program, const char *text)
{
    AUTO_FREE char *repaired = text_repaired_string(text);
    if (!string_list_has(&program->caveats, repaired))
        string_list_add(&program->caveats, repaired);
}

void program_free(struct program *program)
{
    program_forget_listing(program);
    free(program->listed.tests.items);
    free(program->listed.suites.items);
    free(program->listed.steps.items);
    free(program->id);
    free(program->found.path);
    free(program->found.executable);
    free(program->launch.detail);
    string_list_release(&program->caveats);
    free(program->listed.python);
    declaration_release(&program->declared);
    string_list_release(&program->found.inputs);
    string_list_release(&program->found.interpreter);
    settings_release(&program->settings);
    free(program);
}

void program_list_release(struct program_list *programs)
{
    for (size_t i = 0; i < programs->count; i++)
        program_free(programs->items[i]);
    free(programs->items);
    *programs = (struct program_list){0};
}

void suite_error_list_add(struct suite_error_list *errors, const char *suite, const char *message)
{
    ARRAY_PUSH(errors,
               (struct suite_error){text_repaired_string(suite), text_repaired_string(message)});
}

void suite_error_list_release(struct suite_error_list *errors)
{
    for (size_t i = 0; i < errors->count; i++) {
        free(errors->items[i].suite);
        free(errors->items[i].message);
    }
    free(errors->items);
    *errors = (struct suite_error_list){0};
}
