#include "order_support.h"

#include "base/buffer.h"
#include "base/memory.h"
#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>

struct run search(const char *command, const char *format, ...)
{
    char words[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(words, sizeof words, format, arguments);
    va_end(arguments);
    return shell("harness %s --json results.json %s", command, words);
}

size_t finding_count(const struct run *run)
{
    cr_assert_not_null(run->json, "no valid results.json\n%.4000s\n%.4000s", run->out, run->err);
    return json_array_size(json_object_get(run->json, "findings"));
}

json_int_t pair_count(const struct run *run, const char *key)
{
    return json_integer_value(json_object_get(json_object_get(run->json, "pairs"), key));
}

bool search_is_complete(const struct run *run)
{
    return json_is_true(json_object_get(run->json, "complete"));
}

static const char *name_in(const char *id)
{
    const char *separator = strstr(id, "::");
    return separator ? separator + strlen("::") : id;
}

json_t *assert_finding(const struct run *run, const char *name, const char *kind,
                       const char *culprits)
{
    AUTO_BUFFER names = {0};
    json_t *finding = NULL;
    for (size_t i = 0; i < finding_count(run); i++) {
        json_t *each = json_array_get(json_object_get(run->json, "findings"), i);
        if (strcmp(name_in(text_of(each, "test")), name) == 0)
            finding = each;
    }
    cr_assert_not_null(finding, "no finding for %s in:\n%s%s", name, run->out, run->err);
    json_t *ids = json_object_get(finding, "culprits");
    for (size_t i = 0; i < json_array_size(ids); i++)
        buffer_format(&names, "%s%s", i > 0 ? "+" : "",
                      name_in(json_string_value(json_array_get(ids, i))));
    cr_assert_str_eq(text_of(finding, "kind"), kind, "%s", run->out);
    cr_assert_str_eq(buffer_text(&names), culprits, "%s", run->out);
    return finding;
}

void assert_reproduces(const json_t *finding, const char *shown)
{
    struct run run = shell("exec 2>&1; %s", text_of(finding, "reproduce"));
    cr_assert_neq(run.status, 0, "%s passed:\n%s", text_of(finding, "reproduce"), run.out);
    assert_contains(run.out, shown);
}

json_t *assert_cause(const json_t *finding, const char *names)
{
    AUTO_BUFFER confirmed = {0};
    json_t *state = json_object_get(finding, "state");
    for (size_t i = 0; json_is_true(json_object_get(json_array_get(state, i), "confirmed")); i++)
        buffer_format(&confirmed, "%s%s", i > 0 ? "+" : "",
                      text_of(json_array_get(state, i), "name"));
    cr_assert_str_eq(buffer_text(&confirmed), names, "%s", json_dumps(finding, 0));
    return json_array_get(state, 0);
}

json_t *assert_state(const json_t *finding, const char *name, size_t places)
{
    json_t *state = json_object_get(finding, "state");
    for (size_t i = 0; i < SMALLER(places, json_array_size(state)); i++)
        if (strcmp(text_of(json_array_get(state, i), "name"), name) == 0)
            return json_array_get(state, i);
    cr_assert_fail("%s is not among the first %zu of %s", name, places, json_dumps(finding, 0));
    return NULL;
}
