/* Naming what a culprit left changed. */
#include "base/memory.h"
#include "base/text.h"
#include "catch2_checks.h"
#include "order_support.h"
#include "pytest_support.h"

#include <stdlib.h>

#define STATE_FIXTURE(name) "\"$FIXTURES\"/state/" name ".suite"

CLI_SUITE(order_state);
PYTEST_SUITE(order_state_pytest);

struct leak {
    const char *group, *kind, *name;
    const char *location; /* How it starts. */
    bool cannot_be_put_back;
};

/* `pattern` makes a test's name of its group and its role. */
static json_t *assert_pair(const struct run *run, const char *pattern, const char *group)
{
    const char *star = strchr(pattern, '*');
    char *stem = xformat("%.*s%s%s", (int)(star - pattern), pattern, group, star + 1);
    return assert_finding(run, xformat("%ssuffers", stem), "victim", xformat("%sleaks", stem));
}

static void assert_named_first(const json_t *finding, struct leak leak)
{
    json_t *state = assert_state(finding, leak.name, 1);
    assert_cause(finding, leak.cannot_be_put_back ? "" : leak.name);
    cr_assert_str_eq(text_of(state, "kind"), leak.kind, "%s", leak.name);
    cr_assert(text_starts_with(text_of(state, "location"), leak.location), "%s is at '%s'",
              leak.name, text_of(state, "location"));
}

static size_t state_count(const json_t *finding)
{
    return json_array_size(json_object_get(finding, "state"));
}

Test(order_state, names_each_kind_and_nothing_else)
{
    static const struct leak leaks[] = {
        {"function_static", "global", "compiler::level()::current", "leaks_gtest.cc:"},
        {"thread_variable", "global", "compiler::tracing", "leaks_gtest.cc:"},
        {"deep_heap", "heap", "compiler::attributes", "leaks_gtest.cc:"},
        {"heap_of_main", "heap", "compiler::made_by_main", "leaks_gtest.cc:"},
        {"large_block", "heap", "compiler::large", "leaks_gtest.cc:"},
        {"one_byte", "global", "compiler::flag", "leaks_gtest.cc:"},
        {"environment", "environment", "STATE_TOKEN", ""},
        {"directory", "directory", "working directory", ""},
        {"handler", "signal", "SIGUSR1", ""},
        {"locale", "locale", "locale", ""},
        {"cxx_locale", "locale", "global locale of C++", ""},
        {"time_zone", "setting", "time zone", ""},
        {"rounding", "rounding", "rounding mode", ""},
        {"descriptor", "descriptor", "/dev/zero", ""},
        {"thread", "thread", "poller", "", true},
    };
    require("test -x " STATE_FIXTURE("gtest"), "GoogleTest");
    struct run run = search("hunt", NO_BUDGET "--exclude 'unwatched.*' " STATE_FIXTURE("gtest"));
    cr_assert_eq(finding_count(&run), ARRAY_SIZE(leaks), "%s", run.out);
    for (size_t i = 0; i < ARRAY_SIZE(leaks); i++) {
        json_t *finding = assert_pair(&run, "*.", leaks[i].group);
        assert_named_first(finding, leaks[i]);
        cr_assert_eq(state_count(finding), 1, "%s", json_dumps(finding, 0));
    }
    assert_lacks(run.out, "s3cret");
    assert_lacks(read_file("results.json"), "s3cret");
}

Test(order_state, gives_the_offset_in_a_stripped_program_or_says_that_nothing_is_known)
{
    require("test -x " STATE_FIXTURE("stripped"), "GoogleTest");
    struct run run = search("hunt", NO_BUDGET "--filter 'function_*' --filter 'heap_*' "
                                              "--filter 'unwatched.*' " STATE_FIXTURE("stripped"));
    struct run symbols =
        shell("nm " STATE_FIXTURE("gtest") " | grep _ZZN8compiler5levelEvE7current");
    json_t *finding = assert_pair(&run, "*.", "function_static");
    assert_state(finding, xformat("stripped.suite+0x%lx", strtoul(symbols.out, NULL, 16)), 1);
    cr_assert_eq(state_count(finding), 1, "%s", run.out);
    cr_assert_eq(state_count(assert_pair(&run, "*.", "heap_of_main")), 1, "%s", run.out);
    cr_assert_eq(state_count(assert_pair(&run, "*.", "unwatched")), 0, "%s", run.out);
    assert_contains(run.out, "left changed: nothing identified");
}

Test(order_state, works_for_criterion_and_a_polluter_that_skips_itself)
{
    struct run run = search("hunt", STATE_FIXTURE("criterion"));
    assert_named_first(assert_pair(&run, "*/", "counter"),
                       (struct leak){NULL, "global", "last_id", "leaks_criterion.c:8"});
    assert_named_first(assert_pair(&run, "*/", "library"),
                       (struct leak){NULL, "heap", "filter_table", "registry.c:10"});
}

static void check_without_harmless_tests(const char *suite)
{
    require(xformat("test -x %s", suite), suite);
    struct run run = search("bisect", "--test suffers %s", suite);
    assert_named_first(assert_pair(&run, "*", ""),
                       (struct leak){NULL, "heap", "passes", "pair.h:7"});
}

ExtendedTest(order_state, works_for_catch2)
{
    check_without_harmless_tests(STATE_FIXTURE("catch2"));
}

ExtendedTest(order_state, works_for_the_current_catch2)
{
    build_with_current_catch(
        "catch2", "-g \"$SOURCE\"/suites/fixtures/state/leaks_catch2.cc -o current.suite");
    check_without_harmless_tests("./current.suite");
}

ExtendedTest(order_state, works_for_doctest)
{
    check_without_harmless_tests(STATE_FIXTURE("doctest"));
}

Test(order_state, takes_no_other_polluter_for_harmless)
{
    require("test -x " ORDER_FIXTURE("many_gtest"), "GoogleTest");
    setenv("ORDER_TESTS", "100", 1);
    setenv("ORDER_ALL_POLLUTE", "1", 1);
    struct run run =
        search("bisect", "--test group0.test42 --filter 'group*' " ORDER_FIXTURE("many_gtest"));
    assert_state(assert_finding(&run, "group0.test42", "victim", "group0.test41"), "default_device",
                 1);
}

static void copy_python_leaks(void)
{
    prepare(
        "cd \"$SOURCE\"/suites/fixtures/state && cp kernels.py lazy.py test_leaks.py \"$OLDPWD\"");
    setenv("LIBRARIES", xformat("%s/state", getenv("FIXTURES")), 1);
}

Test(order_state_pytest, names_a_registry_inside_a_c_library)
{
    copy_python_leaks();
    struct run run = search("bisect", "--test test_native_suffers --filter '*native_leaks' .");
    assert_named_first(assert_pair(&run, "test_*_", "native"),
                       (struct leak){NULL, "global", "codec_table", "registry.c:9"});
}

ExtendedTest(order_state_pytest, names_each_kind)
{
    static const struct leak leaks[] = {
        {"instance", "global", "KERNELS", "kernels.py:15"},
        {"attribute", "attribute", "Config.precision", "kernels.py:12"},
        {"rebinding", "global", "LEVEL", "kernels.py:17"},
        {"patch", "global", "json.detect_encoding", "json/__init__.py:"},
        {"import", "global", "BACKENDS", "lazy.py:3"},
        {"stub", "global", "sys.modules['accelerator']", ""},
        {"fixture", "fixture", "graph", "test_leaks.py:16"},
        {"lock", "global", "COMPILING", "kernels.py:18"},
        {"native", "global", "codec_table", "registry.c:9"},
        {"native_heap", "heap", "filter_table", "registry.c:10"},
        {"plugin", "global", "codec_table", "registry.c:9"},
    };
    slow_test();
    copy_python_leaks();
    struct run run = search("hunt", NO_BUDGET ".");
    cr_assert_eq(finding_count(&run), ARRAY_SIZE(leaks), "%s", run.out);
    for (size_t i = 0; i < ARRAY_SIZE(leaks); i++)
        assert_named_first(assert_pair(&run, "test_*_", leaks[i].group), leaks[i]);
    assert_lacks(run.out, "OPTIONS");
    assert_lacks(run.out, "STATE_TOKEN");
}

static struct run hunt_in_copy(const char *file)
{
    slow_test();
    prepare("cp \"$SOURCE\"/suites/fixtures/state/%s .", file);
    return search("hunt", NO_BUDGET "%s", file);
}

static void assert_causes(const struct run *run, const char *const pairs[][2], size_t count)
{
    for (size_t i = 0; i < count; i++)
        assert_cause(assert_pair(run, "test_*_", pairs[i][0]), pairs[i][1]);
}

ExtendedTest(order_state_pytest, confirms_state_that_no_plain_name_shows)
{
    static const char *const causes[][2] = {
        {"variable", "REQUEST"},
        {"decimal", "decimal.getcontext()"},
        {"closure", "counted"},
        {"default", "remember"},
        {"cache", "rate"},
        {"logger", "logging.Logger.manager"},
        {"environment", "STATE_MODE"},
        {"directory", "working directory"},
        {"both", "LEFT+RIGHT"},
        {"seed", "random._inst"},
        {"patch", "threading.main_thread"},
    };
    struct run run = hunt_in_copy("test_hidden.py");
    cr_assert_eq(finding_count(&run), ARRAY_SIZE(causes) + 1, "%s", run.out);
    assert_causes(&run, causes, ARRAY_SIZE(causes));
    assert_cause(assert_pair(&run, "Prepared::test_*_", "class"), "Prepared.queue");
    assert_lacks(run.out, "s3cret");
}

ExtendedTest(order_state_pytest, confirms_the_state_of_pytorch)
{
    static const char *const causes[][2] = {
        {"tensor", "WEIGHTS"},
        {"dtype", "torch.get_default_dtype()"},
        {"grad", "torch.is_grad_enabled()"},
        {"operator", "leaky::twice"},
    };
    slow_test();
    require_python_module("torch");
    struct run run = hunt_in_copy("test_torch.py");
    assert_causes(&run, causes, ARRAY_SIZE(causes));
}
