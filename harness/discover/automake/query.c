#include "discover/automake/query.h"

#include "base/text.h"
#include "discover/build_tool.h"

#include <stdlib.h>
#include <string.h>

#define BLANKS " \t\n"
#define GOAL ".harness-query"
#define VARIABLE_MARK "\001variable "
#define END_MARK "\001end"

/* It prints the variables and the environment. Then -p prints the rules. */
static const char query[] =
    "--eval=" GOAL ": ; @$(foreach name,SHELL srcdir SUBDIRS TESTS XFAIL_TESTS TEST_EXTENSIONS "
    "TEST_SUITE_LOG DISABLE_HARD_ERRORS TESTS_ENVIRONMENT AM_TESTS_ENVIRONMENT "
    "AM_TESTS_FD_REDIRECT check_PROGRAMS "
    "$(filter %LOG_COMPILER %LOG_FLAGS %LOG_DRIVER %LOG_DRIVER_FLAGS,$(.VARIABLES)),"
    "$(info " VARIABLE_MARK "$(name)=$($(name))))$(info " END_MARK ")/usr/bin/env -0";

static char *trimmed(char *text)
{
    text += strspn(text, BLANKS);
    for (char *end = text + strlen(text); end > text && strchr(BLANKS, end[-1]);)
        *--end = '\0';
    return text;
}

static void read_variables(struct make_answer *answer, char *text)
{
    for (char *mark = strstr(text, VARIABLE_MARK); mark;) {
        char *value = mark + strlen(VARIABLE_MARK), *name = strsep(&value, "=");
        if ((mark = value ? strstr(value, VARIABLE_MARK) : NULL))
            *mark = '\0';
        if (value)
            map_put(&answer->variables, name, trimmed(value));
    }
}

/* Returns what follows the environment. */
static char *read_environment(struct make_answer *answer, char *text)
{
    static const char *const of_make[] = {
        "MAKEFLAGS", "MAKELEVEL", "MFLAGS", "MAKE_TERM*", "MAKEOVERRIDES",
        "PWD",       "OLDPWD",    "SHLVL",  "_",          NULL};
    const char *end = answer->text.data + answer->text.length;
    for (; text + strlen(text) < end; text += strlen(text) + 1) {
        AUTO_FREE char *name = xstrndup(text, strcspn(text, "="));
        const char *own = getenv(name), *value = text_after_mark(text, "=");
        if (value && (!own || strcmp(own, value) != 0) && !text_matches_any_glob(name, of_make))
            string_list_add(&answer->environment, text);
    }
    return text;
}

static void read_rules(struct make_answer *answer, char *text)
{
    for (char *line; (line = strsep(&text, "\n"));) {
        size_t length = strcspn(line, ": \t#");
        if (length == 0 || line[length] != ':')
            continue;
        line[length] = '\0';
        map_put(&answer->rules, line, line + length + 1);
    }
}

bool make_query(const char *folder, int64_t limit_us, struct make_answer *answer,
                struct error *error)
{
    /* The flags of a make above harness are not for this one. -o keeps it from configuring anew. */
    const char *arguments[] = {"/usr/bin/env", "-u", "MAKEFLAGS", "make", "-prs", "-f",
                               "Makefile",     "-o", "Makefile",  query,  GOAL,   NULL};
    if (!build_tool_run("make", arguments, folder, limit_us, &answer->text, error))
        return false;
    char *end = answer->text.data ? strstr(answer->text.data, END_MARK "\n") : NULL;
    if (!end)
        return error_set(error, "make gave no answer in %s; harness needs GNU make", folder);
    *end = '\0';
    read_variables(answer, answer->text.data);
    read_rules(answer, read_environment(answer, end + strlen(END_MARK "\n")));
    return true;
}

const char *make_value(const struct make_answer *answer, const char *name_format, ...)
{
    FORMAT_ARGUMENTS(name_format);
    const char *value = map_get(&answer->variables, formatted);
    return value ? value : "";
}

void make_add_words(struct string_list *words, const char *text)
{
    for (size_t length; *(text += strspn(text, BLANKS)); text += length) {
        length = strcspn(text, BLANKS);
        string_list_add_owned(words, xstrndup(text, length));
    }
}

void make_answer_release(struct make_answer *answer)
{
    buffer_release(&answer->text);
    map_release(&answer->variables);
    map_release(&answer->rules);
    string_list_release(&answer->environment);
}
