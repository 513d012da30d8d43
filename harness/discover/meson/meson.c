/* Meson's tests. They come from the file that `meson introspect --tests` prints. That leaves out
 * should_fail, test set-ups, wrappers and how variables are extended, which are taken from the
 * pickles that `meson test` itself reads. */
#include "discover/meson/meson.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "discover/meson/pickle.h"
#include "model/json.h"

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
    const char *text = json_text_of(object, key);
    return text ? text : "";
}

static bool is_since(const struct meson *meson, const char *version)
{
    return strverscmp(meson->version, version) >= 0;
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

/* A file without the word `needed` is not parsed, since it may be large. */
static void read_pickle(struct build_folder *folder, const char *name, const char *needed,
                        const char *lost, struct pickle *pickle)
{
    AUTO_BUFFER bytes = {0};
    if (read_part(folder, name, &bytes, NULL) &&
        (!memmem(buffer_text(&bytes), bytes.length, needed, strlen(needed)) ||
         pickle_read(pickle, buffer_text(&bytes), bytes.length)))
        return;
    string_list_format(&folder->notices, "cannot read %s, and so cannot honour %s", name, lost);
}

/* Whether `wanted` names "project:suite" in full, by its project or by its suite. */
static bool suite_matches(const char *suite, const char *wanted)
{
    const char *colon = strchr(suite, ':'), *rest = text_after(suite, wanted);
    return (rest && (*rest == '\0' || *rest == ':' || text_ends_with(wanted, ":"))) ||
           (colon && strcmp(colon + (*wanted != ':'), wanted) == 0);
}

static bool is_left_out(const struct meson *meson, const struct string_list *suites)
{
    AUTO_STRING_LIST excluded = {0};
    json_add_strings(&excluded, json_object_get(meson->setup, "exclude_suites"));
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
static void apply_step(struct build_test *test, const json_t *step)
{
    const char *method = json_string_value(json_array_get(step, 0));
    const char *name = json_string_value(json_array_get(step, 1));
    const char *separator = json_string_value(json_array_get(step, 3));
    AUTO_STRING_LIST values = {0};
    AUTO_BUFFER value = {0};
    if (!method || !name || !separator)
        return;
    json_add_strings(&values, json_array_get(step, 2));
    for (size_t i = 0; i < values.count; i++)
        buffer_format(&value, "%s%s", i > 0 ? separator : "", values.items[i]);
    if (text_ends_with(method, "set"))
        build_test_set_variable(test, name, buffer_text(&value));
    else
        build_test_extend_variable(test, name, buffer_text(&value), separator,
                                   text_ends_with(method, "prepend"));
}

/* Returns false if `variables` is not what Meson is known to store. */
static bool apply_variables(struct build_test *test, const json_t *variables)
{
    json_t *steps = json_object_get(variables, "envvars");
    AUTO_STRING_LIST unset = {0};
    for (size_t i = 0; i < json_array_size(steps); i++)
        apply_step(test, json_array_get(steps, i));
    json_add_strings(&unset, json_object_get(variables, "unset_vars"));
    string_list_add_all(&test->settings.environment, &unset);
    return json_is_array(steps);
}

static void add_own_variables(const struct meson *meson, struct build_test *test)
{
#define STOP_AT_ONCE "halt_on_error=1:abort_on_error=1:print_summary=1"
    static const struct {
        const char *since, *name, *value;
    } defaults[] = {
        {"0", "MALLOC_PERTURB_", "165"}, /* Random in Meson, but a failure should repeat. */
        {"1.3", "ASAN_OPTIONS", STOP_AT_ONCE},
        {"1.3", "UBSAN_OPTIONS", STOP_AT_ONCE ":print_stacktrace=1"},
        {"1.4", "MSAN_OPTIONS", STOP_AT_ONCE ":print_stacktrace=1"},
        {"1.5", "MESON_TEST_ITERATION", "1"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(defaults); i++) {
        const char *value = settings_variable(&test->settings, defaults[i].name);
        if ((!value || !*value) && is_since(meson, defaults[i].since))
            build_test_set_variable(test, defaults[i].name, defaults[i].value);
    }
    const char *options = settings_variable(&test->settings, "VALGRIND_OPTS");
    const char *wrapper =
        json_string_value(json_array_get(json_object_get(meson->setup, "exe_wrapper"), 0));
    if (is_since(meson, "1.8") && wrapper && strstr(wrapper, "valgrind") && (!options || !*options))
        build_test_set_variable(test, "VALGRIND_OPTS", "--error-exitcode=1");
}

static void read_environment(const struct meson *meson, struct build_test *test,
                             const json_t *listed, const json_t *stored)
{
    json_t *variables = json_object_get(listed, "env"), *value;
    const char *name;
    apply_variables(test, json_object_get(meson->setup, "env"));
    if (!apply_variables(test, json_object_get(stored, "env"))) {
        json_object_foreach(variables, name, value)
        {
            build_test_set_variable(test, name, json_string_value(value));
        }
    }
    add_own_variables(meson, test);
}

static void add_cross_wrapper(struct build_test *test, const json_t *stored,
                              struct string_list *command)
{
    AUTO_STRING_LIST wrapper = {0};
    AUTO_BUFFER quoted = {0};
    if (!json_is_true(json_object_get(stored, "is_cross_built")) ||
        !json_is_true(json_object_get(stored, "needs_exe_wrapper")))
        return;
    json_add_strings(&wrapper, json_object_get(json_object_get(stored, "exe_wrapper"), "command"));
    for (size_t i = 0; i < wrapper.count; i++)
        text_add_shell_word(&quoted, wrapper.items[i]);
    if (wrapper.count > 0)
        build_test_set_variable(test, "MESON_EXE_WRAPPER", quoted.data);
    if (json_is_false(json_object_get(stored, "cmd_is_exe")))
        return;
    string_list_add_all(command, &wrapper);
    if (wrapper.count == 0)
        test->settings.skip = xstrdup("it is cross-compiled, and the build has no exe_wrapper");
}

static void read_command(const struct meson *meson, struct build_test *test, const json_t *listed,
                         const json_t *stored)
{
    json_t *words = json_object_get(listed, "cmd");
    const char *first = json_string_value(json_array_get(words, 0));
    AUTO_STRING_LIST command = {0};
    json_add_strings(&command, json_object_get(meson->setup, "exe_wrapper"));
    if (first && text_ends_with(first, ".jar")) {
        string_list_add(&command, "java");
        string_list_add(&command, "-jar");
    } else if (first && text_ends_with(first, ".exe") &&
               !json_is_true(json_object_get(stored, "is_cross_built"))) {
        string_list_add(&command, "mono");
    } else {
        add_cross_wrapper(test, stored, &command);
    }
    json_add_strings(&command, words);
    build_test_set_directory(test, text_at(listed, "workdir"));
    build_test_set_command(test, &command);
}

static void read_judgement(const struct meson *meson, struct build_test *test, const json_t *listed,
                           const json_t *stored)
{
    const char *protocol = text_at(listed, "protocol");
    json_t *should_fail = json_object_get(stored, "should_fail");
    AUTO_FREE char *property = xformat("the protocol '%s'", protocol);
    should_fail = should_fail ? should_fail : json_object_get(stored, "expected_fail");
    if (json_is_true(should_fail))
        test->settings.expected_failure = xstrdup("should_fail");
    if (!should_fail && meson->tests.root)
        build_folder_cannot_honour(meson->folder, test, "should_fail");
    test->rules.pass_status = json_integer_value(json_object_get(stored, "expected_exitcode"));
    const struct adapter *speaker = adapter_for_protocol(protocol);
    if (speaker && speaker->runs_whole && speaker != adapter_for_any_program())
        test->protocol = speaker;
    test->rules.tap.is_protocol = test->protocol != NULL;
    test->rules.tap.needs_order = !is_since(meson, "1.7");
    test->rules.tap.failure_excuses_exit = is_since(meson, "1.12");
    if (*protocol && !speaker)
        build_folder_cannot_honour(meson->folder, test, property);
}

static void read_test(const struct meson *meson, const json_t *listed, const json_t *stored)
{
    json_t *multiplier = json_object_get(meson->setup, "timeout_multiplier");
    double seconds = LARGER(json_number_value(json_object_get(listed, "timeout")), 0);
    AUTO_STRING_LIST suites = {0};
    json_add_strings(&suites, json_object_get(listed, "suite"));
    if (is_left_out(meson, &suites))
        return;
    if (strcmp(text_at(listed, "name"), text_at(stored, "name")) != 0)
        stored = NULL;
    struct build_test *test = build_folder_add(meson->folder, text_at(listed, "name"));
    read_command(meson, test, listed, stored);
    read_environment(meson, test, listed, stored);
    read_judgement(meson, test, listed, stored);
    add_labels(&test->settings.labels, &suites);
    build_test_set_timeout(
        test, seconds * (json_is_number(multiplier) ? json_number_value(multiplier) : 1));
    if (json_is_false(json_object_get(listed, "is_parallel")))
        test->settings.slots = ALL_SLOTS;
}

bool meson_read(struct build_folder *folder, int64_t limit_us, struct error *error)
{
    (void)limit_us;
    json_t *tests = read_json(folder, "meson-info/intro-tests.json", error);
    if (!json_is_array(tests)) {
        if (tests)
            error_set(error, "meson-info/intro-tests.json holds no list of tests");
        json_decref(tests);
        return false;
    }
    json_t *info = read_json(folder, "meson-info/meson-info.json", NULL);
    struct meson meson = {folder,
                          .version = text_at(json_object_get(info, "meson_version"), "full")};
    read_pickle(folder, "meson-private/meson_test_setup.dat", "", "should_fail", &meson.tests);
    read_pickle(folder, "meson-private/build.dat", "timeout_multiplier", "add_test_setup",
                &meson.build);
    meson.setup = json_object_get(json_object_get(meson.build.root, "test_setups"),
                                  text_at(meson.build.root, "test_setup_default_name"));
    if (json_is_true(json_object_get(meson.setup, "gdb")))
        string_list_add(&folder->notices,
                        "cannot honour gdb of the default test set-up; use --debug");
    for (size_t i = 0; i < json_array_size(tests); i++)
        read_test(&meson, json_array_get(tests, i), json_array_get(meson.tests.root, i));
    pickle_release(&meson.tests);
    pickle_release(&meson.build);
    json_decref(info);
    json_decref(tests);
    return true;
}

char *meson_find_sources(const char *top)
{
    json_t *info =
        read_json(&(struct build_folder){(char *)top}, "meson-info/meson-info.json", NULL);
    char *sources = xstrdup_optional(json_text_of(json_object_get(info, "directories"), "source"));
    json_decref(info);
    return sources;
}
