#include "pytest_support.h"

#include "base/memory.h"

#include <stdlib.h>

void require_python_module(const char *module)
{
    require(xformat("\"$VIRTUAL_ENV/bin/python3\" -c 'import importlib.util as u, sys; "
                    "sys.exit(not u.find_spec(\"%s\"))'",
                    module),
            module);
}

void enter_pytest_folder(void)
{
    /* ci/slow/pytest-versions runs these tests again in other environments. */
    const char *prefix = getenv("HARNESS_TEST_PYTHON_PREFIX");
    enter_test_folder();
    setenv("VIRTUAL_ENV", prefix ? prefix : "/usr", 1);
    /* Whatever else is installed would make each start slower, and less certain. */
    setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1", 1);
    require_python_module("pytest");
}

void copy_pytest_fixture(const char *name)
{
    struct run copy =
        shell("cp -R \"$SOURCE/suites/fixtures/pytest/%s/.\" . && chmod -R u+w .", name);
    assert_exit(copy, 0);
}

void assert_isolation(const struct run *run, const char *expected)
{
    size_t index;
    json_t *suite, *suites = json_object_get(run->json, "suites");
    cr_assert_gt(json_array_size(suites), 0);
    json_array_foreach(suites, index, suite)
        cr_assert_str_eq(text_of(suite, "isolate"), expected, "%s", run->out);
}

long log_lines(const char *pattern)
{
    return strtol(shell("grep -c '%s' log", pattern).out, NULL, 10);
}

long different_log_lines(const char *pattern)
{
    return strtol(shell("grep '%s' log | sort -u | wc -l", pattern).out, NULL, 10);
}

void share_fixtures(const char *names)
{
    write_file("harness.json",
               xformat("{\"rules\": [{\"match\": \"*\", \"shared_fixtures\": [%s]}]}", names));
}

void use_plugin(const char *module)
{
    require_python_module(module);
    unsetenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD");
}

void use_conda_environment(const char *words)
{
    setenv("VIRTUAL_ENV", conda_prefix(words), 1);
    unsetenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD");
}

void use_plugins_of_conda_forge(void)
{
    use_conda_environment("pytest-plugins python django pytest pytest-django pytest-rerunfailures "
                          "pytest-timeout");
}
