/* Meson's tests. They come from the file that `meson introspect --tests` prints. That leaves out
 * should_fail, test set-ups, wrappers and how variables are extended, which are taken from the
 * pickles that `meson test` itself reads. */
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "cli/build_folder/build_folder.h"
#include "cli/build_folder/pickle.h"

#include <stdlib.h>
#include <string.h>

enum {
    LARGEST_FILE = 1 << 30
};

struct meson {
    struct build_folder *folder;
    struct pickle tests, build;
    json_t *setup; /* The default test set-up, or NULL. */
    const char *version;
};

static const char *text_at(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static bool read_part(const struct build_folder *folder, const char *name, struct buffer *bytes,
                      struct error *error)
{
    AUTO_FREE char *path = path_join(folder->path, name);
    return file_read(path, LARGEST_FILE, bytes, error);
}

static json_t *read_json(const struct build_folder *folder, const char *name, struct error *error)
{
    AUTO_BUFFER text = {0};
    json_error_t syntax;
    if (!read_part(folder, name, &text, error))
        return NULL;
    json_t *json = json_loadb(buffer_text(&text), text.length, 0, &syntax);
    if (!json)
        error_set(error, "%s:%d:%d: %s", name, syntax.line, syntax.column, syntax.text);
    return json;
}

/* A file without the word `needed` has nothing to tell, and may be large. */
static void read_pickle(struct build_folder *folder, const char *name, const char *needed,
                        const char *lost, struct pickle *pickle)
{
    AUTO_BUFFER bytes = {0};
    struct error ignored;
    if (read_part(folder, name, &bytes, &ignored) &&
        (!memmem(buffer_text(&bytes), bytes.length, needed, strlen(needed)) ||
         pickle_read(pickle, buffer_text(&bytes), bytes.length)))
        return;
    string_list_add_owned(&folder->notices,
                          xformat("cannot read %s, and so cannot honour %s", name, lost));
}

/* Whether "project:suite" is what `wanted` names: it, its project or its suite. */
static bool suite_matches(const char *suite, const char *wanted)
{
    const char *colon = strchr(suite, ':'), *rest = text_after(suite, wanted);
    return (rest && (*rest == '\0' || *rest == ':' || text_ends_with(wanted, ":"))) ||
           (colon && strcmp(colon + (*wanted != ':'), wanted) == 0);
}

static bool is_left_out(const struct meson *meson, const struct string_list *suites)
{
    AUTO_STRING_LIST excluded = {0};
    add_json_strings(&excluded, json_object_get(meson->setup, "exclude_suites"));
    for (size_t i = 0; i < suites->count; i++)
        for (size_t j = 0; j < excluded.count; j++)
            if (suite_matches(suites->items[i], excluded.items[j]))
                return true;
    return false;
}

static void add_labels(struct string_list *labels, const struct string_list *suites)
{
    for (size_t i = 0; i < suites->count; i++) {
        AUTO_FREE char *copy = xstrdup(suites->items[i]);
        char *suite = copy, *project = strsep(&suite, ":");
        const char *names[] = {project, suite, suites->items[i]};
        for (size_t j = 0; j < ARRAY_SIZE(names); j++)
            if (names[j] && *names[j] && !string_list_has(labels, names[j]))
                string_list_add(labels, names[j]);
    }
}

/* A step is a method, a name, values and their separator. */
static void apply_step(struct build_entry *entry, const json_t *step)
{
    const char *method = json_string_value(json_array_get(step, 0));
    const char *name = json_string_value(json_array_get(step, 1));
    const char *separator = json_string_value(json_array_get(step, 3));
    AUTO_STRING_LIST values = {0};
    AUTO_BUFFER value = {0};
    if (!method || !name || !separator)
        return;
    add_json_strings(&values, json_array_get(step, 2));
    for (size_t i = 0; i < values.count; i++)
        buffer_format(&value, "%s%s", i > 0 ? separator : "", values.items[i]);
    if (text_ends_with(method, "set"))
        build_entry_set_variable(entry, name, buffer_text(&value));
    else
        build_entry_extend_variable(entry, name, buffer_text(&value), separator,
                                    text_ends_with(method, "prepend"));
}

/* Returns false if `variables` is not what Meson is known to store. */
static bool apply_variables(struct build_entry *entry, const json_t *variables)
{
    json_t *steps = json_object_get(variables, "envvars");
    AUTO_STRING_LIST unset = {0};
    for (size_t i = 0; i < json_array_size(steps); i++)
        apply_step(entry, json_array_get(steps, i));
    add_json_strings(&unset, json_object_get(variables, "unset_vars"));
    string_list_add_all(&entry->settings.environment, &unset);
    return json_is_array(steps);
}

static void add_own_variables(const struct meson *meson, struct build_entry *entry)
{
#define STOP_AT_ONCE "halt_on_error=1:abort_on_error=1:print_summary=1"
    static const struct {
        const char *since, *name, *value;
    } defaults[] = {
        {"0", "MALLOC_PERTURB_", "165"}, /* Meson draws one, but a failure should repeat. */
        {"1.3", "ASAN_OPTIONS", STOP_AT_ONCE},
        {"1.3", "UBSAN_OPTIONS", STOP_AT_ONCE ":print_stacktrace=1"},
        {"1.4", "MSAN_OPTIONS", STOP_AT_ONCE ":print_stacktrace=1"},
        {"1.5", "MESON_TEST_ITERATION", "1"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(defaults); i++) {
        const char *value = build_entry_variable(entry, defaults[i].name);
        if ((!value || !*value) && strverscmp(meson->version, defaults[i].since) >= 0)
            build_entry_set_variable(entry, defaults[i].name, defaults[i].value);
    }
}

static void read_environment(const struct meson *meson, struct build_entry *entry,
                             const json_t *test, const json_t *stored)
{
    json_t *variables = json_object_get(test, "env"), *value;
    const char *name;
    apply_variables(entry, json_object_get(meson->setup, "env"));
    if (!apply_variables(entry, json_object_get(stored, "env"))) {
        json_object_foreach(variables, name, value)
        {
            build_entry_set_variable(entry, name, json_string_value(value));
        }
    }
    add_own_variables(meson, entry);
}

static void add_cross_wrapper(struct build_entry *entry, const json_t *stored,
                              struct string_list *command)
{
    AUTO_STRING_LIST wrapper = {0};
    AUTO_BUFFER quoted = {0};
    if (!json_is_true(json_object_get(stored, "is_cross_built")) ||
        !json_is_true(json_object_get(stored, "needs_exe_wrapper")))
        return;
    add_json_strings(&wrapper, json_object_get(json_object_get(stored, "exe_wrapper"), "command"));
    for (size_t i = 0; i < wrapper.count; i++)
        text_add_shell_word(&quoted, wrapper.items[i]);
    if (wrapper.count > 0)
        build_entry_set_variable(entry, "MESON_EXE_WRAPPER", quoted.data);
    if (json_is_false(json_object_get(stored, "cmd_is_exe")))
        return;
    string_list_add_all(command, &wrapper);
    if (wrapper.count == 0)
        entry->settings.skip = xstrdup("it is cross-compiled, and the build has no exe_wrapper");
}

static void read_command(const struct meson *meson, struct build_entry *entry, const json_t *test,
                         const json_t *stored)
{
    json_t *words = json_object_get(test, "cmd");
    const char *first = json_string_value(json_array_get(words, 0));
    AUTO_STRING_LIST command = {0};
    add_json_strings(&command, json_object_get(meson->setup, "exe_wrapper"));
    if (first && text_ends_with(first, ".jar")) {
        string_list_add(&command, "java");
        string_list_add(&command, "-jar");
    } else {
        add_cross_wrapper(entry, stored, &command);
    }
    add_json_strings(&command, words);
    build_entry_set_directory(entry, text_at(test, "workdir"));
    build_entry_set_command(entry, &command);
}

static void read_judgement(const struct meson *meson, struct build_entry *entry, const json_t *test,
                           const json_t *stored)
{
    const char *protocol = text_at(test, "protocol");
    json_t *should_fail = json_object_get(stored, "should_fail");
    json_int_t status = json_integer_value(json_object_get(stored, "expected_exitcode"));
    AUTO_FREE char *status_text = xformat("%" JSON_INTEGER_FORMAT, status);
    AUTO_FREE char *property = xformat("the protocol '%s'", protocol);
    should_fail = should_fail ? should_fail : json_object_get(stored, "expected_fail");
    if (json_is_true(should_fail))
        build_entry_expect_failure(entry, "should_fail");
    if (!should_fail && meson->tests.root)
        build_folder_cannot_honour(meson->folder, entry, "should_fail");
    if (status != 0)
        build_entry_add_detail(entry, DETAIL_PASS_STATUS, status_text);
    entry->speaks_tap = strcmp(protocol, "tap") == 0;
    if (*protocol && !entry->speaks_tap && strcmp(protocol, "exitcode") != 0 &&
        strcmp(protocol, "gtest") != 0)
        build_folder_cannot_honour(meson->folder, entry, property);
}

static void read_test(const struct meson *meson, const json_t *test, const json_t *stored)
{
    json_t *multiplier = json_object_get(meson->setup, "timeout_multiplier");
    double seconds = LARGER(json_number_value(json_object_get(test, "timeout")), 0);
    AUTO_STRING_LIST suites = {0};
    add_json_strings(&suites, json_object_get(test, "suite"));
    if (is_left_out(meson, &suites))
        return;
    if (strcmp(text_at(test, "name"), text_at(stored, "name")) != 0)
        stored = NULL;
    struct build_entry *entry = build_folder_add(meson->folder, text_at(test, "name"));
    read_command(meson, entry, test, stored);
    read_environment(meson, entry, test, stored);
    read_judgement(meson, entry, test, stored);
    add_labels(&entry->settings.labels, &suites);
    build_entry_set_timeout(
        entry, seconds * (json_is_number(multiplier) ? json_number_value(multiplier) : 1));
    if (json_is_false(json_object_get(test, "is_parallel")))
        entry->settings.slots = ALL_SLOTS;
}

bool build_meson_read(struct build_folder *folder, struct error *error)
{
    struct error ignored;
    json_t *tests = read_json(folder, "meson-info/intro-tests.json", error);
    if (!json_is_array(tests)) {
        if (tests)
            error_set(error, "meson-info/intro-tests.json holds no list of tests");
        json_decref(tests);
        return false;
    }
    json_t *info = read_json(folder, "meson-info/meson-info.json", &ignored);
    struct meson meson = {folder,
                          .version = text_at(json_object_get(info, "meson_version"), "full")};
    read_pickle(folder, "meson-private/meson_test_setup.dat", "", "should_fail", &meson.tests);
    read_pickle(folder, "meson-private/build.dat", "timeout_multiplier", "add_test_setup",
                &meson.build);
    meson.setup = json_object_get(json_object_get(meson.build.root, "test_setups"),
                                  text_at(meson.build.root, "test_setup_default_name"));
    for (size_t i = 0; i < json_array_size(tests); i++)
        read_test(&meson, json_array_get(tests, i), json_array_get(meson.tests.root, i));
    pickle_release(&meson.tests);
    pickle_release(&meson.build);
    json_decref(info);
    json_decref(tests);
    return true;
}
