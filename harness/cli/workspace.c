#include "cli/workspace.h"

#include "base/clock.h"
#include "base/path.h"
#include "base/text.h"
#include "cli/cpus.h"
#include "cli/find_programs.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    MOST_JOBS = 1024
};
#define DEFAULT_LIST_TIMEOUT_US (120 * SECOND_US)
#define AT(field) .offset = offsetof(struct workspace, field)

const struct option selection_options[] = {
    {"filter", "GLOB", "run tests whose id, name or suite matches; repeats", OPTION_LIST,
     AT(selection.filters)},
    {"exclude", "GLOB", "leave out tests that match; repeats", OPTION_LIST, AT(selection.excludes)},
    {"test", "TEST", "run the test with exactly this id or name; repeats", OPTION_LIST,
     AT(selection.exact)},
    {"label", "LABEL", "run only tests that have this label; repeats", OPTION_LIST,
     AT(selection.labels)},
    {0},
};

const struct option suite_options[] = {
    {"root", "DIR", "the folder that ids start from", OPTION_TEXT, AT(root_option)},
    {"config", "FILE", "read this instead of the nearest harness.json", OPTION_TEXT,
     AT(config_option)},
    {"python", "PATH", "the Python that runs pytest suites", OPTION_TEXT, AT(python)},
    {0},
};

const struct option process_options[] = {
    {"jobs", "N", "tests at once (default: the CPUs available)", OPTION_COUNT, AT(jobs), 1,
     MOST_JOBS, .letter = 'j'},
    {"timeout", "SECONDS", "for each test without a limit of its own (default 300)", OPTION_SECONDS,
     AT(timeout_us)},
    {"list-timeout", "SECONDS", "for starting and listing a suite (default 120)", OPTION_SECONDS,
     AT(runner_options.list_timeout_us)},
    {"full-exit", NULL, "run every exit handler after every test", OPTION_FLAG,
     AT(runner_options.full_exit)},
    {0},
};

static bool find_root(struct workspace *workspace, struct error *error)
{
    const char *given = workspace->root_option ? workspace->root_option : workspace->config.folder;
    struct stat status;
    workspace->root = realpath(given ? given : ".", NULL);
    if (!workspace->root || stat(workspace->root, &status) < 0)
        return error_set_errno(error, "cannot use %s as the root", given ? given : ".");
    return S_ISDIR(status.st_mode) || error_set(error, "--root %s is not a folder", given);
}

static bool read_configuration(struct workspace *workspace, struct error *error)
{
    AUTO_FREE char *path =
        workspace->config_option ? xstrdup(workspace->config_option) : config_find();
    return !path || config_read(path, &workspace->config, &workspace->rules, error);
}

static bool share_one_framework(const struct program_list *programs, struct error *error)
{
    for (size_t i = 1; i < programs->count; i++) {
        const struct program *first = programs->items[0], *other = programs->items[i];
        if (strcmp(first->framework, other->framework) != 0)
            return error_set(error,
                             "arguments after -- need suites of one framework, but %s uses %s and "
                             "%s uses %s; name fewer paths, or set \"args\" in harness.json",
                             first->id, first->framework, other->id, other->framework);
    }
    return true;
}

bool workspace_open(struct workspace *workspace, const struct command_line *line,
                    struct error *error)
{
    workspace->rules.command_line.timeout_us = workspace->timeout_us;
    string_list_add_all(&workspace->rules.command_line.arguments, &line->after_dashes);
    if (!read_configuration(workspace, error) || !find_root(workspace, error) ||
        !find_programs(workspace, &line->operands, error))
        return false;
    selection_drop_programs(&workspace->selection, &workspace->programs);
    for (size_t i = 0; i < workspace->programs.count; i++)
        rules_apply_to_program(&workspace->rules, workspace->programs.items[i]);
    return line->after_dashes.count == 0 || share_one_framework(&workspace->programs, error);
}

struct runner *workspace_new_runner(struct workspace *workspace, struct error *error)
{
    struct runner_options options = workspace->runner_options;
    options.slots = workspace->jobs > 0 ? workspace->jobs : SMALLER(cpus_available(), MOST_JOBS);
    options.program_count = workspace->programs.count;
    if (options.list_timeout_us == 0)
        options.list_timeout_us = DEFAULT_LIST_TIMEOUT_US;
    struct runner *runner = runner_new(&options, error);
    if (runner && runner_slots(runner) < options.slots)
        string_list_add_owned(&workspace->notices,
                              xformat("used %u slots rather than %u, to stay within `ulimit -n`",
                                      runner_slots(runner), options.slots));
    return runner;
}

static void add_option(struct buffer *out, const char *name, const char *value)
{
    if (!value)
        return;
    text_add_shell_word(out, name);
    text_add_shell_word(out, value);
}

void workspace_add_command(const struct workspace *workspace, const char *command,
                           struct buffer *out)
{
    text_add_shell_word(out, program_invocation_name);
    if (command)
        text_add_shell_word(out, command);
    add_option(out, "--root", workspace->root_option);
    add_option(out, "--config", workspace->config_option);
    add_option(out, "--python", workspace->python);
    if (workspace->timeout_us > 0)
        buffer_format(out, " --timeout %g", (double)workspace->timeout_us / SECOND_US);
    if (workspace->runner_options.full_exit)
        text_add_shell_word(out, "--full-exit");
}

void workspace_add_operands(const struct workspace *workspace, const struct suite *suite,
                            struct buffer *out)
{
    const struct string_list *arguments = &workspace->rules.command_line.arguments;
    const char *origin = suite->program->declared.origin;
    AUTO_FREE char *here = path_absolute(".");
    AUTO_FREE char *relative = path_from(here, origin ? origin : suite->path);
    AUTO_FREE char *path = xformat("%s%s", relative[0] == '-' ? "./" : "", relative);
    text_add_shell_word(out, path);
    if (arguments->count > 0)
        text_add_shell_word(out, "--");
    for (size_t i = 0; i < arguments->count; i++)
        text_add_shell_word(out, arguments->items[i]);
}

void workspace_release(struct workspace *workspace)
{
    program_list_release(&workspace->programs);
    rules_release(&workspace->rules);
    config_release(&workspace->config);
    string_list_release(&workspace->notices);
    free(workspace->root);
}
