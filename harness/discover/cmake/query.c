#include "discover/cmake/query.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "base/text_file.h"
#include "discover/build_tool.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    LARGEST_FILE = 64 << 20
};

struct query {
    char *ctest, *scratch;
    int64_t limit_us;
};

static void read_cache(struct build_folder *folder, struct buffer *cache)
{
    AUTO_FREE char *above = xstrdup(folder->path);
    for (char *end = above + strlen(above); end && end > above; end = strrchr(above, '/')) {
        *end = '\0';
        AUTO_FREE char *path = path_join(above, "CMakeCache.txt");
        if (text_file_read(path, LARGEST_FILE, cache, NULL)) {
            folder->top = xstrdup(above);
            return;
        }
    }
}

/* A variable of CMakeCache.txt, or "" if it is not set. */
static char *cache_value(const struct buffer *cache, const char *name)
{
    AUTO_FREE char *start = xformat("\n%s:", name);
    const char *line = strstr(buffer_text(cache), start);
    const char *equals = line ? strchr(line, '=') : NULL;
    return equals ? xstrndup(equals + 1, strcspn(equals + 1, "\n")) : xstrdup("");
}

char *cmake_cache_value(const char *top, const char *name)
{
    AUTO_FREE char *path = path_join(top, "CMakeCache.txt");
    AUTO_BUFFER cache = {0};
    return text_file_read(path, LARGEST_FILE, &cache, NULL) ? cache_value(&cache, name)
                                                            : xstrdup("");
}

static void add_quoted(struct buffer *text, const char *path)
{
    buffer_add_char(text, '"');
    for (; *path; path++)
        buffer_format(text, "%s%c", strchr("\\\"$", *path) ? "\\" : "", *path);
    buffer_add_char(text, '"');
}

/* The script runs the project's, writes down the commands that it has set, and unsets them.
 * An older ctest would run them even for a listing. */
static bool write_custom_script(const char *scratch, const char *build, struct error *error)
{
    const char *name =
        path_exists_in(build, "CTestCustom.cmake") ? "CTestCustom.cmake" : "CTestCustom.ctest";
    AUTO_FREE char *real = path_join(build, name), *path = path_join(scratch, "CTestCustom.cmake");
    AUTO_BUFFER text = {0};
    if (!path_exists_in(build, name))
        return true;
    buffer_add_text(&text, "foreach(harness_folder SOURCE BINARY CURRENT_SOURCE CURRENT_BINARY)\n"
                           "set(CMAKE_${harness_folder}_DIR ");
    add_quoted(&text, build);
    buffer_add_text(&text, ")\nendforeach()\ninclude(");
    add_quoted(&text, real);
    buffer_add_text(&text, ")\nforeach(when PRE POST)\nset(commands)\n"
                           "foreach(command ${CTEST_CUSTOM_${when}_TEST})\n"
                           "string(APPEND commands \"${command}\\n\")\nendforeach()\n"
                           "file(WRITE \"${CMAKE_CURRENT_LIST_DIR}/${when}\" \"${commands}\")\n"
                           "unset(CTEST_CUSTOM_${when}_TEST)\nendforeach()\n");
    return file_write(path, &text, error);
}

/* Even a listing overwrites the log of the last run, so ctest is started in a folder that only
 * points to the real one. It also writes down the environment that the tests would inherit. */
static bool fill_scratch(const char *scratch, const char *build, struct error *error)
{
    AUTO_FREE char *path = path_join(scratch, "CTestTestfile.cmake");
    AUTO_BUFFER text = {0};
    buffer_add_text(&text, "subdirs(");
    add_quoted(&text, build);
    buffer_add_text(&text, ")\nexecute_process(COMMAND /usr/bin/env -0 OUTPUT_FILE environment)\n");
    return file_write(path, &text, error) && write_custom_script(scratch, build, error);
}

static void read_list(const char *scratch, const char *name, char separator,
                      struct string_list *list)
{
    AUTO_FREE char *path = path_join(scratch, name);
    AUTO_BUFFER text = {0};
    if (!file_read(path, LARGEST_FILE, &text, NULL))
        return;
    for (size_t start = 0, length; start < text.length; start += length + 1) {
        length = (size_t)(strchrnul(text.data + start, separator) - (text.data + start));
        string_list_add_owned(list, xstrndup(text.data + start, length));
    }
}

static void read_environment(const char *scratch, struct string_list *changes)
{
    AUTO_STRING_LIST variables = {0};
    AUTO_STRING_LIST names = {0};
    read_list(scratch, "environment", '\0', &variables);
    for (size_t i = 0; i < variables.count; i++) {
        const char *variable = variables.items[i];
        string_list_add_owned(&names, xstrndup(variable, strcspn(variable, "=")));
        const char *own = getenv(names.items[i]), *value = text_after_mark(variable, "=");
        /* The configuration is that of the last query, and not always of the one chosen. */
        if (value && (!own || strcmp(own, value) != 0) &&
            strcmp(names.items[i], "CMAKE_CONFIG_TYPE") != 0)
            string_list_add(changes, variable);
    }
    for (char **own = environ; variables.count > 0 && *own; own++) {
        AUTO_FREE char *name = xstrndup(*own, strcspn(*own, "="));
        if (!string_list_has(&names, name))
            string_list_add(changes, name);
    }
}

static json_t *ask(const struct query *query, const char *configuration, struct error *error)
{
    const char *arguments[] = {query->ctest, "--show-only=json-v1", configuration ? "-C" : NULL,
                               configuration, NULL};
    AUTO_BUFFER output = {0};
    buffer_add_char(&output, '\n');
    if (!build_tool_run(query->ctest, arguments, query->scratch, query->limit_us, &output, error))
        return NULL;
    const char *start = strstr(output.data, "\n{\n"); /* A project's scripts may print first. */
    json_t *answer = json_loads(start ? start : output.data, JSON_DISABLE_EOF_CHECK, NULL);
    json_t *listed = json_object_get(answer, "tests");
    json_t *tests = json_is_array(listed) ? json_incref(listed) : NULL;
    json_decref(answer);
    if (!tests)
        error_set(error, "%s printed no list of tests; that takes CMake 3.14 or later",
                  query->ctest);
    return tests;
}

static size_t count_built(const json_t *tests)
{
    size_t built = 0;
    for (size_t i = 0; i < json_array_size(tests); i++)
        built += json_object_get(json_array_get(tests, i), "command") != NULL;
    return built;
}

/* Takes the first of the configurations in which most tests are built. */
static json_t *ask_each(const struct query *query, char *configurations, char **chosen,
                        struct error *error)
{
    json_t *best = NULL;
    for (char *name; (name = strsep(&configurations, ";"));) {
        json_t *tests = ask(query, name, error);
        if (!tests) {
            json_decref(best);
            return NULL;
        }
        if (best && count_built(tests) <= count_built(best)) {
            json_decref(tests);
            continue;
        }
        json_decref(best);
        free(*chosen);
        best = tests;
        *chosen = xstrdup(name);
    }
    return best;
}

static json_t *ask_for_build(const struct query *query, struct build_folder *folder,
                             const struct buffer *cache, char **configuration, struct error *error)
{
    AUTO_FREE char *generator = cache_value(cache, "CMAKE_GENERATOR");
    AUTO_FREE char *configurations = cache_value(cache, "CMAKE_CONFIGURATION_TYPES");
    const char *wanted = getenv("CMAKE_CONFIG_TYPE");
    if (wanted && *wanted)
        return ask(query, wanted, error);
    if (!strstr(generator, "Multi-Config") || !*configurations)
        return ask(query, NULL, error);
    json_t *tests = ask_each(query, configurations, configuration, error);
    if (tests)
        string_list_format(&folder->notices,
                           "took the configuration %s; CMAKE_CONFIG_TYPE names another",
                           *configuration);
    return tests;
}

static void fill_answer(const struct query *query, struct build_folder *folder,
                        const struct buffer *cache, struct ctest_answer *answer,
                        struct error *error)
{
    AUTO_FREE char *configuration = NULL;
    answer->tests = ask_for_build(query, folder, cache, &configuration, error);
    answer->source_folder = cache_value(cache, "CMAKE_HOME_DIRECTORY");
    read_list(query->scratch, "PRE", '\n', &answer->pre_test);
    read_list(query->scratch, "POST", '\n', &answer->post_test);
    read_environment(query->scratch, &answer->environment);
    if (configuration)
        string_list_format(&answer->environment, "CMAKE_CONFIG_TYPE=%s", configuration);
}

bool ctest_query(struct build_folder *folder, int64_t limit_us, struct ctest_answer *answer,
                 struct error *error)
{
    AUTO_BUFFER cache = {0};
    read_cache(folder, &cache);
    AUTO_FREE char *own = cache_value(&cache, "CMAKE_CTEST_COMMAND");
    sigset_t before = process_block_stop_signals(); /* The folder must go before harness does. */
    AUTO_FREE char *scratch = file_make_temporary_folder();
    struct query query = {access(own, X_OK) == 0 ? own : "ctest", scratch, limit_us};
    if (!scratch)
        error_set_errno(error, "cannot make a temporary folder in %s", file_temporary_folder());
    else if (fill_scratch(scratch, folder->path, error))
        fill_answer(&query, folder, &cache, answer, error);
    if (scratch)
        file_remove_tree(scratch);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return answer->tests != NULL;
}

void ctest_answer_release(struct ctest_answer *answer)
{
    json_decref(answer->tests);
    free(answer->source_folder);
    string_list_release(&answer->environment);
    string_list_release(&answer->pre_test);
    string_list_release(&answer->post_test);
}
