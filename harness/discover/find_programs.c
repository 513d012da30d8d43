#include "discover/find_programs.h"

#include "base/path.h"
#include "base/text.h"
#include "discover/build_programs.h"
#include "discover/outer_runner.h"
#include "discover/passed_over.h"
#include "discover/recognise.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A program that may absorb others of the same configured suite. */
struct absorber {
    struct program *program;
    const struct configured_suite *suite;
};

struct search {
    struct discovery discovery;
    struct config *config;
    struct program_list *programs;
    bool *is_chosen;            /* For each configured suite. */
    struct map run_by_build;    /* The programs of the build folders' tests. */
    struct map passed_by_build; /* The files among their arguments. */
    struct string_list spellings;
    struct string_list folders_run; /* Folders that those tests have a framework run in full. */
    struct {
        ARRAY_OF(struct absorber);
    } absorbers;
    struct passed_over passed_over;
};

/* Keeps frameworks that walk the folders above `path` out of it. */
static void take_path(const struct search *search, const char *path)
{
    struct config *config = search->config;
    AUTO_FREE char *glob = path_from(search->discovery.root, path);
    string_list_add(&config->taken, glob);
    for (size_t i = 0; i < config->suites.count; i++)
        if (!path_is_within(path, config->suites.items[i].path))
            string_list_add(&config->suites.items[i].taken, glob);
}

static bool prepare_suites(const struct search *search, struct error *error)
{
    struct config *config = search->config;
    string_list_add_all(&config->taken, &config->excludes);
    for (size_t i = 0; i < config->suites.count; i++) {
        struct configured_suite *suite = &config->suites.items[i];
        AUTO_FREE char *written = suite->path;
        suite->path = discovery_file_spelling(search->discovery.root, written);
        suite->is_folder = path_is_folder(suite->path);
        string_list_add_all(&suite->taken, &config->excludes);
        if (suite->is_folder && config_adjusting(config, suite->path) != suite)
            return error_set(error, "%s: the folder %s is the path of two suites", config->path,
                             suite->path);
    }
    for (size_t i = 0; i < config->suites.count; i++)
        take_path(search, config->suites.items[i].path);
    return true;
}

/* Chooses the suites at or below an operand, or the one that it names. Returns whether it is such a
 * name rather than a path. */
static bool choose_suites(const struct search *search, const char *operand)
{
    AUTO_FREE char *path = discovery_file_spelling(search->discovery.root, operand);
    bool exists = access(operand, F_OK) == 0, is_name = false;
    for (size_t i = 0; i < search->config->suites.count; i++) {
        const struct configured_suite *suite = &search->config->suites.items[i];
        bool is_named = !exists && suite->name && strcmp(suite->name, operand) == 0;
        search->is_chosen[i] |= is_named || path_is_within(path, suite->path);
        is_name |= is_named;
    }
    return is_name;
}

static bool look_around(struct search *search, const struct string_list *operands,
                        const struct string_list *paths, struct error *error)
{
    const struct config *config = search->config;
    AUTO_STRING_LIST real_paths = {0};
    for (size_t i = 0; i < paths->count; i++)
        if (!choose_suites(search, paths->items[i]))
            string_list_add(&real_paths, paths->items[i]);
    for (size_t i = 0; i < config->suites.count; i++) {
        const struct configured_suite *suite = &config->suites.items[i];
        search->is_chosen[i] |= operands->count == 0;
        if (search->is_chosen[i] && !discovery_build_around(&search->discovery, suite->path, error))
            return false;
        if (search->is_chosen[i] && access(suite->path, R_OK) < 0)
            return error_set_errno(error, "%s: suites[%zu]: cannot read %s", config->path, i,
                                   suite->path);
        if (search->is_chosen[i] && suite->is_folder &&
            !discovery_add_path(&search->discovery, suite->path, error))
            return false;
    }
    search->discovery.path_is_default = operands->count + config->paths.count == 0;
    for (size_t i = 0; i < real_paths.count; i++)
        if (!discovery_add_path(&search->discovery, real_paths.items[i], error))
            return false;
    return true;
}

static void claim_file(struct search *search, struct map *claims, const char *folder,
                       const char *word)
{
    AUTO_FREE char *path = path_join(folder, word);
    if (access(path, F_OK) < 0 || path_is_folder(path))
        return;
    char *spelling = discovery_file_spelling(search->discovery.root, path);
    string_list_add_owned(&search->spellings, spelling);
    if (!map_get(claims, spelling) && adapters_collect(spelling))
        take_path(search, spelling);
    map_put(claims, spelling, spelling);
}

static void claim_folders(struct search *search, const struct build_test *test)
{
    AUTO_STRING_LIST folders = {0};
    for (const struct adapter *const *adapter = adapters; *adapter; adapter++)
        if ((*adapter)->build.add_folders_run)
            (*adapter)->build.add_folders_run(test->path, &test->settings, &folders);
    for (size_t i = 0; i < folders.count; i++) {
        char *spelling = discovery_spelling(search->discovery.root, folders.items[i]);
        string_list_add_owned(&search->folders_run, spelling);
        take_path(search, spelling);
    }
}

/* Whether a build folder's test already runs this file. That is not assumed if the user names a
 * path inside one of `folders_run`, which the framework's own walk may not reach. */
static bool is_claimed_by_argument(const struct search *search, const struct found_file *file)
{
    for (size_t i = 0; i < search->folders_run.count; i++) {
        const char *folder = search->folders_run.items[i];
        if (adapters_collect(file->path) && path_is_within(folder, file->path) &&
            path_is_within(file->operand, folder))
            return true;
    }
    return map_get(&search->passed_by_build, file->path);
}

/* What a build folder runs, even from the source tree, must not run a second time. */
static void claim_files(struct search *search, const struct build_folder *build)
{
    if (!build->holds_sources)
        take_path(search, build->path);
    for (size_t i = 0; i < build->count; i++) {
        const struct build_test *test = &build->items[i];
        const struct settings *settings = &test->settings;
        if (test->path)
            claim_file(search, &search->run_by_build, settings->directory, test->path);
        for (size_t j = 0; j < settings->arguments.count; j++)
            claim_file(search, &search->passed_by_build, settings->directory,
                       settings->arguments.items[j]);
        claim_folders(search, test);
    }
}

static bool is_part_of_another(const struct discovery *discovery, const struct build_folder *build)
{
    for (size_t i = 0; i < discovery->found.count; i++) {
        const struct build_folder *other = discovery->found.items[i].build;
        if (other && other != build && strcmp(other->top, build->top) == 0 &&
            path_is_within(other->path, build->path))
            return true;
    }
    return false;
}

static void add_program(struct search *search, struct program *program,
                        const struct configured_suite *suite)
{
    const struct adapter *adapter = program->adapter;
    for (size_t i = 0; adapter->absorb && i < search->absorbers.count; i++) {
        const struct absorber *earlier = &search->absorbers.items[i];
        if (earlier->program->adapter == adapter && earlier->suite == suite &&
            adapter->absorb(earlier->program, program)) {
            program_free(program);
            return;
        }
    }
    if (adapter->absorb)
        ARRAY_PUSH(&search->absorbers, (struct absorber){program, suite});
    ARRAY_PUSH(search->programs, program);
    if (!suite)
        return;
    /* The program's path may be a root directory above the suite, which other suites share. */
    if (!path_is_within(suite->path, program->found.path))
        program_set_id(program, suite->path);
    if (suite->name)
        program_rename(program, suite->path, suite->name);
    settings_apply(&program->declared.settings, &suite->settings);
}

static struct program *recognise(struct search *search, struct found_file file,
                                 const struct configured_suite *suite)
{
    file.excludes = suite ? &suite->taken : &search->config->taken;
    file.framework = suite ? suite->framework : NULL;
    file.insists = suite && configured_suite_insists(suite);
    return discovery_recognise(&search->discovery, &file);
}

static bool add_configured_file(struct search *search, const struct configured_suite *suite,
                                struct error *error)
{
    if (!suite->name && map_get(&search->run_by_build, suite->path))
        return true;
    struct program *program =
        recognise(search, (struct found_file){.path = suite->path, .named = true}, suite);
    if (!program && suite->framework)
        return error_set(error, "%s: %s cannot be run as a %s suite", search->config->path,
                         suite->path, suite->framework->name);
    if (!program)
        return error_set(error, "%s: %s " NOT_A_SUITE, search->config->path, suite->path);
    (void)discovery_is_first_sight(&search->discovery, suite->path);
    add_program(search, program, suite);
    return true;
}

static bool is_configured_file(const struct config *config, const char *path)
{
    for (size_t i = 0; i < config->suites.count; i++)
        if (strcmp(config->suites.items[i].path, path) == 0)
            return true;
    return false;
}

static void pass_over(struct search *search, const char *path)
{
    AUTO_FREE char *id = path_from(search->discovery.root, path);
    if (search->discovery.unsplit_framework)
        passed_over_add_unsplit(&search->passed_over, search->discovery.unsplit_framework, id);
    else if (text_ends_with(path, ".t"))
        string_list_add(&search->passed_over.prove_tests, id);
    else
        search->passed_over.executables += access(path, X_OK) == 0;
}

static bool add_found_file(struct search *search, const struct found_file *file,
                           struct error *error)
{
    if (is_configured_file(search->config, file->path) ||
        map_get(&search->run_by_build, file->path) ||
        (!file->named && is_claimed_by_argument(search, file)))
        return true;
    const struct configured_suite *suite = config_adjusting(search->config, file->path);
    struct program *program = recognise(search, *file, suite);
    if (!program && file->named) {
        AUTO_FREE char *here = path_absolute(".");
        AUTO_FREE char *shown = path_from(here, file->path);
        return error_set(error, "%s " NOT_A_SUITE, shown);
    }
    if (!program) {
        if (!file->is_undeclared)
            pass_over(search, file->path);
    } else if (!discovery_is_first_sight(&search->discovery, file->path)) {
        program_free(program);
    } else if (file->is_undeclared && !suite && !program->adapter->source_suffix) {
        string_list_add(&search->passed_over.undeclared, program->id);
        program_free(program);
    } else {
        add_program(search, program, suite);
    }
    return true;
}

static bool make_programs(struct search *search, struct string_list *notices, struct error *error)
{
    struct discovery *discovery = &search->discovery;
    const struct config *config = search->config;
    for (size_t i = 0; i < discovery->found.count; i++)
        if (discovery->found.items[i].build)
            claim_files(search, discovery->found.items[i].build);
    for (size_t i = 0; i < config->suites.count; i++)
        if (search->is_chosen[i] && !config->suites.items[i].is_folder &&
            !add_configured_file(search, &config->suites.items[i], error))
            return false;
    for (size_t i = 0; i < discovery->found.count; i++) {
        const struct found_file *file = &discovery->found.items[i];
        if (!file->build && !add_found_file(search, file, error))
            return false;
        if (!file->build || is_part_of_another(discovery, file->build))
            continue;
        if (!build_programs_add(discovery, config, file->build, search->programs, error))
            return false;
        build_folder_add_notices(file->build, discovery->root, notices);
    }
    return true;
}

static bool check_names(const struct search *search, struct error *error)
{
    AUTO_MAP by_id = {0};
    for (size_t i = 0; i < search->programs->count; i++) {
        struct program *program = search->programs->items[i], *other = map_get(&by_id, program->id);
        if (other && (program->declared.new_name || other->declared.new_name))
            return error_set(error, "%s: %s and %s would both be called %s", search->config->path,
                             other->found.path, program->found.path, program->id);
        map_put(&by_id, program->id, program);
    }
    return true;
}

static void search_release(struct search *search)
{
    discovery_release(&search->discovery);
    free(search->is_chosen);
    free(search->absorbers.items);
    map_release(&search->run_by_build);
    map_release(&search->passed_by_build);
    string_list_release(&search->spellings);
    string_list_release(&search->folders_run);
    passed_over_release(&search->passed_over);
}

bool find_programs(const struct find_request *request, struct config *config,
                   struct program_list *programs, struct string_list *notices, struct error *error)
{
    const struct string_list *operands = request->operands;
    CLEANUP(search_release)
    struct search search = {.discovery = {.root = request->root,
                                          .python = request->python,
                                          .excludes = &config->excludes,
                                          .list_timeout_us = request->list_timeout_us,
                                          .build_jobs = request->build_jobs},
                            .config = config,
                            .programs = programs,
                            .is_chosen = xcalloc(config->suites.count, sizeof(bool))};
    AUTO_STRING_LIST paths = {0};
    AUTO_STRING_LIST passed_over = {0};
    outer_runner_hide_variables(notices);
    string_list_add_all(&paths, operands->count > 0 ? operands : &config->paths);
    if (paths.count == 0)
        string_list_add(&paths, ".");
    if (!prepare_suites(&search, error) || !look_around(&search, operands, &paths, error) ||
        !make_programs(&search, notices, error) || !check_names(&search, error))
        return false;
    string_list_add_all(notices, &search.discovery.warnings);
    if (request->build_jobs > 0 && search.discovery.built.count == 0)
        string_list_add(notices, "--build found no folder of CMake, Meson or Automake");
    passed_over_describe(&search.passed_over, &passed_over);
    string_list_add_all(notices, &passed_over);
    if (programs->count > 0)
        return true;
    error_set(error, "found no test suite in %s%s", paths.items[0],
              paths.count > 1 ? " or the other paths" : "");
    for (size_t i = 0; i < passed_over.count; i++)
        error_set(error, "%s; %s", error->message, passed_over.items[i]);
    return false;
}
