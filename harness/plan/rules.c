#include "plan/rules.h"

#include "adapter/adapter.h"
#include "base/buffer.h"
#include "base/path.h"
#include "base/text.h"
#include "plan/entry.h"
#include "plan/select.h"

#include <stdlib.h>

static const struct settings defaults = {.timeout_us = DEFAULT_TIMEOUT_US, .slots = 1};

/* A program that collects source files is covered if the glob covers each of its inputs. */
static bool glob_covers_inputs(const char *glob, const struct program *program)
{
    for (size_t i = 0; i < program->found.inputs.count; i++) {
        AUTO_FREE char *id = path_from(program->root, program->found.inputs.items[i]);
        AUTO_FREE char *below = xformat("%s/", id), *within = xformat("%s::", id);
        bool is_open = text_ends_with(glob, "*");
        if (!text_matches_glob(id, glob) &&
            !(is_open && (text_matches_glob(below, glob) || text_matches_glob(within, glob))))
            return false;
    }
    return program->found.inputs.count > 0;
}

static bool rule_covers(const struct rule *rule, const struct program *program)
{
    for (size_t i = 0; i < rule->globs.count; i++)
        if (program_matches_glob(program, rule->globs.items[i]) ||
            glob_covers_inputs(rule->globs.items[i], program))
            return true;
    return false;
}

static void combine(const struct rules *rules, const bool *applies, const struct settings *declared,
                    const struct settings *own, struct settings *settings)
{
    settings_apply(settings, &defaults);
    settings_apply(settings, declared);
    if (own)
        settings_apply(settings, own);
    for (size_t i = 0; i < rules->count; i++)
        if (applies[i])
            settings_apply(settings, &rules->items[i].settings);
    settings_apply(settings, &rules->command_line);
}

static bool *covering_rules(const struct rules *rules, const struct program *program)
{
    bool *covers = xcalloc(rules->count, sizeof *covers);
    for (size_t i = 0; i < rules->count; i++)
        covers[i] = rule_covers(&rules->items[i], program);
    return covers;
}

void rules_apply_to_program(const struct rules *rules, struct program *program)
{
    AUTO_FREE bool *covers = covering_rules(rules, program);
    settings_release(&program->settings);
    combine(rules, covers, &program->declared.settings, NULL, &program->settings);
    /* To an earlier release this meant that the program fails, not that each of its tests does. */
    if (program->settings.expected_failure && !program->adapter->runs_whole &&
        entry_of_program(program).former_suite)
        launch_ask_for_whole(&program->launch, "it is expected to fail");
}

static void apply_to_test(struct rules *rules, const bool *covers, const struct settings *declared,
                          struct test *test)
{
    const struct program *program = test->suite->program;
    AUTO_FREE bool *applies = xcalloc(rules->count, sizeof *applies);
    AUTO_BUFFER key = {0};
    for (size_t i = 0; i < rules->count; i++) {
        applies[i] = covers[i] || test_matches_any_glob(test, &rules->items[i].globs);
        if (applies[i] && !covers[i])
            buffer_format(&key, "%zu ", i);
    }
    if (key.length == 0 && declared == &program->declared.settings && !test->own_settings)
        return;
    buffer_format(&key, "%p %p", (const void *)declared, (const void *)test->own_settings);
    struct settings *settings = map_get(&rules->combinations, key.data);
    if (!settings) {
        settings = xcalloc(1, sizeof *settings);
        combine(rules, applies, declared, test->own_settings, settings);
        map_put(&rules->combinations, buffer_detach(&key), settings);
    }
    test->settings = settings;
}

static void report_unlisted(struct program *program)
{
    const struct declared_test *unlisted = program_find_unlisted(program);
    if (!unlisted)
        return;
    AUTO_FREE char *message = xformat(
        "the build folder has the test %s, but the program does not; build again", unlisted->key);
    suite_error_list_add(&program->listed.errors, program->id, message);
}

void rules_apply_to_tests(struct rules *rules, struct program *program, struct test_list *tests)
{
    struct declaration *declared = &program->declared;
    AUTO_FREE bool *covers = covering_rules(rules, program);
    AUTO_MAP declared_by_key = {0};
    for (size_t i = 0; i < declared->tests.count; i++)
        map_put(&declared_by_key, declared->tests.items[i].key, &declared->tests.items[i]);
    for (size_t i = 0; i < program->listed.tests.count; i++) {
        struct test *test = program->listed.tests.items[i];
        const struct declared_test *own = map_get(&declared_by_key, test->key);
        if (!own && declared->tests.count > 0)
            continue;
        test->entry =
            own ? (struct entry){own->name, own->former_suite} : entry_of_program(program);
        apply_to_test(rules, covers, own ? &own->settings : &declared->settings, test);
        ARRAY_PUSH(tests, test);
    }
    if (tests->count < declared->tests.count)
        report_unlisted(program);
}

void rules_forget_tests(struct rules *rules)
{
    for (size_t i = 0; i < rules->combinations.capacity; i++) {
        struct map_entry *entry = &rules->combinations.entries[i];
        if (entry->key)
            settings_release(entry->value);
        free((char *)entry->key);
        free(entry->value);
    }
    map_release(&rules->combinations);
}

void rules_release(struct rules *rules)
{
    for (size_t i = 0; i < rules->count; i++) {
        string_list_release(&rules->items[i].globs);
        settings_release(&rules->items[i].settings);
    }
    rules_forget_tests(rules);
    free(rules->items);
    settings_release(&rules->command_line);
    *rules = (struct rules){0};
}
