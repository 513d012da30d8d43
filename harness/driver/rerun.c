#include "driver/rerun.h"

#include "base/text.h"
#include "model/family.h"

#include <stdlib.h>
#include <string.h>

enum {
    PATTERN_END_BYTES = 1000 /* Of an id that is too long for a command line. */
};

static const char *start_of_character(const char *text)
{
    while ((*text & 0xc0) == 0x80)
        text--;
    return text;
}

static void add_family(const struct test *test, struct buffer *out)
{
    AUTO_FREE char *family = family_of(test->id), *pattern = xformat("%s*", family);
    text_add_shell_word(out, "--filter");
    text_add_shell_word(out, pattern);
}

static void add_test(const struct test *test, struct buffer *out)
{
    if (test->has_unsteady_id) {
        add_family(test, out);
        return;
    }
    const char *id = test->id;
    size_t length = strlen(id);
    AUTO_FREE char *pattern =
        length <= LONGEST_ARGUMENT
            ? NULL
            : xformat("%.*s*%s", (int)(start_of_character(id + PATTERN_END_BYTES) - id), id,
                      start_of_character(id + length - PATTERN_END_BYTES));
    text_add_shell_word(out, pattern ? "--filter" : "--test");
    text_add_shell_word(out, pattern ? pattern : id);
}

/* --failed would select other tests the next time, so they are named. */
static void add_due_tests(const struct workspace *workspace, const struct scope *scope,
                          const struct program *program, struct buffer *out)
{
    struct test_list due = {0};
    for (size_t i = 0; i < program->listed.tests.count; i++)
        if (selection_includes(&workspace->options->selection, program->listed.tests.items[i]))
            ARRAY_PUSH(&due, program->listed.tests.items[i]);
    history_keep_due(&scope->history, program, &due);
    AUTO_FAMILIES named = {0};
    for (size_t i = 0; i < due.count; i++) {
        if (!due.items[i]->has_unsteady_id || !families_have(&named, due.items[i]->id))
            add_test(due.items[i], out);
        if (due.items[i]->has_unsteady_id)
            families_add(&named, due.items[i]->id);
    }
    free(due.items);
}

/* In a shared process the tests before it matter, so the command selects the same ones. */
static void add_shared_process(const struct workspace *workspace, const struct scope *scope,
                               const struct test *test, struct buffer *out)
{
    const struct options *options = workspace->options;
    const struct program *program = test->suite->program;
    if (options->shuffle.seed)
        buffer_format(out, " --shuffle=%u", options->shuffle.seed);
    if (scope->schedule.only_failed)
        add_due_tests(workspace, scope, program, out);
    else
        text_add_shell_words(out, &options->selection_words);
    if (options->selection_words.count > 0 || program->listed.suites.count > 1)
        text_add_shell_words(out, &options->operands);
    else
        workspace_add_path(test->suite, out);
}

/* The import of another file may be what fails the test, so the command collects the same ones. */
static void add_paths(const struct workspace *workspace, const struct suite *suite,
                      struct buffer *out)
{
    const struct string_list *inputs = &suite->program->found.inputs;
    if (inputs->count > 1 || (inputs->count == 1 && strcmp(inputs->items[0], suite->path) != 0))
        text_add_shell_words(out, &workspace->options->operands);
    else
        workspace_add_path(suite, out);
}

void rerun_add_command(const struct workspace *workspace, const struct scope *scope,
                       const struct test *test, struct buffer *out)
{
    bool is_shared = test->settings->isolate == ISOLATE_NONE;
    /* A path that came first could be taken for a command. */
    bool needs_command = is_shared && workspace->options->rerun_words.count == 0;
    workspace_add_command(workspace, needs_command ? " run" : "", out);
    if (is_shared) {
        add_shared_process(workspace, scope, test, out);
    } else {
        add_test(test, out);
        add_paths(workspace, test->suite, out);
    }
    workspace_add_suite_arguments(workspace, out);
}
