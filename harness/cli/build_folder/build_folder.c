#include "cli/build_folder/build_folder.h"

#include "base/clock.h"
#include "base/path.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool holds(const char *folder, const char *name)
{
    AUTO_FREE char *path = path_join(folder, name);
    return access(path, F_OK) == 0;
}

bool build_folder_read(const char *path, int64_t limit_us, struct build_folder **folder,
                       struct error *error)
{
    bool is_meson = holds(path, "meson-info/intro-tests.json");
    struct error cause;
    *folder = NULL;
    if (!is_meson && !holds(path, "CTestTestfile.cmake"))
        return true;
    struct build_folder *read = xcalloc(1, sizeof *read);
    read->path = xstrdup(path);
    read->convention = is_meson ? CONVENTION_MESON : CONVENTION_CTEST;
    bool is_read =
        is_meson ? build_meson_read(read, &cause) : build_ctest_read(read, limit_us, &cause);
    if (!read->top)
        read->top = xstrdup(path);
    if (is_read && read->count > 0)
        *folder = read;
    else
        build_folder_free(read);
    return is_read || error_set(error, "cannot take the tests of the build folder %s: %s", path,
                                cause.message);
}

void build_folder_add_notices(const struct build_folder *folder, const char *root,
                              struct string_list *notices)
{
    AUTO_FREE char *shown = path_from(root, folder->path);
    for (size_t i = 0; i < folder->notices.count; i++)
        string_list_add_owned(notices, xformat("%s: %s", shown, folder->notices.items[i]));
    for (size_t i = 0; i < folder->unhonoured.count; i++) {
        const struct unhonoured *item = &folder->unhonoured.items[i];
        struct buffer text = {0};
        buffer_format(&text, "%s: cannot honour %s of the test %s", shown, item->property,
                      item->first_test);
        if (item->count > 1)
            buffer_format(&text, " and of %zu more", item->count - 1);
        string_list_add_owned(notices, buffer_detach(&text));
    }
}

static void entry_release(struct build_entry *entry)
{
    for (size_t i = 0; i < entry->details.count; i++)
        free(entry->details.items[i].text);
    free(entry->details.items);
    free(entry->name);
    free(entry->path);
    settings_release(&entry->settings);
    string_list_release(&entry->depends);
    string_list_release(&entry->requires);
    string_list_release(&entry->sets_up);
    string_list_release(&entry->cleans_up);
}

void build_folder_free(struct build_folder *folder)
{
    for (size_t i = 0; i < folder->count; i++)
        entry_release(&folder->items[i]);
    for (size_t i = 0; i < folder->unhonoured.count; i++) {
        free(folder->unhonoured.items[i].property);
        free(folder->unhonoured.items[i].first_test);
    }
    free(folder->unhonoured.items);
    free(folder->items);
    free(folder->path);
    free(folder->top);
    string_list_release(&folder->notices);
    free(folder);
}

struct build_entry *build_folder_add(struct build_folder *folder, const char *name)
{
    ARRAY_PUSH(folder, (struct build_entry){.name = xstrdup(name),
                                            .settings.directory = xstrdup(folder->path)});
    return &folder->items[folder->count - 1];
}

void build_folder_cannot_honour(struct build_folder *folder, const struct build_entry *entry,
                                const char *property)
{
    for (size_t i = 0; i < folder->unhonoured.count; i++) {
        if (strcmp(folder->unhonoured.items[i].property, property) == 0) {
            folder->unhonoured.items[i].count++;
            return;
        }
    }
    ARRAY_PUSH(&folder->unhonoured,
               (struct unhonoured){xstrdup(property), xstrdup(entry->name), 1});
}

void build_entry_set_directory(struct build_entry *entry, const char *directory)
{
    if (!directory || !*directory)
        return;
    AUTO_FREE char *folder = entry->settings.directory;
    entry->settings.directory = path_join(folder, directory);
}

void build_entry_set_command(struct build_entry *entry, const struct string_list *words)
{
    if (words->count == 0) {
        build_entry_add_detail(entry, DETAIL_OBSTACLE,
                               "not run: its program was not found; has it been built?");
        return;
    }
    const char *first = words->items[0];
    entry->path = strchr(first, '/') ? NULL : path_search(first);
    if (!entry->path)
        entry->path = path_join(entry->settings.directory, first);
    for (size_t i = 1; i < words->count; i++)
        string_list_add(&entry->settings.arguments, words->items[i]);
}

void build_entry_add_detail(struct build_entry *entry, enum plain_detail kind, const char *text)
{
    ARRAY_PUSH(&entry->details, (struct build_detail){kind, xstrdup(text)});
}

void build_entry_set_timeout(struct build_entry *entry, double seconds)
{
    double microseconds = seconds * SECOND_US;
    bool is_limited = microseconds > 0 && microseconds < (double)NO_TIME_LIMIT_US;
    entry->settings.timeout_us = is_limited ? LARGER((int64_t)microseconds, 1) : NO_TIME_LIMIT_US;
}

void build_entry_expect_failure(struct build_entry *entry, const char *reason)
{
    free(entry->settings.expected_failure);
    entry->settings.expected_failure = xstrdup(reason);
    entry->settings.given |= SETTING_EXPECTED_FAILURE;
}

const char *build_entry_variable(const struct build_entry *entry, const char *name)
{
    const struct string_list *environment = &entry->settings.environment;
    for (size_t i = environment->count; i-- > 0;) {
        const char *rest = text_after(environment->items[i], name);
        if (rest && (*rest == '=' || *rest == '\0'))
            return *rest ? rest + 1 : NULL;
    }
    return getenv(name);
}

void build_entry_set_variable(struct build_entry *entry, const char *name, const char *value)
{
    if (*name)
        string_list_add_owned(&entry->settings.environment,
                              value ? xformat("%s=%s", name, value) : xstrdup(name));
}

void build_entry_extend_variable(struct build_entry *entry, const char *name, const char *value,
                                 const char *separator, bool in_front)
{
    const char *old = build_entry_variable(entry, name);
    AUTO_FREE char *joined =
        old && *old ? xformat("%s%s%s", in_front ? value : old, separator, in_front ? old : value)
                    : xstrdup(value);
    build_entry_set_variable(entry, name, joined);
}

void add_json_strings(struct string_list *list, const json_t *array)
{
    for (size_t i = 0; i < json_array_size(array); i++)
        if (json_is_string(json_array_get(array, i)))
            string_list_add(list, json_string_value(json_array_get(array, i)));
}
