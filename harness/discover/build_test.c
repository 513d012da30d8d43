#include "discover/build_test.h"

#include "base/path.h"

#include <stdlib.h>
#include <string.h>

#define NO_TIME_LIMIT_US INT64_C(1000000000000000)

void build_test_obstruct(struct build_test *test, const char *format, ...)
{
    FORMAT_ARGUMENTS(format);
    if (!test->rules.obstacle)
        test->rules.obstacle = xformat("not run: %s", formatted);
}

void build_test_set_directory(struct build_test *test, const char *directory)
{
    if (!directory || !*directory)
        return;
    AUTO_FREE char *folder = test->settings.directory;
    test->settings.directory = path_join(folder, directory);
}

void build_test_set_command(struct build_test *test, const struct string_list *words)
{
    if (words->count == 0) {
        build_test_obstruct(test, "its program was not found; has it been built?");
        return;
    }
    const char *first = words->items[0];
    test->path = strchr(first, '/') ? NULL : path_search(first);
    if (!test->path)
        test->path = path_join(test->settings.directory, first);
    for (size_t i = 1; i < words->count; i++)
        string_list_add(&test->settings.arguments, words->items[i]);
}

void build_test_set_timeout(struct build_test *test, double seconds)
{
    double microseconds = seconds * SECOND_US;
    bool is_limited = microseconds > 0 && microseconds < (double)NO_TIME_LIMIT_US;
    test->settings.timeout_us = is_limited ? LARGER((int64_t)microseconds, 1) : NO_TIME_LIMIT_US;
}

void build_test_set_variable(struct build_test *test, const char *name, const char *value)
{
    if (*name)
        string_list_add_owned(&test->settings.environment,
                              value ? xformat("%s=%s", name, value) : xstrdup(name));
}

void build_test_extend_variable(struct build_test *test, const char *name, const char *value,
                                const char *separator, bool in_front)
{
    const char *old = settings_variable(&test->settings, name);
    AUTO_FREE char *joined =
        old && *old ? xformat("%s%s%s", in_front ? value : old, separator, in_front ? old : value)
                    : xstrdup(value);
    build_test_set_variable(test, name, joined);
}

void build_test_release(struct build_test *test)
{
    verdict_rules_release(&test->rules);
    free(test->name);
    free(test->path);
    free(test->path_in_build);
    string_list_release(&test->launcher);
    string_list_release(&test->whole_launcher);
    settings_release(&test->settings);
    string_list_release(&test->depends);
    string_list_release(&test->needs);
    string_list_release(&test->sets_up);
    string_list_release(&test->cleans_up);
}
