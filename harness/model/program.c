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
    return text_repaired(relative, strlen(relative));
}

struct program *program_new(const char *root, const char *path)
{
    struct program *program = xcalloc(1, sizeof *program);
    program->root = root;
    program->id = id_of_path(program, path);
    program->path = xstrdup(path);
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
    struct suite *suite = map_get(&program->suites_by_path, path ? path : program->path);
    if (suite)
        return suite;
    suite = xcalloc(1, sizeof *suite);
    suite->id = path ? id_of_path(program, path) : xstrdup(program->id);
    suite->path = xstrdup(path ? path : program->path);
    suite->program = program;
    ARRAY_PUSH(&program->suites, suite);
    map_put(&program->suites_by_path, suite->path, suite);
    return suite;
}

static char *unique_id(const struct suite *suite, const char *name)
{
    AUTO_FREE char *repaired = text_repaired(name, strlen(name));
    char *id = xformat("%s::%s", suite->id, repaired);
    for (size_t copy = 2; map_get(&suite->program->tests_by_id, id); copy++) {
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
    test->index = program->tests.count;
    test->suite = suite;
    test->settings = &program->settings;
    ARRAY_PUSH(&program->tests, test);
    map_put(&program->tests_by_id, test->id, test);
    return test;
}

void program_forget_listing(struct program *program)
{
    for (size_t i = 0; i < program->tests.count; i++) {
        struct test *test = program->tests.items[i];
        free(test->id);
        free(test->key);
        free(test->location);
        free(test);
    }
    for (size_t i = 0; i < program->suites.count; i++) {
        free(program->suites.items[i]->id);
        free(program->suites.items[i]->path);
        free(program->suites.items[i]);
    }
    program->tests.count = program->suites.count = 0;
    suite_error_list_release(&program->errors);
    map_release(&program->suites_by_path);
    map_release(&program->tests_by_id);
}

bool program_list_whole(struct program *program)
{
    const char *name = program->declared.name;
    suite_add_test(program_suite(program, NULL), name ? name : path_name(program->path), NULL);
    return true;
}

bool program_fall_back_to_whole(struct program *program)
{
    if (!program->declared.whole_adapter)
        return false;
    program_forget_listing(program);
    free(program->details);
    free(program->fallback);
    program->details = NULL;
    program->fallback = xformat("it lists no %s tests, so it runs whole", program->framework);
    program->adapter = program->declared.whole_adapter;
    program->framework = "plain";
    program->variant = 0;
    return program_list_whole(program);
}

static void declaration_release(struct declaration *declared)
{
    for (size_t i = 0; i < declared->tests.count; i++) {
        free(declared->tests.items[i].key);
        settings_release(&declared->tests.items[i].settings);
    }
    free(declared->tests.items);
    free(declared->origin);
    free(declared->name);
    free(declared->renamed_path);
    free(declared->new_name);
    free(declared->after.items);
    free(declared->set_ups.items);
    free(declared->clean_ups.items);
    settings_release(&declared->settings);
}

void program_free(struct program *program)
{
    program_forget_listing(program);
    free(program->tests.items);
    free(program->suites.items);
    free(program->id);
    free(program->path);
    free(program->executable);
    free(program->fallback);
    free(program->details);
    declaration_release(&program->declared);
    string_list_release(&program->inputs);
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
    ARRAY_PUSH(errors, (struct suite_error){text_repaired(suite, strlen(suite)),
                                            text_repaired(message, strlen(message))});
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
