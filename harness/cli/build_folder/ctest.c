/* What the properties of CTest's tests mean. */
#include "adapter/plain_pattern.h"
#include "base/path.h"
#include "base/text.h"
#include "cli/build_folder/ctest_query.h"

#include <stdlib.h>
#include <string.h>

/* Removes a property, so that those which remain are the ones that are not honoured. `properties`
 * maps names to values that the listing keeps alive. */
static json_t *take(json_t *properties, const char *name)
{
    json_t *value = json_object_get(properties, name);
    json_object_del(properties, name);
    return value;
}

static bool take_flag(json_t *properties, const char *name)
{
    json_t *value = take(properties, name);
    return json_is_true(value);
}

static bool apply_operation(struct build_entry *entry, const char *name, const char *operation,
                            const char *value, const struct build_entry *unmodified)
{
    static const struct {
        const char *prefix, *separator;
    } lists[] = {{"string_", ""}, {"path_list_", ":"}, {"cmake_list_", ";"}};
    for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
        const char *end = text_after(operation, lists[i].prefix);
        if (end && (strcmp(end, "append") == 0 || strcmp(end, "prepend") == 0)) {
            build_entry_extend_variable(entry, name, value, lists[i].separator, *end == 'p');
            return true;
        }
    }
    if (strcmp(operation, "reset") == 0)
        value = build_entry_variable(unmodified, name);
    else if (strcmp(operation, "unset") == 0)
        value = NULL;
    else if (strcmp(operation, "set") != 0)
        return false;
    build_entry_set_variable(entry, name, value);
    return true;
}

static void modify_environment(struct build_entry *entry, const json_t *changes)
{
    struct build_entry unmodified = {0};
    AUTO_STRING_LIST texts = {0};
    add_json_strings(&texts, changes);
    string_list_add_all(&unmodified.settings.environment, &entry->settings.environment);
    for (size_t i = 0; i < texts.count; i++) {
        AUTO_FREE char *copy = xstrdup(texts.items[i]);
        char *value = copy, *name = strsep(&value, "="), *operation = strsep(&value, ":");
        if (value && apply_operation(entry, name, operation, value, &unmodified))
            continue;
        AUTO_FREE char *why =
            xformat("not run: cannot honour ENVIRONMENT_MODIFICATION %s", texts.items[i]);
        build_entry_add_detail(entry, DETAIL_OBSTACLE, why);
    }
    settings_release(&unmodified.settings);
}

static void read_environment(struct build_entry *entry, json_t *properties)
{
    AUTO_STRING_LIST variables = {0};
    add_json_strings(&variables, take(properties, "ENVIRONMENT"));
    for (size_t i = 0; i < variables.count; i++) {
        char *value = variables.items[i], *name = strsep(&value, "=");
        build_entry_set_variable(entry, name, value);
    }
    modify_environment(entry, take(properties, "ENVIRONMENT_MODIFICATION"));
}

static void read_patterns(struct build_entry *entry, json_t *properties, const char *name,
                          enum plain_detail kind)
{
    AUTO_STRING_LIST patterns = {0};
    add_json_strings(&patterns, take(properties, name));
    for (size_t i = 0; i < patterns.count; i++) {
        AUTO_FREE char *why = xformat("not run: its %s %s is not valid", name, patterns.items[i]);
        if (plain_pattern_is_valid(patterns.items[i]))
            build_entry_add_detail(entry, kind, patterns.items[i]);
        else
            build_entry_add_detail(entry, DETAIL_OBSTACLE, why);
    }
}

static void read_judgement(struct build_entry *entry, json_t *properties)
{
    json_t *skip_status = take(properties, "SKIP_RETURN_CODE");
    AUTO_FREE char *status = xformat("%" JSON_INTEGER_FORMAT, json_integer_value(skip_status));
    AUTO_STRING_LIST files = {0};
    if (skip_status)
        build_entry_add_detail(entry, DETAIL_SKIP_STATUS, status);
    read_patterns(entry, properties, "PASS_REGULAR_EXPRESSION", DETAIL_PASS_PATTERN);
    read_patterns(entry, properties, "FAIL_REGULAR_EXPRESSION", DETAIL_FAIL_PATTERN);
    read_patterns(entry, properties, "SKIP_REGULAR_EXPRESSION", DETAIL_SKIP_PATTERN);
    add_json_strings(&files, take(properties, "REQUIRED_FILES"));
    for (size_t i = 0; i < files.count; i++) {
        AUTO_FREE char *path = path_join(entry->settings.directory, files.items[i]);
        build_entry_add_detail(entry, DETAIL_REQUIRED_FILE, path);
    }
    if (take_flag(properties, "WILL_FAIL"))
        build_entry_expect_failure(entry, "WILL_FAIL");
    if (take_flag(properties, "DISABLED"))
        entry->settings.skip = xstrdup("DISABLED in the build");
}

static void read_scheduling(struct build_entry *entry, json_t *properties)
{
    json_t *timeout = take(properties, "TIMEOUT");
    json_int_t processors = json_integer_value(take(properties, "PROCESSORS"));
    if (timeout)
        build_entry_set_timeout(entry, json_number_value(timeout));
    entry->settings.slots = (unsigned)SMALLER(LARGER(processors, 0), ALL_SLOTS);
    if (take_flag(properties, "RUN_SERIAL"))
        entry->settings.slots = ALL_SLOTS;
    entry->cost = json_number_value(take(properties, "COST"));
    add_json_strings(&entry->settings.locks, take(properties, "RESOURCE_LOCK"));
    add_json_strings(&entry->settings.labels, take(properties, "LABELS"));
    add_json_strings(&entry->depends, take(properties, "DEPENDS"));
    add_json_strings(&entry->requires, take(properties, "FIXTURES_REQUIRED"));
    add_json_strings(&entry->sets_up, take(properties, "FIXTURES_SETUP"));
    add_json_strings(&entry->cleans_up, take(properties, "FIXTURES_CLEANUP"));
}

static json_t *properties_by_name(const json_t *test)
{
    json_t *listed = json_object_get(test, "properties"), *properties = json_object();
    for (size_t i = 0; i < json_array_size(listed); i++) {
        json_t *property = json_array_get(listed, i);
        json_object_set(properties, json_string_value(json_object_get(property, "name")),
                        json_object_get(property, "value"));
    }
    json_object_del(properties, "DEF_SOURCE_LINE"); /* Only for editors. */
    return properties;
}

static void read_test(struct build_folder *folder, const json_t *test, const char *configuration)
{
    const char *name = json_string_value(json_object_get(test, "name")), *property;
    struct build_entry *entry = build_folder_add(folder, name ? name : "");
    json_t *properties = properties_by_name(test), *value;
    AUTO_STRING_LIST command = {0};
    add_json_strings(&command, json_object_get(test, "command"));
    build_entry_set_directory(entry, json_string_value(take(properties, "WORKING_DIRECTORY")));
    build_entry_set_command(entry, &command);
    if (configuration)
        build_entry_set_variable(entry, "CMAKE_CONFIG_TYPE", configuration);
    read_environment(entry, properties);
    read_judgement(entry, properties);
    read_scheduling(entry, properties);
    json_object_foreach(properties, property, value)
    {
        build_folder_cannot_honour(folder, entry, property);
    }
    json_decref(properties);
}

bool build_ctest_read(struct build_folder *folder, int64_t limit_us, struct error *error)
{
    AUTO_FREE char *configuration = NULL;
    json_t *tests = ctest_query(folder, limit_us, &configuration, error);
    if (!tests)
        return false;
    for (size_t i = 0; i < json_array_size(tests); i++)
        read_test(folder, json_array_get(tests, i), configuration);
    json_decref(tests);
    return true;
}
