#include "cli/config_file.h"

#include "adapter/adapter.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "cli/discover.h"
#include "model/json.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    LARGEST_FILE = 4 << 20,
    MOST_RETRIES = 1000,
    MOST_SLOTS = 1024
};
#define MOST_SECONDS 1e9
#define SETTING_KEYS                                                                            \
    "args", "env", "cwd", "timeout", "isolate", "retries", "xfail", "slots", "locks", "labels", \
        "shared_fixtures"

/* An object being read, and where in the file it is. */
struct place {
    json_t *object;
    const char *where; /* Such as "rules[2]." */
    const struct config *config;
    struct error *error;
};

static bool refuse(const struct place *place, const char *key, const char *expected)
{
    error_set(place->error, "%s: %s%s must be %s", place->config->path, place->where, key,
              expected);
    return false;
}

static void add_advice(struct buffer *advice, const char *word, const struct string_list *known,
                       const char *introduction)
{
    const char *nearest = text_nearest(word, known);
    if (nearest)
        buffer_format(advice, "did you mean \"%s\"?", nearest);
    for (size_t i = 0; !nearest && i < known->count; i++)
        buffer_format(advice, "%s%s", i == 0 ? introduction : ", ", known->items[i]);
}

static bool has_only_keys(const struct place *place, const char *const *keys)
{
    AUTO_STRING_LIST known = {0};
    AUTO_BUFFER advice = {0};
    const char *key;
    json_t *value;
    for (; *keys; keys++)
        string_list_add(&known, *keys);
    json_object_foreach(place->object, key, value)
    {
        if (string_list_has(&known, key))
            continue;
        add_advice(&advice, key, &known, "the keys here are ");
        return error_set(place->error, "%s: unknown key \"%s%s\"; %s", place->config->path,
                         place->where, key, advice.data);
    }
    return true;
}

static bool read_text(const struct place *place, const char *key, char **text)
{
    json_t *value = json_object_get(place->object, key);
    if (value && json_string_length(value) == 0)
        return refuse(place, key, "a string that is not empty");
    *text = xstrdup_optional(json_string_value(value));
    return true;
}

static char *absolute(const struct config *config, const char *path)
{
    AUTO_FREE char *joined = path_join(config->folder, path);
    return path_normalise(joined);
}

static bool read_path(const struct place *place, const char *key, char **path)
{
    AUTO_FREE char *text = NULL;
    if (!read_text(place, key, &text))
        return false;
    *path = text ? absolute(place->config, text) : NULL;
    return true;
}

/* One string counts as a list of one, except where it might be meant as several words. */
static bool read_list(const struct place *place, const char *key, struct string_list *list)
{
    json_t *value = json_object_get(place->object, key);
    if (json_is_string(value) && strcmp(key, "args") != 0)
        string_list_add(list, json_string_value(value));
    else if (value && !json_is_array(value))
        return refuse(place, key, "an array of strings");
    for (size_t i = 0; i < json_array_size(value); i++) {
        if (!json_is_string(json_array_get(value, i)))
            return refuse(place, key, "an array of strings");
        string_list_add(list, json_string_value(json_array_get(value, i)));
    }
    return true;
}

static bool read_count(const struct place *place, const char *key, unsigned least, unsigned most,
                       unsigned *count)
{
    json_t *value = json_object_get(place->object, key);
    double number = json_number_value(value);
    AUTO_FREE char *expected = xformat("a whole number from %u to %u", least, most);
    if (!value)
        return true;
    if (!json_is_number(value) || number < least || number > most || number != (unsigned)number)
        return refuse(place, key, expected);
    *count = (unsigned)number;
    return true;
}

static bool read_environment(const struct place *place, struct string_list *environment)
{
    static const char expected[] = "an object of variables, each a string, or null to unset it";
    json_t *variables = json_object_get(place->object, "env"), *value;
    const char *name;
    if (variables && !json_is_object(variables))
        return refuse(place, "env", expected);
    json_object_foreach(variables, name, value)
    {
        if (!*name || strchr(name, '=') || !(json_is_string(value) || json_is_null(value)))
            return refuse(place, "env", expected);
        string_list_add_owned(environment, json_is_null(value)
                                               ? xstrdup(name)
                                               : xformat("%s=%s", name, json_string_value(value)));
    }
    return true;
}

static bool read_scalars(const struct place *place, struct settings *settings)
{
    json_t *timeout = json_object_get(place->object, "timeout");
    json_t *isolate = json_object_get(place->object, "isolate");
    json_t *xfail = json_object_get(place->object, "xfail");
    double seconds = json_number_value(timeout);
    if (timeout && !(seconds > 0 && seconds <= MOST_SECONDS))
        return refuse(place, "timeout", "a number of seconds above 0");
    if (isolate && !(json_is_string(isolate) &&
                     isolation_parse(json_string_value(isolate), &settings->isolate)))
        return refuse(place, "isolate", "\"fork\", \"exec\" or \"none\"");
    if (xfail && !json_is_string(xfail) && !json_is_boolean(xfail))
        return refuse(place, "xfail", "a reason, true or false");
    settings->timeout_us = timeout ? LARGER((int64_t)(seconds * SECOND_US), 1) : 0;
    settings->expected_failure =
        xstrdup_optional(json_is_true(xfail) ? "" : json_string_value(xfail));
    settings->given = (isolate ? SETTING_ISOLATE : 0) | (xfail ? SETTING_EXPECTED_FAILURE : 0) |
                      (json_object_get(place->object, "retries") ? SETTING_RETRIES : 0);
    return true;
}

static bool read_settings(const struct place *place, struct settings *settings)
{
    return read_scalars(place, settings) && read_list(place, "args", &settings->arguments) &&
           read_environment(place, &settings->environment) &&
           read_path(place, "cwd", &settings->directory) &&
           read_count(place, "retries", 0, MOST_RETRIES, &settings->retries) &&
           read_count(place, "slots", 1, MOST_SLOTS, &settings->slots) &&
           read_list(place, "locks", &settings->locks) &&
           read_list(place, "labels", &settings->labels) &&
           read_list(place, "shared_fixtures", &settings->shared_fixtures);
}

static bool read_rule(const struct place *place, void *context)
{
    static const char *const keys[] = {"match", SETTING_KEYS, NULL};
    struct rules *rules = context;
    ARRAY_PUSH(rules, (struct rule){0});
    struct rule *rule = &rules->items[rules->count - 1];
    return has_only_keys(place, keys) && read_list(place, "match", &rule->globs) &&
           (rule->globs.count > 0 || refuse(place, "match", "given, as a pattern or several")) &&
           read_settings(place, &rule->settings);
}

static bool check_framework(const struct place *place, const char *framework)
{
    AUTO_STRING_LIST known = {0};
    AUTO_BUFFER advice = {0};
    for (const struct adapter *const *adapter = adapters; *adapter; adapter++)
        string_list_add(&known, (*adapter)->name);
    if (!framework || string_list_has(&known, framework))
        return true;
    add_advice(&advice, framework, &known, "the frameworks are ");
    return error_set(place->error, "%s: %sframework \"%s\" is unknown; %s", place->config->path,
                     place->where, framework, advice.data);
}

static bool check_name(const struct place *place, const struct configured_suite *suite)
{
    if (suite->name && strstr(suite->name, "::"))
        return refuse(place, "name", "without \"::\", which ends a suite's part of an id");
    for (const struct configured_suite *other = place->config->suites.items; other < suite;
         other++) {
        if (suite->name && other->name && strcmp(suite->name, other->name) == 0)
            return refuse(place, "name", "different from that of each other suite");
        if (!suite->name && !other->name && strcmp(suite->path, other->path) == 0)
            return refuse(place, "name", "given, since an earlier suite has the same path");
    }
    return true;
}

static bool read_suite(const struct place *place, void *context)
{
    static const char *const keys[] = {"path", "name", "framework", SETTING_KEYS, NULL};
    struct config *config = context;
    ARRAY_PUSH(&config->suites, (struct configured_suite){0});
    struct configured_suite *suite = &config->suites.items[config->suites.count - 1];
    return has_only_keys(place, keys) && read_path(place, "path", &suite->path) &&
           (suite->path || refuse(place, "path", "given")) &&
           read_text(place, "name", &suite->name) && check_name(place, suite) &&
           read_text(place, "framework", &suite->framework) &&
           check_framework(place, suite->framework) && read_settings(place, &suite->settings);
}

static bool read_objects(const struct place *top, const char *key,
                         bool (*read_one)(const struct place *, void *), void *context)
{
    json_t *array = json_object_get(top->object, key);
    if (array && !json_is_array(array))
        return refuse(top, key, "an array of objects");
    for (size_t i = 0; i < json_array_size(array); i++) {
        AUTO_FREE char *where = xformat("%s[%zu].", key, i);
        struct place place = {json_array_get(array, i), where, top->config, top->error};
        if (!json_is_object(place.object))
            return refuse(top, key, "an array of objects");
        if (!read_one(&place, context))
            return false;
    }
    return true;
}

static void normalise_each(struct string_list *paths, const struct config *base)
{
    for (size_t i = 0; i < paths->count; i++) {
        AUTO_FREE char *written = paths->items[i];
        paths->items[i] = base ? absolute(base, written) : path_normalise(written);
    }
}

static bool read_document(const struct place *top, struct config *config, struct rules *rules)
{
    static const char *const keys[] = {"$schema", "format", "paths", "exclude",
                                       "suites",  "rules",  NULL};
    unsigned format = JSON_FORMAT;
    AUTO_FREE char *schema = NULL;
    if (!json_is_object(top->object))
        return error_set(top->error, "%s must hold one JSON object", config->path);
    if (!read_count(top, "format", 1, UINT32_MAX, &format))
        return false;
    if (format > JSON_FORMAT)
        return error_set(top->error, "%s has format %u, and this harness reads up to format %d",
                         config->path, format, JSON_FORMAT);
    if (!has_only_keys(top, keys) || !read_text(top, "$schema", &schema) ||
        !read_list(top, "paths", &config->paths) || !read_list(top, "exclude", &config->excludes))
        return false;
    normalise_each(&config->paths, config);
    normalise_each(&config->excludes, NULL);
    return read_objects(top, "suites", read_suite, config) &&
           read_objects(top, "rules", read_rule, rules);
}

bool config_read(const char *path, struct config *config, struct rules *rules, struct error *error)
{
    AUTO_BUFFER text = {0};
    AUTO_FREE char *folder = path_folder(path);
    json_error_t syntax;
    config->path = xstrdup(path);
    config->folder = path_absolute(folder);
    if (!file_read_text(path, LARGEST_FILE, &text, error))
        return false;
    json_t *json = json_loadb(buffer_text(&text), text.length, JSON_REJECT_DUPLICATES, &syntax);
    if (!json)
        return error_set(error, "%s:%d:%d: %s", path, syntax.line, syntax.column, syntax.text);
    bool valid = read_document(&(struct place){json, "", config, error}, config, rules);
    json_decref(json);
    return valid;
}

char *config_find(void)
{
    AUTO_FREE char *folder = path_absolute(".");
    for (char *end = folder + strlen(folder); end; end = strrchr(folder, '/')) {
        *end = '\0';
        char *path = path_join(*folder ? folder : "/", "harness.json");
        if (access(path, F_OK) == 0)
            return path;
        free(path);
    }
    return NULL;
}

const struct configured_suite *config_adjusting(const struct config *config, const char *path)
{
    const struct configured_suite *nearest = NULL;
    for (size_t i = 0; i < config->suites.count; i++) {
        const struct configured_suite *suite = &config->suites.items[i];
        if ((suite->is_folder || !suite->name) && path_is_within(suite->path, path) &&
            (!nearest || strlen(suite->path) > strlen(nearest->path)))
            nearest = suite;
    }
    return nearest;
}

bool framework_runs_whole(const char *framework)
{
    return strcmp(framework, plain_adapter.name) == 0 || strcmp(framework, tap_adapter.name) == 0;
}

bool configured_suite_insists(const struct configured_suite *suite)
{
    return suite->framework && (!suite->is_folder || framework_runs_whole(suite->framework));
}

void config_release(struct config *config)
{
    for (size_t i = 0; i < config->suites.count; i++) {
        struct configured_suite *suite = &config->suites.items[i];
        free(suite->path);
        free(suite->name);
        free(suite->framework);
        settings_release(&suite->settings);
        string_list_release(&suite->taken);
    }
    free(config->suites.items);
    free(config->path);
    free(config->folder);
    string_list_release(&config->paths);
    string_list_release(&config->excludes);
    string_list_release(&config->taken);
    *config = (struct config){0};
}
