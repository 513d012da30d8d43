#include "plan/select.h"

#include "adapter/adapter.h"
#include "base/path.h"
#include "base/text.h"
#include "plan/entry.h"
#include "plan/expression.h"

#include <string.h>

static bool test_matches_glob(const struct test *test, const char *glob)
{
    return text_matches_glob(test->id, glob) || text_matches_glob(test->name, glob) ||
           text_matches_glob(test->suite->id, glob) ||
           entry_matches(test->entry, glob, text_matches_glob);
}

static bool is_printed_as(const char *id, const char *line)
{
    AUTO_BUFFER printed = {0};
    text_add_one_line(&printed, id);
    return strcmp(buffer_text(&printed), line) == 0;
}

/* A suite's id is no test's. */
static bool is_entry_called(struct entry entry, const char *id_or_name)
{
    return entry_matches(entry, id_or_name, text_equals) &&
           (text_equals(entry.name, id_or_name) || !text_equals(entry.former_suite, id_or_name));
}

/* An id as `list` prints it counts too, unless another test has just that id. */
bool test_is_called(const struct test *test, const char *id_or_name)
{
    const struct program *program = test->suite->program;
    return strcmp(test->id, id_or_name) == 0 || strcmp(test->name, id_or_name) == 0 ||
           is_entry_called(test->entry, id_or_name) ||
           (strchr(id_or_name, '\\') && is_printed_as(test->id, id_or_name) &&
            !(program && map_get(&program->listed.tests_by_id, id_or_name)));
}

static bool has_label(const struct test *test, const char *label)
{
    return string_list_has(&test->settings->labels, label);
}

static bool matches_any(const struct test *test, const struct string_list *texts,
                        bool (*matches)(const struct test *, const char *))
{
    for (size_t i = 0; i < texts->count; i++)
        if (matches(test, texts->items[i]))
            return true;
    return false;
}

bool test_matches_any_glob(const struct test *test, const struct string_list *globs)
{
    return matches_any(test, globs, test_matches_glob);
}

/* A node that is a test's id means that test alone. */
static bool is_in_node(const struct test *test, const char *node)
{
    static const char separators[] = ":[/.<";
    const struct program *program = test->suite->program;
    const char *rest = text_after(test->id, node);
    return test_is_called(test, node) ||
           (rest && (strchr(separators, *rest) || strchr(separators, rest[-1])) &&
            !(program && map_get(&program->listed.tests_by_id, node)));
}

/* A test without a program is one of earlier results. */
static bool is_in_path(const struct test *test, const char *path)
{
    const struct suite *suite = test->suite;
    const char *origin = suite->program ? suite->program->declared.origin : NULL;
    const char *folder = test->settings->directory;
    if (*path != '/')
        return path_is_within(path, suite->id);
    return !suite->program || path_is_within(path, suite->path) ||
           (origin && (path_is_within(path, origin) || (folder && path_is_within(path, folder))));
}

static bool nodes_include(const struct selection *selection, const struct test *test)
{
    return selection->nodes.count == 0 || matches_any(test, &selection->nodes, is_in_node) ||
           matches_any(test, &selection->whole_paths, is_in_path);
}

static bool has_keyword(const void *context, const char *word)
{
    const struct test *test = context;
    return strcasestr(test->id, word) || (test->entry.name && strcasestr(test->entry.name, word));
}

static bool has_mark(const void *test, const char *word)
{
    return has_label(test, word);
}

static bool expressions_hold(const struct selection *selection, const struct test *test)
{
    const struct program *program = test->suite->program;
    return !program || program->adapter->takes_expressions ||
           ((!selection->keywords || expression_holds(selection->keywords, has_keyword, test)) &&
            (!selection->marks || expression_holds(selection->marks, has_mark, test)));
}

bool selection_includes(const struct selection *selection, const struct test *test)
{
    if (!nodes_include(selection, test) || !expressions_hold(selection, test) ||
        matches_any(test, &selection->excludes, test_matches_glob) ||
        matches_any(test, &selection->excluded_labels, has_label) ||
        (selection->labels.count > 0 && !matches_any(test, &selection->labels, has_label)))
        return false;
    return (selection->filters.count == 0 && selection->exact.count == 0) ||
           matches_any(test, &selection->filters, test_matches_glob) ||
           matches_any(test, &selection->exact, test_is_called);
}

static bool is_id_in(const char *text, const struct program *program)
{
    const char *rest = text_after(text, program->id);
    return rest && text_starts_with(rest, "::");
}

/* Whether each text starts with a program's id, and so cannot mean a test anywhere else. */
static bool all_name_a_program(const struct string_list *texts, const struct program_list *programs)
{
    for (size_t i = 0; i < texts->count; i++) {
        bool named = false;
        for (size_t j = 0; !named && j < programs->count; j++)
            named = is_id_in(texts->items[i], programs->items[j]);
        if (!named)
            return false;
    }
    return true;
}

static bool any_is_id_in(const struct string_list *texts, const struct program *program)
{
    for (size_t i = 0; i < texts->count; i++)
        if (is_id_in(texts->items[i], program))
            return true;
    return false;
}

static bool is_excluded_whole(const struct selection *selection, const struct program *program)
{
    for (size_t i = 0; program->found.inputs.count == 0 && i < selection->excludes.count; i++)
        if (program_matches_glob(program, selection->excludes.items[i]))
            return true;
    return false;
}

bool program_matches_glob(const struct program *program, const char *glob)
{
    AUTO_FREE char *prefix = xformat("%s::", program->id);
    return text_matches_glob(program->id, glob) ||
           entry_matches(entry_of_program(program), glob, text_matches_glob) ||
           (text_ends_with(glob, "*") && text_matches_glob(prefix, glob));
}

/* A node of a build's entry may name a program by an id that it had in an earlier release. */
static bool may_hold_node(const struct selection *selection, const struct program *program)
{
    const struct string_list *inputs = &program->found.inputs;
    for (size_t i = 0; i < selection->nodes.count; i++) {
        const char *node = selection->nodes.items[i];
        AUTO_FREE char *suite = xstrndup(node, (size_t)(strstr(node, "::") - node));
        AUTO_FREE char *path = path_join(program->root, suite);
        const char *rest = text_after(node, program->id);
        if ((rest && strchr(":@/", *rest)) || (inputs->count > 0 && program->declared.new_name))
            return true;
        for (size_t j = 0; j < inputs->count; j++)
            if (path_is_within(inputs->items[j], path))
                return true;
    }
    return selection->nodes.count == 0 || selection->whole_paths.count > 0;
}

void selection_drop_programs(const struct selection *selection, struct program_list *programs)
{
    bool only_named = selection->filters.count + selection->exact.count > 0 &&
                      all_name_a_program(&selection->filters, programs) &&
                      all_name_a_program(&selection->exact, programs);
    size_t kept = 0;
    for (size_t i = 0; i < programs->count; i++) {
        struct program *program = programs->items[i];
        bool is_named =
            any_is_id_in(&selection->filters, program) || any_is_id_in(&selection->exact, program);
        bool is_wanted = (is_named || !only_named) && may_hold_node(selection, program) &&
                         !is_excluded_whole(selection, program);
        /* A build folder's programs may need each other, so the schedule decides about those. */
        if (is_wanted || program->declared.is_linked)
            programs->items[kept++] = program;
        else
            program_free(program);
    }
    programs->count = kept;
}

bool any_test_is_called(const struct test_list *tests, const char *id_or_name)
{
    for (size_t i = 0; i < tests->count; i++)
        if (test_is_called(tests->items[i], id_or_name))
            return true;
    return false;
}

bool any_test_is_in_node(const struct test_list *tests, const char *node)
{
    for (size_t i = 0; i < tests->count; i++)
        if (is_in_node(tests->items[i], node))
            return true;
    return false;
}
