#include "changed_support.h"

#include "base/buffer.h"
#include "base/string_list.h"

const char *names_run(const struct run *run)
{
    struct string_list names = {0};
    struct buffer text = {0};
    cr_assert_not_null(run->json, "%s%s", run->out, run->err);
    for (size_t i = 0; i < test_count(run); i++)
        string_list_add(&names,
                        text_of(json_array_get(json_object_get(run->json, "tests"), i), "name"));
    string_list_sort(&names);
    for (size_t i = 0; i < names.count; i++)
        buffer_format(&text, "%s%s", i > 0 ? " " : "", names.items[i]);
    return buffer_text(&text);
}

void record_uses(const char *words)
{
    struct run run = harness("--changed %s", words);
    assert_exit(run, 0);
    assert_contains(run.out, "--changed left out no test");
}

void replace_in(const char *path, const char *old, const char *new)
{
    const char *text = read_file(path), *place = strstr(text, old);
    cr_assert_not_null(place, "%s lacks %s", path, old);
    write_file(path, xformat("%.*s%s%s", (int)(place - text), text, new, place + strlen(old)));
}
