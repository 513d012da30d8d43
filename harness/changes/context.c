#include "changes/context.h"

#include "adapter/adapter.h"
#include "base/hash.h"
#include "base/path.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *const unseen_variables[] = {
    "LD_*",    "GLIBC_TUNABLES=*",  "MALLOC_*",       "LANG=*",    "LANGUAGE=*",
    "LC_*",    "LOCPATH=*",         "GCONV_PATH=*",   "NLSPATH=*", "TZ=*",
    "TZDIR=*", "POSIXLY_CORRECT=*", "*SAN_OPTIONS=*", NULL};

static uint64_t hash_words(const struct world *world, const struct string_list *words,
                           uint64_t seed)
{
    seed = hash_bytes(&(uint64_t){words->count}, sizeof(uint64_t), seed);
    for (size_t i = 0; i < words->count; i++)
        seed = world_hash_text(world, words->items[i], seed);
    return seed;
}

static uint64_t hash_settings(const struct world *world, const struct settings *settings,
                              uint64_t seed)
{
    AUTO_STRING_LIST words = {0};
    settings_describe(settings, &words);
    return hash_words(world, &words, seed);
}

uint64_t context_of_run(const struct world *world, const struct runner_options *options)
{
    AUTO_STRING_LIST words = {0};
    for (char **variable = environ; *variable; variable++)
        if (text_matches_any_glob(*variable, unseen_variables))
            string_list_add(&words, *variable);
    string_list_sort(&words);
    string_list_format(&words, "%s %d %" PRId64 " %d", PACKAGE_VERSION, options->full_exit,
                       options->memory_limit_bytes, geteuid() == 0);
    return hash_words(world, &options->wrapper, hash_words(world, &words, 0));
}

static uint64_t hash_rules(const struct world *world, const struct verdict_rules *rules,
                           uint64_t seed)
{
    AUTO_FREE char *scalars =
        xformat("%" PRId64 " %" PRId64 " %d%d%d%d%d%d %s", rules->pass_status, rules->skip_status,
                rules->has_skip_status, rules->has_no_hard_errors, rules->tap.is_optional,
                rules->tap.is_protocol, rules->tap.needs_order, rules->tap.failure_excuses_exit,
                rules->obstacle ? rules->obstacle : "");
    seed = hash_words(world, &rules->pass_patterns, world_hash_text(world, scalars, seed));
    seed = hash_words(world, &rules->skip_patterns, hash_words(world, &rules->fail_patterns, seed));
    for (size_t i = 0; i < rules->required_files.count; i++)
        seed = world_hash_text(world, rules->required_files.items[i],
                               seed + (access(rules->required_files.items[i], F_OK) == 0));
    return seed;
}

uint64_t context_of_program(const struct world *world, uint64_t of_run,
                            const struct program *program)
{
    const struct declaration *declared = &program->declared;
    AUTO_STRING_LIST words = {0};
    string_list_format(&words, "%s %d %s", program->adapter->name, declared->convention,
                       program->found.path);
    string_list_add_owned(&words, path_absolute(program->settings.directory ? "/" : "."));
    string_list_add_all(&words, &program->found.interpreter);
    string_list_add_all(&words, &declared->launcher);
    string_list_add_all(&words, &declared->whole.launcher);
    uint64_t digest = hash_rules(world, &declared->rules, hash_words(world, &words, of_run));
    return hash_rules(world, &declared->whole.rules, digest);
}

uint64_t context_of_test(const struct world *world, uint64_t of_program, const struct test *test)
{
    return hash_settings(world, test->settings, hash_text(test->key, of_program + test->traits));
}

uint64_t context_of_request(const struct world *world, uint64_t of_program,
                            const struct program *program, const struct rules *rules)
{
    AUTO_STRING_LIST words = {0};
    if (program->adapter->add_interpreters)
        program->adapter->add_interpreters(program, &words);
    string_list_format(&words, "%u", program->found.variant);
    string_list_add_all(&words, &program->found.inputs);
    if (program->found.excludes)
        string_list_add_all(&words, program->found.excludes);
    uint64_t digest =
        hash_settings(world, &program->settings, hash_words(world, &words, of_program));
    for (size_t i = 0; i < rules->count; i++)
        digest = hash_settings(world, &rules->items[i].settings,
                               hash_words(world, &rules->items[i].globs, digest));
    for (size_t i = 0; i < program->declared.tests.count; i++) {
        const struct declared_test *test = &program->declared.tests.items[i];
        digest = hash_settings(world, &test->settings, hash_text(test->key, digest));
    }
    return digest;
}
