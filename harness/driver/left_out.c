#include "driver/left_out.h"

#include "base/path.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

void left_out_follow(struct left_out *left_out, const struct event *event)
{
    struct test_list *tests = &left_out->unselected;
    if (!left_out->scope->schedule.only_failed)
        return;
    for (size_t i = 0; event->kind == EVENT_SUITE_LISTED && i < event->others->count; i++)
        if (!selection_includes(&left_out->workspace->options->selection, event->others->items[i]))
            ARRAY_PUSH(tests, event->others->items[i]);
    if (event->kind != EVENT_PROGRAM_LISTED || tests->count == 0)
        return;
    history_keep_due(&left_out->scope->history, tests->items[0]->suite->program, tests);
    for (size_t i = 0; i < tests->count; i++)
        string_list_add(&left_out->due, tests->items[i]->id);
    tests->count = 0;
}

static void add_notice(const struct string_list *ids, const char *what, struct string_list *notices)
{
    struct buffer text = {0};
    if (ids->count == 0)
        return;
    buffer_format(&text, "%zu test%s that failed or did not run before %s %s: ", ids->count,
                  text_plural(ids->count), ids->count == 1 ? "is" : "are", what);
    text_add_some(&text, ids);
    string_list_add_owned(notices, buffer_detach(&text));
}

/* Whether the test is of a source file that no program was asked to collect. */
static bool is_in_other_file(const struct workspace *workspace, const char *id)
{
    const char *name = strstr(id, "::");
    AUTO_FREE char *suite = xstrndup(id, name ? (size_t)(name - id) : 0);
    AUTO_FREE char *path = path_join(workspace->root, suite);
    for (size_t i = 0; i < workspace->programs.count; i++) {
        const struct program *program = workspace->programs.items[i];
        bool is_its = text_equals(program->id, suite);
        for (size_t j = 0; j < program->found.inputs.count; j++)
            is_its |= path_is_within(program->found.inputs.items[j], path);
        if (is_its)
            return false;
    }
    return path_exists_in(workspace->root, suite);
}

void left_out_explain(struct left_out *left_out, struct string_list *notices)
{
    const struct scope *scope = left_out->scope;
    AUTO_STRING_LIST gone = {0};
    AUTO_STRING_LIST unlisted = {0};
    const struct options *options = left_out->workspace->options;
    bool may_be_filtered = options->settings.arguments.count > 0 || options->selection.keywords ||
                           options->selection.marks;
    history_add_due_but_unlisted(&scope->history, &scope->programs, &unlisted);
    for (size_t i = 0; i < unlisted.count; i++) {
        const char *id = unlisted.items[i];
        bool is_left_out = may_be_filtered || is_in_other_file(left_out->workspace, id);
        string_list_add(is_left_out ? &left_out->due : &gone, id);
    }
    add_notice(&left_out->due, "left out, and still to be run again", notices);
    add_notice(&gone, "no longer listed", notices);
}

void left_out_release(struct left_out *left_out)
{
    free(left_out->unselected.items);
    string_list_release(&left_out->due);
}
