#include "driver/workspace.h"

#include "base/cpus.h"
#include "base/limits.h"
#include "base/path.h"
#include "base/text.h"
#include "discover/automake/driven.h"
#include "discover/find_programs.h"
#include "discover/outer_runner.h"
#include "plan/own_selection.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static bool find_root(struct workspace *workspace, struct error *error)
{
    const char *given =
        workspace->options->root ? workspace->options->root : workspace->config.folder;
    workspace->root = realpath(given ? given : ".", NULL);
    if (!workspace->root)
        return error_set_errno(error, "cannot use %s as the root", given ? given : ".");
    return path_is_folder(workspace->root) || error_set(error, "--root %s is not a folder", given);
}

static bool share_one_framework(const struct program_list *programs, struct error *error)
{
    for (size_t i = 1; i < programs->count; i++) {
        const struct program *first = programs->items[0], *other = programs->items[i];
        if (strcmp(first->adapter->name, other->adapter->name) != 0)
            return error_set(error,
                             "arguments after -- need suites of one framework, but %s uses %s and "
                             "%s uses %s; name fewer paths, or set \"args\" in harness.json",
                             first->id, first->adapter->name, other->id, other->adapter->name);
    }
    return true;
}

static unsigned slots_or_cpus(unsigned slots)
{
    return slots > 0 ? slots : SMALLER(cpus_available(), MAX_SLOTS);
}

bool workspace_open(struct workspace *workspace, const struct selection *selection,
                    struct error *error)
{
    const struct options *options = workspace->options;
    settings_apply(&workspace->rules.command_line, &options->settings);
    if (options->driver.observer) /* The Makefile may have set them. */
        outer_runner_take_variables(&workspace->rules.command_line.environment);
    /* A tool must start the process that it watches. */
    if (options->runner.wrapper.count > 0 && options->settings.isolate == ISOLATE_FORK)
        workspace->rules.command_line.isolate = ISOLATE_EXEC;
    AUTO_FREE char *config = options->config ? xstrdup(options->config) : config_find();
    if ((config && !config_read(config, &workspace->config, &workspace->rules, error)) ||
        !find_root(workspace, error))
        return false;
    const struct find_request request = {
        workspace->root, options->python, options->runner.list_timeout_us,
        options->paths.count > 0 ? &options->paths : &options->operands,
        options->builds ? slots_or_cpus(options->runner.slots) : 0};
    if (!find_programs(&request, &workspace->config, &workspace->programs, &workspace->notices,
                       error))
        return false;
    selection_drop_programs(selection, &workspace->programs);
    if (!own_selection_pass_on(selection, &workspace->programs, error))
        return false;
    if (workspace->lists_only)
        *workspace->lists_only |= own_selection_take_listing(
            &workspace->programs, &workspace->rules.command_line.arguments);
    for (size_t i = 0; i < workspace->programs.count; i++) {
        struct program *program = workspace->programs.items[i];
        if (options->driver.observer)
            driven_prepare(program, options->driver.invocation, options->driver.redirections);
        rules_apply_to_program(&workspace->rules, program);
    }
    return options->settings.arguments.count == 0 ||
           share_one_framework(&workspace->programs, error);
}

struct runner *workspace_new_runner(struct workspace *workspace, struct runner_options options,
                                    struct error *error)
{
    options.slots = slots_or_cpus(options.slots);
    options.program_count = workspace->programs.count;
    struct runner *runner = runner_new(&options, error);
    if (runner && runner_slots(runner) < options.slots)
        string_list_format(&workspace->notices,
                           "used %u slots rather than %u, to stay within `ulimit -n`",
                           runner_slots(runner), options.slots);
    if (limit_on(RLIMIT_NOFILE) < RUNNER_LEAST_OPEN_FILES)
        string_list_format(&workspace->notices, "most suites need a `ulimit -n` of at least %d",
                           RUNNER_LEAST_OPEN_FILES);
    return runner;
}

void workspace_add_command(const struct workspace *workspace, const char *words, struct buffer *out)
{
    text_add_shell_word(out, program_invocation_name);
    buffer_add_text(out, words);
    text_add_shell_words(out, &workspace->options->rerun_words);
}

void workspace_add_path(const struct suite *suite, struct buffer *out)
{
    const char *origin = suite->program->declared.origin;
    AUTO_FREE char *here = path_absolute(".");
    AUTO_FREE char *relative = path_from(here, origin ? origin : suite->path);
    AUTO_FREE char *path = xformat("%s%s", relative[0] == '-' ? "./" : "", relative);
    text_add_shell_word(out, path);
}

void workspace_add_suite_arguments(const struct workspace *workspace, struct buffer *out)
{
    const struct string_list *arguments = &workspace->options->settings.arguments;
    if (arguments->count > 0)
        text_add_shell_word(out, "--");
    text_add_shell_words(out, arguments);
}

void workspace_release(struct workspace *workspace)
{
    program_list_release(&workspace->programs);
    rules_release(&workspace->rules);
    config_release(&workspace->config);
    string_list_release(&workspace->notices);
    free(workspace->root);
}
