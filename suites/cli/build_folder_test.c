/* CMake and Meson build folders, with their own runners as the oracle. */
#include "cmake_support.h"

#include "base/memory.h"
#include "base/text.h"

#include <signal.h>

#define PROJECTS "\"$SOURCE\"/suites/fixtures/whole"
#define ALONE "sh -c \"mkdir alone && sleep 0.05 && rmdir alone\""
#define DISCOVER                                                                          \
    "include(GoogleTest)\n"                                                               \
    "add_executable(unit IMPORTED)\n"                                                     \
    "set_target_properties(unit PROPERTIES IMPORTED_LOCATION ${CMAKE_BINARY_DIR}/unit)\n" \
    "set(CMAKE_GTEST_DISCOVER_TESTS_DISCOVERY_MODE PRE_TEST)\n"

CLI_SUITE(cmake);
CLI_SUITE(meson);

static const char *isolation_of(const struct run *run, const char *id)
{
    json_t *suites = json_object_get(run->json, "suites");
    for (size_t i = 0; i < json_array_size(suites); i++)
        if (strcmp(text_of(json_array_get(suites, i), "suite"), id) == 0)
            return text_of(json_array_get(suites, i), "isolate");
    return "no such suite";
}

/* `failures` holds a line with the name of each test that failed under the build's own runner. */
static void assert_statuses_follow_names(const struct run *run, const char *failures)
{
    for (size_t i = 0; i < test_count(run); i++) {
        json_t *test = json_array_get(json_object_get(run->json, "tests"), i);
        const char *name = text_of(test, "name"), *status = text_of(test, "status");
        AUTO_FREE char *line = xformat("%s\n", name);
        bool is_failure = strstr("failed crashed timeout", status) != NULL;
        cr_expect(text_starts_with(name, status), "%s is %s: %s%s", name, status,
                  text_of(test, "message"), text_of(test, "output"));
        cr_expect_eq(strstr(failures, line) && is_failure, is_failure, "%s\n%s", name, failures);
    }
    size_t lines = 0;
    for (const char *at = failures; (at = strchr(at, '\n')); at++)
        lines++;
    cr_expect_eq((json_int_t)lines,
                 summary_count(run, "failed") + summary_count(run, "crashed") +
                     summary_count(run, "timeout"),
                 "%s", failures);
}

Test(cmake, properties_give_the_verdicts_of_ctest)
{
    require("command -v cmake", "CMake");
    prepare("cmake -S " PROJECTS "/cmake -B 'my $build'");
    struct run native = shell("cd my* && ctest -j4 >log; cp Testing/Temporary/LastTest.log kept;"
                              "sed -n '/tests FAILED/,$s/.* - \\([^ ]*\\) .*/\\1/p' log");
    struct run run = harness("-j4 my*");
    assert_exit(run, 1);
    cr_assert_eq(test_count(&run), 34);
    assert_statuses_follow_names(&run, native.out);
    assert_status(run, "my $build@passed.simple::passed.simple", "passed");
    assert_message(run, "failed.not_built", "has it been built?");
    assert_message(run, "failed.required_file", "absent.txt does not exist");
    assert_message(run, "failed.for_its_set_up", "failed.set_up");
    prepare("cmp my*/kept my*/Testing/Temporary/LastTest.log");
    run = shell("harness --label quick --json results.json my* 2>&1");
    cr_assert_eq(test_count(&run), 1);
    assert_contains(run.out, "cannot honour PROCESSOR_AFFINITY of the test passed.with_a_warning");
}

Test(cmake, locks_serial_marks_and_processors_keep_tests_apart)
{
    configure("foreach(n lock1 lock2 serial wide)\n add_test(NAME ${n} COMMAND " ALONE ")\n"
              "endforeach()\n"
              "set_tests_properties(lock1 lock2 PROPERTIES RESOURCE_LOCK port)\n"
              "set_tests_properties(serial PROPERTIES RUN_SERIAL ON)\n"
              "set_tests_properties(wide PROPERTIES PROCESSORS 4)");
    struct run run = harness("-j4 build");
    assert_exit(run, 0);
    cr_assert_eq(summary_count(&run, "passed"), 4);
}

Test(cmake, a_daemon_lives_until_its_clean_up)
{
    write_script("start", "sleep 600 & echo $! >pid; echo start >>log");
    write_script("use", "sleep 0.05; kill -0 $(cat pid) && echo $1 >>log");
    configure("add_test(NAME stop COMMAND ${CMAKE_SOURCE_DIR}/use stop)\n"
              "add_test(NAME query COMMAND ${CMAKE_SOURCE_DIR}/use query)\n"
              "add_test(NAME insert COMMAND ${CMAKE_SOURCE_DIR}/use insert)\n"
              "add_test(NAME start COMMAND ${CMAKE_SOURCE_DIR}/start)\n"
              "add_test(NAME apart COMMAND true)\n"
              "set_tests_properties(start PROPERTIES FIXTURES_SETUP db)\n"
              "set_tests_properties(stop PROPERTIES FIXTURES_CLEANUP db)\n"
              "set_tests_properties(query insert PROPERTIES FIXTURES_REQUIRED db)\n"
              "set_tests_properties(query PROPERTIES DEPENDS insert)");
    prepare("harness -j1 build && harness -j4 build && harness --test query build &&"
            "harness --test apart build && harness list build");
    cr_assert_str_eq(shell("xargs <build/log").out,
                     "start insert query stop start insert query stop start query stop\n");
    cr_assert_eq(survivors(PATIENCE_SECONDS), 0);
}

static struct run stop_with_a_fixture_in_use(const char *query, const char *stop,
                                             const char *options)
{
    write_script("start", "sleep 600 & echo $! >pid; echo start >log");
    write_script("query", query);
    write_script("stop", stop);
    configure("foreach(n start query stop)\n add_test(NAME ${n} COMMAND ${CMAKE_SOURCE_DIR}/${n})\n"
              "endforeach()\nforeach(n later other_start other_stop)\n"
              " add_test(NAME ${n} COMMAND sh -c \"echo ${n} >>log\")\nendforeach()\n"
              "set_tests_properties(start PROPERTIES FIXTURES_SETUP db)\n"
              "set_tests_properties(stop PROPERTIES FIXTURES_CLEANUP db)\n"
              "set_tests_properties(query later PROPERTIES FIXTURES_REQUIRED db)\n"
              "set_tests_properties(other_start PROPERTIES FIXTURES_SETUP other)\n"
              "set_tests_properties(other_stop PROPERTIES FIXTURES_CLEANUP other)\n"
              "set_tests_properties(later other_start PROPERTIES DEPENDS query)");
    return shell_start("exec harness -j1 --json results.json %s build", options);
}

#define STOPS_DAEMON "kill $(cat pid) && echo stop >>log"
#define WAITS(file) "touch " file "; sleep 600"

Test(cmake, a_fixture_in_use_is_cleaned_up_after_fail_fast)
{
    struct run run = stop_with_a_fixture_in_use("false", STOPS_DAEMON, "--fail-fast");
    shell_wait(&run);
    assert_exit(run, 1);
    assert_status(run, "stop", "passed");
    cr_assert(json_is_false(json_object_get(run.json, "complete")));
    cr_assert_str_eq(read_file("build/log"), "start\nstop\n");
}

Test(cmake, a_fixture_in_use_is_cleaned_up_until_a_second_ctrl_c)
{
    struct run run =
        stop_with_a_fixture_in_use(WAITS("querying"), STOPS_DAEMON "; " WAITS("stopping"), "");
    wait_for_file("build/querying");
    kill(run.pid, SIGINT);
    wait_for_file("build/stopping");
    kill(run.pid, SIGINT);
    shell_wait(&run);
    assert_exit(run, 128 + SIGINT);
    assert_status(run, "query", "not_run");
    cr_assert_str_eq(read_file("build/log"), "start\nstop\n");
    cr_assert_eq(survivors(PATIENCE_SECONDS), 0);
}

Test(cmake, tests_that_wait_for_each_other_are_refused)
{
    configure("add_test(NAME a COMMAND true)\nadd_test(NAME b COMMAND true)\n"
              "set_tests_properties(a PROPERTIES DEPENDS b)\n"
              "set_tests_properties(b PROPERTIES DEPENDS a)");
    struct run run = harness("build");
    assert_exit(run, 2);
    assert_contains(run.err, "waits for itself");
}

Test(cmake, discovered_tests_fold_into_one_forked_suite)
{
    provide_gtest("features");
    configure(DISCOVER "gtest_discover_tests(unit TEST_PREFIX p. TEST_FILTER Plain.Pass*:Skip.In*:"
                       "Disabled.*:Small*:Typed* PROPERTIES LABELS unit FIXTURES_REQUIRED f)\n"
                       "add_test(NAME prepare COMMAND true)\n"
                       "set_tests_properties(prepare PROPERTIES FIXTURES_SETUP f)");
    struct run run = harness(".");
    cr_assert_eq(json_array_size(json_object_get(run.json, "suites")), 2, "%s", run.out);
    cr_assert_str_eq(isolation_of(&run, "build/unit"), "fork");
    cr_assert_eq(test_count(&run), 9, "%s", run.out);
    assert_status(run, "build/unit::Plain.Passes", "passed");
    assert_status(run, "Small/Number.IsEven/1", "failed");
    assert_status(run, "Skip.InTheBody", "skipped");
    assert_status(run, "Disabled.DISABLED_Test", "skipped");
    run = harness("--label unit --test Plain.Passes build");
    assert_exit(run, 0);
    cr_assert_eq(test_count(&run), 2);
    assert_status(run, "prepare", "passed");
}

Test(cmake, a_stale_or_missing_program_is_never_green)
{
    configure(DISCOVER "gtest_discover_tests(unit)");
    struct run run = harness("build");
    assert_exit(run, 1);
    assert_message(run, "unit_NOT_BUILT", "has it been built?");
    provide_gtest("lifecycle");
    write_file("build/CTestTestfile.cmake",
               "add_test(a unit --gtest_filter=Gone.Test --gtest_also_run_disabled_tests)\n");
    run = shell("harness build 2>&1");
    assert_exit(run, 2);
    assert_contains(run.out, "has the test Gone.Test, but the program does not");
}

Test(cmake, an_entry_is_forked_where_its_properties_allow)
{
    provide_gtest("lifecycle");
    configure("add_test(NAME all COMMAND ${CMAKE_BINARY_DIR}/unit)");
    struct run run = harness(". build/unit");
    cr_assert_eq(test_count(&run), 4);
    cr_assert_str_eq(isolation_of(&run, "build/unit"), "fork");
    assert_status(run, "build/unit::Staged.First", "passed");
    write_file("harness.json",
               "{\"suites\": [{\"path\": \"build/unit\", \"framework\": \"plain\"}]}");
    run = harness("build");
    cr_assert_eq(test_count(&run), 1);
    assert_status(run, "build/unit::all", "passed");
    prepare("rm harness.json");
    configure("add_test(NAME some COMMAND ${CMAKE_BINARY_DIR}/unit --gtest_filter=Staged.*)\n"
              "add_test(NAME judged COMMAND ${CMAKE_BINARY_DIR}/unit)\n"
              "set_tests_properties(judged PROPERTIES FAIL_REGULAR_EXPRESSION Staged)");
    run = harness("build");
    assert_status(run, "build/unit@some::Staged.First", "passed");
    assert_status(run, "build/unit@judged::judged", "failed");
}

Test(cmake, the_dearest_test_starts_first)
{
    configure("foreach(n 1 3 2)\n add_test(NAME t${n} COMMAND sh -c \"echo ${n} >>log\")\n"
              "set_tests_properties(t${n} PROPERTIES COST ${n})\nendforeach()");
    prepare("harness -j1 build");
    cr_assert_str_eq(read_file("build/log"), "3\n2\n1\n");
}

Test(cmake, a_program_that_only_looks_like_a_suite_runs_whole)
{
    write_file("main.c",
               "#include <stdio.h>\nint main(void) { puts(\"This program contains tests \""
               "\"written using Google Test\"); return 3; }\n");
    prepare("mkdir build && cc main.c -o build/tool");
    configure("add_test(NAME tool COMMAND ${CMAKE_BINARY_DIR}/tool)");
    struct run run = harness("build");
    assert_exit(run, 1);
    assert_message(run, "build/tool::tool", "exited with status 3");
}

Test(cmake, nothing_runs_twice_and_the_configuration_ranks_higher)
{
    write_script("t/built.t", "echo 1..1; echo ok; test $WHO = rule");
    write_script("t/other.t", "echo 1..1; echo ok");
    write_script("vendor/fails", "false");
    write_file("vendor/CMakeLists.txt", "add_test(NAME theirs COMMAND false)");
    write_file("t/CMakeLists.txt", "add_test(NAME ours COMMAND sh ${CMAKE_SOURCE_DIR}/t/built.t)\n"
                                   "set_tests_properties(ours PROPERTIES ENVIRONMENT WHO=cmake)");
    write_file("harness.json", "{\"exclude\": [\"build/vendor\"],"
                               "\"rules\": [{\"match\": \"ours\", \"env\": {\"WHO\": \"rule\"}}]}");
    configure("add_subdirectory(t)\nadd_subdirectory(vendor)");
    struct run run = harness("build/t .");
    assert_exit(run, 0);
    cr_assert_eq(test_count(&run), 2);
    assert_status(run, "build@ours::ours", "passed");
}

Test(cmake, a_folder_that_an_entry_gives_to_pytest_runs_once)
{
    static const struct {
        const char *words;
        size_t found; /* Of the two tests, by the walk. */
    } cases[] = {
        {"-vx --cov other -ra tests", 1},
        {"--tb=short", 0},
        {"tests -k inner", 2},
    };
    require("/usr/bin/python3 -c 'import pytest'", "pytest");
    prepare("mkdir tests other");
    write_file("pytest.ini", "[pytest]\ntestpaths = tests other\n");
    write_file("tests/test_inner.py", "def test_inner(): pass\n");
    write_file("other/test_outer.py", "def test_outer(): pass\n");
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        AUTO_FREE char *entry =
            xformat("add_test(NAME python COMMAND /usr/bin/python3 -m pytest %s "
                    "WORKING_DIRECTORY ${CMAKE_SOURCE_DIR})",
                    cases[i].words);
        configure(entry);
        struct run run = shell("harness list --json results.json --python /usr/bin/python3");
        assert_exit(run, 0);
        cr_expect_eq(test_count(&run), 1 + cases[i].found, "%s: %s", cases[i].words, run.out);
    }
}

Test(cmake, the_configuration_that_is_built_is_taken)
{
    require("command -v ninja", "Ninja");
    write_script("build/Release/check", "test $CMAKE_CONFIG_TYPE = Release");
    configure_with("-G 'Ninja Multi-Config' '-DCMAKE_CONFIGURATION_TYPES=Debug;Release'",
                   "add_test(NAME check COMMAND ${CMAKE_BINARY_DIR}/$<CONFIG>/check)");
    struct run run = shell("harness build 2>&1");
    assert_exit(run, 0);
    assert_contains(run.out, "took the configuration Release");
    run = shell("CMAKE_CONFIG_TYPE=Debug harness build");
    assert_exit(run, 1);
}

Test(cmake, a_folder_that_ctest_cannot_read_is_an_error)
{
    configure("");
    write_script("a.t", "echo 1..1; echo ok");
    write_file("build/CTestTestfile.cmake", "add_test(a\n");
    struct run run = harness(".");
    assert_exit(run, 2);
    assert_contains(run.err, "cannot take the tests of the build folder");
    assert_contains(run.err, "Parse error");
}

static void compare_with_meson(const char *prefix)
{
    struct run native = shell(
        "PATH=%s/bin:$PATH; meson setup build " PROJECTS "/meson >&2 && meson test -C build >&2;"
        "jq -r 'select(.result | test(\"^(FAIL|ERROR|TIMEOUT|UNEXP)\")).name' "
        "build/meson-logs/testlog*.json",
        prefix);
    assert_exit(native, 0);
    struct run run = harness("-j4 build");
    cr_assert_eq(test_count(&run), 18, "%s", run.out);
    assert_statuses_follow_names(&run, native.out);
    assert_status(run, "build@passed.simple#2::passed.simple", "passed");
    cr_assert_eq(json_array_size(json_object_get(test_named(&run, "passed.tap"), "points")), 2);
    run = shell("harness --label quick --json results.json build 2>&1");
    cr_assert_eq(test_count(&run), 1);
    assert_lacks(run.out, "cannot");
}

Test(meson, features_give_the_verdicts_of_meson_test)
{
    require("command -v meson && command -v ninja && command -v jq", "Meson, Ninja and jq");
    compare_with_meson("/usr");
}

Test(meson, current_meson_agrees_too)
{
    const char *prefix = conda_prefix("meson meson");
    compare_with_meson(prefix);
    write_file("meson.build", "project('p')\nforeach n : ['0', '3']\n"
                              "test(n, find_program('sh'), args: ['-c', 'exit ' + n], "
                              "expected_exitcode: 3)\nendforeach\n");
    struct run run =
        shell("PATH=%s/bin:$PATH; meson setup new && harness --json results.json new", prefix);
    assert_status(run, "3", "passed");
    assert_status(run, "0", "failed");
}

Test(meson, a_cross_build_runs_through_its_wrapper)
{
    require("command -v meson && command -v ninja && command -v cc", "Meson, Ninja and cc");
    write_file("main.c", "#include <stdlib.h>\nint main(void) { return !getenv(\"WRAPPED\"); }\n");
    write_file("meson.build", "project('p', 'c')\ntest('t', executable('t', 'main.c'))\n");
    write_file("cross.ini", "[properties]\nneeds_exe_wrapper = true\n[binaries]\nc = 'cc'\n"
                            "exe_wrapper = ['env', 'WRAPPED=1']\n");
    prepare("meson setup --cross-file cross.ini build && ninja -C build");
    struct run run = harness("build");
    assert_status(run, "build@t::t", "passed");
}

Test(meson, what_cannot_be_read_is_named)
{
    prepare("mkdir -p build/meson-info build/meson-private && echo junk >build/meson-private/"
            "meson_test_setup.dat");
    write_file(
        "build/meson-info/intro-tests.json",
        "[{\"name\": \"a\", \"cmd\": [\"sh\", \"-c\", \"test $A = 1\"], \"env\": {\"A\": \"1\"},"
        "\"protocol\": \"rust\"}, {\"name\": \"b\", \"cmd\": [\"./absent\"]}]");
    struct run run = shell("harness --json results.json build 2>&1");
    assert_status(run, "a", "passed");
    assert_message(run, "build/absent::b", "has it been built?");
    assert_contains(run.out, "cannot honour should_fail");
    assert_contains(run.out, "cannot honour the protocol 'rust' of the test a");
}
