#include "discover/outer_runner.h"

#include "adapter/adapter.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

void outer_runner_take_variables(struct string_list *environment)
{
    for (const struct adapter *const *adapter = adapters; *adapter; adapter++) {
        for (const char *const *name = (*adapter)->outer_variables; name && *name; name++) {
            if (getenv(*name))
                string_list_format(environment, "%s=%s", *name, getenv(*name));
            unsetenv(*name);
        }
    }
}

void outer_runner_hide_variables(struct string_list *notices)
{
    AUTO_STRING_LIST taken = {0};
    AUTO_BUFFER names = {0};
    outer_runner_take_variables(&taken);
    for (size_t i = 0; i < taken.count; i++)
        buffer_format(&names, "%s%.*s", i > 0 ? ", " : "", (int)strcspn(taken.items[i], "="),
                      taken.items[i]);
    if (taken.count > 0)
        string_list_format(notices, "suites do not get %s from the environment", names.data);
}

bool environment_steers_framework(const struct string_list *environment)
{
    for (size_t i = 0; i < environment->count; i++) {
        AUTO_FREE char *name = xstrndup(environment->items[i], strcspn(environment->items[i], "="));
        for (const struct adapter *const *adapter = adapters; *adapter; adapter++) {
            const char *prefix = (*adapter)->build.variable_prefix;
            if ((prefix && text_starts_with(name, prefix)) ||
                text_matches_any_glob(name, (*adapter)->outer_variables))
                return true;
        }
    }
    return false;
}

bool code_steers_framework(const char *code)
{
    AUTO_FREE char *copy = xstrdup(code);
    AUTO_STRING_LIST words = {0};
    for (char *rest = copy, *word; (word = strsep(&rest, " \t\n=;&"));)
        string_list_add(&words, word);
    return string_list_has(&words, "TMPDIR") || environment_steers_framework(&words);
}
