#include "discover/automake/query.h"

#include "base/memory.h"
#include "base/text.h"
#include "discover/build_tool.h"

#include <stdlib.h>
#include <string.h>

#define BLANKS " \t\n"
#define GOAL_STEM "harness-query"
#define GOAL GOAL_STEM ".log"
#define GOALS_OF_CHECK "check check-recursive check-am check-TESTS"
#define TARGET_MARK "\001target "
#define VARIABLE_MARK "\001variable "
#define END_MARK "\001end"

/* The rest of a rule, which prints what its recipe sees. */
#define PRINT_VIEW(more_variables)                                                                \
    " ; @$(info " TARGET_MARK "$@)$(foreach name," more_variables " SHELL srcdir TEST_SUITE_LOG " \
    "DISABLE_HARD_ERRORS TESTS_ENVIRONMENT AM_TESTS_ENVIRONMENT AM_TESTS_FD_REDIRECT "            \
    "$(foreach lead,$(patsubst %COMPILE,%,$(filter %LOG_COMPILE,$(.VARIABLES))),$(lead)COMPILER " \
    "$(lead)FLAGS AM_$(lead)FLAGS $(lead)DRIVER $(lead)DRIVER_FLAGS AM_$(lead)DRIVER_FLAGS),"     \
    "$(info " VARIABLE_MARK "$(name)=$($(name))))$(info " END_MARK ")/usr/bin/env -0"

static const char common_query[] = "--eval=" GOAL ": " GOAL_STEM PRINT_VIEW(
    "SUBDIRS TESTS XFAIL_TESTS TEST_EXTENSIONS TEST_LOGS "
    "$(filter check_%,$(.VARIABLES))") "\n" GOAL_STEM ": ;";

/* These replace the Makefile's own recipes, so they are read after it. A target passes its
 * variables on to its prerequisites. */
/* clang-format off */
static const char rules_for_targets[] =
    ".PHONY: " GOALS_OF_CHECK " $(TEST_SUITE_LOG) $(TEST_LOGS)\n"
    "check: check-recursive ; @:\n"
    "check-recursive: check-am" PRINT_VIEW("") "\n"
    "check-am: check-TESTS ; @:\n"
    "check-TESTS: $(TEST_SUITE_LOG)" PRINT_VIEW("") "\n"
    "$(TEST_SUITE_LOG): $(TEST_LOGS) ; @:\n"
    "$(TEST_LOGS):" PRINT_VIEW("") "\n"
    "$(foreach test,$(filter $(addprefix %,$(TEST_EXTENSIONS)),$(TESTS)),"
    "$(eval $(basename $(test)).log: $(test)))\n";
/* clang-format on */

static char *trimmed(char *text)
{
    text += strspn(text, BLANKS);
    for (char *end = text + strlen(text); end > text && strchr(BLANKS, end[-1]);)
        *--end = '\0';
    return text;
}

static void read_variables(struct make_view *view, char *text)
{
    for (char *mark = strstr(text, VARIABLE_MARK); mark;) {
        char *value = mark + strlen(VARIABLE_MARK), *name = strsep(&value, "=");
        if ((mark = value ? strstr(value, VARIABLE_MARK) : NULL))
            *mark = '\0';
        if (value)
            map_put(&view->variables, name, trimmed(value));
    }
}

/* Returns what follows the environment. */
static char *read_environment(struct make_view *view, char *text, const char *end)
{
    static const char *const of_make[] = {
        "MAKEFLAGS", "MAKELEVEL", "MFLAGS", "MAKE_TERM*", "MAKEOVERRIDES",
        "PWD",       "OLDPWD",    "SHLVL",  "_",          NULL};
    for (; text + strlen(text) < end && !text_starts_with(text, TARGET_MARK);
         text += strlen(text) + 1) {
        AUTO_FREE char *name = xstrndup(text, strcspn(text, "="));
        const char *own = getenv(name), *value = text_after_mark(text, "=");
        if (value && (!own || strcmp(own, value) != 0) && !text_matches_any_glob(name, of_make))
            string_list_add(&view->environment, text);
    }
    return text;
}

/* Returns what follows the view, or NULL if there is none. */
static char *read_view(struct make_view *view, char *text, const struct buffer *all)
{
    char *end = text ? strstr(text, END_MARK "\n") : NULL;
    if (!end)
        return NULL;
    *end = '\0';
    read_variables(view, text);
    return read_environment(view, end + strlen(END_MARK "\n"), all->data + all->length);
}

/* Returns whether a target or a pattern has variables of its own. */
static bool read_rules(struct make_answer *answer, char *text)
{
    bool has_variables = false;
    for (char *line; (line = strsep(&text, "\n"));) {
        size_t length = strcspn(line, ": \t#");
        has_variables |= strcmp(line + length, " :") == 0 && strchr(line, '%');
        if (length == 0 || line[length] != ':')
            continue;
        line[length] = '\0';
        if (strchr(line + length + 1, '='))
            has_variables = true;
        else
            map_put(&answer->rules, line, line + length + 1 + (line[length + 1] == ':'));
    }
    return has_variables;
}

/* The flags of a make above harness are not for this one. -o keeps it from configuring anew. */
static bool run_make(const char *folder, const struct string_list *environment, const char *input,
                     const struct string_list *options, int64_t limit_us, struct buffer *output,
                     struct error *error)
{
    AUTO_STRING_LIST arguments = {0};
    make_add_words(&arguments, "/usr/bin/env -u MAKEFLAGS");
    string_list_add_all(&arguments, environment);
    make_add_words(&arguments, "/bin/sh -c");
    string_list_add(&arguments, "printf %s \"$0\" | make -rs -f Makefile -o Makefile \"$@\"");
    string_list_add(&arguments, input);
    string_list_add_all(&arguments, options);
    ARRAY_PUSH(&arguments, NULL);
    return build_tool_run("make", (const char *const *)arguments.items, folder, limit_us, output,
                          error);
}

/* Has make take all other prerequisites as made. */
static void hold_back_prerequisites(const struct make_answer *answer, struct string_list *options)
{
    AUTO_STRING_LIST targets = {0};
    AUTO_STRING_LIST needed = {0};
    AUTO_MAP is_target = {0};
    make_add_words(&targets, GOALS_OF_CHECK);
    make_add_words(&targets, make_value(&answer->common, "TEST_SUITE_LOG"));
    make_add_words(&targets, make_value(&answer->common, "TEST_LOGS"));
    make_add_words(&needed, make_value(&answer->common, "TESTS"));
    for (size_t i = 0; i < targets.count; i++) {
        map_put(&is_target, targets.items[i], &is_target);
        make_add_prerequisites(&needed, answer, targets.items[i]);
    }
    for (size_t i = 0; i < needed.count; i++)
        if (!map_get(&is_target, needed.items[i]))
            string_list_format(options, "--old-file=%s", needed.items[i]);
}

static bool query_targets(const char *folder, const struct string_list *environment,
                          int64_t limit_us, struct make_answer *answer, struct error *error)
{
    struct buffer *all = &answer->text_of_targets;
    AUTO_STRING_LIST options = {0};
    make_add_words(&options, "-f - check");
    hold_back_prerequisites(answer, &options);
    if (!run_make(folder, environment, rules_for_targets, &options, limit_us, all, error))
        return false;
    for (char *rest = all->data; rest && (rest = (char *)text_after_mark(rest, TARGET_MARK));) {
        struct make_view *view = xcalloc(1, sizeof *view);
        map_put(&answer->views, strsep(&rest, "\n"), view);
        rest = read_view(view, rest, all);
    }
    return true;
}

bool make_query(const char *folder, const struct string_list *environment, int64_t limit_us,
                struct make_answer *answer, struct error *error)
{
    AUTO_STRING_LIST options = {0};
    make_add_words(&options, "-p " GOAL);
    string_list_add(&options, common_query);
    if (!run_make(folder, environment, "", &options, limit_us, &answer->text, error))
        return false;
    char *view = (char *)text_after_mark(buffer_text(&answer->text), TARGET_MARK GOAL);
    bool names_target = view && strstr(view, GOAL_STEM);
    char *rules = read_view(&answer->common, view, &answer->text);
    if (!rules)
        return error_set(error, "make gave no answer in %s; harness needs GNU make", folder);
    for (size_t i = 0; i < answer->common.environment.count; i++)
        names_target |= strstr(answer->common.environment.items[i], GOAL_STEM) != NULL;
    return (!read_rules(answer, rules) && !names_target) ||
           query_targets(folder, environment, limit_us, answer, error);
}

const struct make_view *make_view_of(const struct make_answer *answer, const char *target)
{
    const struct make_view *view = map_get(&answer->views, target);
    if (!view) /* The serial harness has no logs. */
        view = map_get(&answer->views, "check-TESTS");
    return view ? view : &answer->common;
}

const char *make_value(const struct make_view *view, const char *name_format, ...)
{
    FORMAT_ARGUMENTS(name_format);
    const char *value = map_get(&view->variables, formatted);
    return value ? value : "";
}

void make_add_words(struct string_list *words, const char *text)
{
    for (size_t length; *(text += strspn(text, BLANKS)); text += length) {
        length = strcspn(text, BLANKS);
        string_list_add_owned(words, xstrndup(text, length));
    }
}

void make_add_prerequisites(struct string_list *words, const struct make_answer *answer,
                            const char *target)
{
    const char *rule = map_get(&answer->rules, target);
    make_add_words(words, rule ? rule : "");
}

static void view_release(struct make_view *view)
{
    map_release(&view->variables);
    string_list_release(&view->environment);
}

void make_answer_release(struct make_answer *answer)
{
    for (size_t i = 0; i < answer->views.capacity; i++)
        if (answer->views.entries[i].key)
            view_release(answer->views.entries[i].value);
    map_release_with_values(&answer->views);
    view_release(&answer->common);
    map_release(&answer->rules);
    buffer_release(&answer->text);
    buffer_release(&answer->text_of_targets);
}
