#include "model/settings.h"

#include "base/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

const char *const isolation_names[] = {"fork", "exec", "none", NULL};
const char *const sharing_names[] = {"auto", "always", "never", NULL};

const struct option_row setting_rows[] = {
#define SETTING(c_type, field, ...) {.offset = offsetof(struct settings, field), __VA_ARGS__},
#include "model/settings.def"
#undef SETTING
};

static const size_t sizes[] = {
#define SETTING(c_type, field, ...) sizeof(c_type),
#include "model/settings.def"
#undef SETTING
};

const size_t setting_count = ARRAY_SIZE(setting_rows);

static bool is_string(size_t row)
{
    enum value_type type = setting_rows[row].type;
    return type == VALUE_TEXT || type == VALUE_PATH || type == VALUE_REASON;
}

static void *value_of(const struct settings *settings, size_t row)
{
    return (char *)settings + setting_rows[row].offset;
}

static bool is_given(const struct settings *settings, size_t row)
{
    static const struct settings nothing;
    return settings->given >> row & 1 ||
           memcmp(value_of(settings, row), value_of(&nothing, row), sizes[row]) != 0;
}

void settings_mark_given(struct settings *settings, size_t offset)
{
    for (size_t row = 0; row < setting_count; row++)
        settings->given |= (uint64_t)(setting_rows[row].offset == offset) << row;
}

void settings_apply(struct settings *settings, const struct settings *higher)
{
    settings->given |= higher->given;
    for (size_t row = 0; row < setting_count; row++) {
        void *value = value_of(settings, row), *other = value_of(higher, row);
        if (!is_given(higher, row))
            continue;
        if (value_is_list(setting_rows[row].type)) {
            string_list_add_all(value, other);
        } else if (is_string(row)) {
            free(*(char **)value);
            *(char **)value = xstrdup_optional(*(char **)other);
        } else {
            memcpy(value, other, sizes[row]);
        }
    }
}

static bool is_same(size_t row, const void *value, const void *other)
{
    if (value_is_list(setting_rows[row].type))
        return string_list_equal(value, other);
    if (is_string(row) && *(char *const *)value && *(char *const *)other)
        return strcmp(*(char *const *)value, *(char *const *)other) == 0;
    return memcmp(value, other, sizes[row]) == 0;
}

bool settings_start_alike(const struct settings *left, const struct settings *right)
{
    for (size_t row = 0; left != right && row < setting_count; row++)
        if (setting_rows[row].shapes_process &&
            !is_same(row, value_of(left, row), value_of(right, row)))
            return false;
    return true;
}

void settings_describe(const struct settings *settings, struct string_list *words)
{
    for (size_t row = 0; row < setting_count; row++) {
        const void *value = value_of(settings, row);
        if (value_is_list(setting_rows[row].type)) {
            string_list_format(words, "%zu", ((const struct string_list *)value)->count);
            string_list_add_all(words, value);
        } else if (is_string(row)) {
            string_list_add(words, *(char *const *)value ? *(char *const *)value : "");
        } else {
            string_list_format(words, "%" PRId64,
                               sizes[row] == sizeof(int64_t) ? *(const int64_t *)value
                                                             : *(const int *)value);
        }
    }
}

const char *settings_variable(const struct settings *settings, const char *name)
{
    for (size_t i = settings->environment.count; i-- > 0;) {
        const char *rest = text_after(settings->environment.items[i], name);
        if (rest && (*rest == '=' || *rest == '\0'))
            return *rest ? rest + 1 : NULL;
    }
    return getenv(name);
}

void settings_release(struct settings *settings)
{
    for (size_t row = 0; row < setting_count; row++) {
        if (value_is_list(setting_rows[row].type))
            string_list_release(value_of(settings, row));
        else if (is_string(row))
            free(*(char **)value_of(settings, row));
    }
    *settings = (struct settings){0};
}
