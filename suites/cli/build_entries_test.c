/* How a build system's entries become forked suites, and how their names select tests. */
#include "cmake_support.h"

#include "base/memory.h"

CLI_SUITE(entries);

static void provide(const char *fixture)
{
    require(xformat("mkdir -p build && cp \"$FIXTURES\"/%s.suite build/unit", fixture), fixture);
}

static size_t suite_count(const struct run *run)
{
    return json_array_size(json_object_get(run->json, "suites"));
}

static const char *list(const char *options)
{
    return shell("harness list %s build", options).out;
}

/* The commands are those that the frameworks' CMake modules write. */
static void discover(const char *flag)
{
    configure(xformat(
        "foreach(name \"fault: none\" \"fault: exits\" \"order: pollutes\" \"order: victim\" "
        "option\n"
        "  \"copy: fails, and the original passes\")\n"
        "string(REPLACE , \"\\\\,\" escaped ${name})\n"
        "add_test(NAME \"unit:${name}\" COMMAND ${CMAKE_BINARY_DIR}/unit \"%s${escaped}\")\n"
        "set_tests_properties(\"unit:${name}\" PROPERTIES ENVIRONMENT FIXTURE_FLAVOUR=1)\n"
        "endforeach()\n"
        "set_tests_properties(\"unit:order: victim\" PROPERTIES LABELS slow)\n"
        "set_tests_properties(\"unit:order: pollutes\" PROPERTIES DISABLED TRUE)",
        flag));
}

static void check_discovered_entries(const char *flag)
{
    discover(flag);
    struct run run = harness("build");
    cr_expect_eq(suite_count(&run), 1);
    cr_expect_eq(test_count(&run), 6);
    assert_lacks(run.out, "a new process for each test");
    assert_status(run, "build/unit::fault: exits", "crashed");
    assert_status(run, "build/unit::option", "passed");
    assert_status(run, "build/unit::order: pollutes", "skipped");
    assert_status(run, "build/unit::copy: fails, and the original passes", "passed");
    cr_expect_str_eq(list("--label slow"), "build/unit::order: victim\n");
    assert_lacks(list("--exclude-label slow"), "victim");
    cr_expect_str_eq(list("--test unit:option"), "build/unit::option\n");
    cr_expect_str_eq(list("--filter 'unit:opt*'"), "build/unit::option\n");
    cr_expect_str_eq(list("--test build/unit@unit:option::unit:option"), "build/unit::option\n");
    cr_expect_str_eq(list("--filter 'build/unit@unit:option'"), "build/unit::option\n");
}

Test(entries, of_catch_discover_tests_become_one_suite)
{
    provide("catch/faults-catch2");
    check_discovered_entries("");
}

Test(entries, of_doctest_discover_tests_become_one_suite)
{
    provide("catch/faults-doctest");
    check_discovered_entries("--test-case=");
}

Test(entries, their_former_ids_work_in_rules_reruns_and_timings)
{
    provide("catch/faults-doctest");
    configure("add_test(NAME x.option COMMAND ${CMAKE_BINARY_DIR}/unit --test-case=option --exit)\n"
              "add_test(NAME \"x.fault: none\" COMMAND ${CMAKE_BINARY_DIR}/unit "
              "\"--test-case=fault: none\" --exit)");
    write_file("harness.json",
               "{\"suites\": [{\"path\": \"build/unit\", \"framework\": \"plain\"}]}");
    struct run run = harness("build");
    assert_status(run, "build/unit@x.option::x.option", "failed");
    prepare("mv results.json old.json && rm harness.json");
    cr_expect_str_eq(list("--failed"), "build/unit::option\n");
    assert_lacks(shell("harness list --shard 1/2 --timings old.json build").err,
                 "none of these suites");
    write_file("harness.json", "{\"rules\": [{\"match\": \"build/unit@x.option::x.option\", "
                               "\"env\": {\"FIXTURE_FLAVOUR\": \"1\"}}]}");
    run = harness("--failed build");
    assert_status(run, "option", "passed");
    assert_lacks(run.out, "note:");
    assert_contains(shell("harness --failed build").out, "found nothing to run again");
}

Test(entries, run_whole_if_the_program_lacks_one_of_their_tests)
{
    provide("catch/faults-doctest");
    configure("add_test(NAME OPTION COMMAND ${CMAKE_BINARY_DIR}/unit --test-case=OPTION --exit)\n"
              "add_test(NAME \"fault: none\" COMMAND ${CMAKE_BINARY_DIR}/unit \"--test-case=fault: "
              "none\" --exit)");
    struct run run = harness("build");
    assert_status(run, "OPTION", "failed");
    assert_status(run, "fault: none", "passed");
    assert_contains(run.out, "it does not list the test of OPTION, so it runs whole");
}

Test(entries, with_only_their_frameworks_flags_are_split)
{
    provide("c_frameworks/boost");
    configure("add_test(NAME some COMMAND ${CMAKE_BINARY_DIR}/unit -t order --log_level=all)\n"
              "add_test(NAME logged COMMAND ${CMAKE_BINARY_DIR}/unit -t order --log_sink=log)");
    struct run run = harness("build");
    assert_status(run, "build/unit@some::order/victim", "passed");
    assert_status(run, "build/unit@logged::logged", "passed");
    cr_expect_eq(test_count(&run), 4);
    prepare("test -e build/log");
    assert_contains(shell("harness --test build/unit@some::some build").out, "3 passed");
}

Test(entries, of_gtest_add_tests_become_one_suite)
{
    provide("faults/faults_gtest");
    configure(
        "foreach(name passes calls_exit_zero)\n"
        "add_test(NAME t.${name} COMMAND ${CMAKE_BINARY_DIR}/unit --gtest_filter=faults.${name})\n"
        "endforeach()\n"
        "add_test(NAME places COMMAND ${CMAKE_BINARY_DIR}/unit --gtest_filter=*_cwd "
        "--gtest_color=no)");
    struct run run = harness("build");
    assert_status(run, "build/unit::faults.calls_exit_zero", "crashed");
    assert_status(run, "build/unit@places::faults.sees_original_cwd", "passed");
    cr_expect_eq(suite_count(&run), 2);
    assert_contains(shell("harness --test places build").out, "2 passed, 0 failed");
    assert_contains(shell("harness --exclude 't.*' build").out, "2 passed, 0 failed");
}

Test(entries, that_meson_reads_as_tap_are_split_or_fall_back_to_it)
{
    provide("c_frameworks/glib");
    require("command -v meson", "Meson");
    write_file("meson.build",
               "project('p')\nunit = find_program('build/unit')\n"
               "test('some', unit, protocol: 'tap', args: ['--tap', '-p', '/order'])\n"
               "test('odd', unit, protocol: 'tap', args: ['-p', '/own/skips'],\n"
               "  env: {'COUNTS_ON_TESTS': '1'})\n");
    prepare("meson setup build");
    struct run run = harness("build");
    assert_status(run, "build/unit@some::/order/victim", "passed");
    assert_status(run, "build/unit@odd::odd", "failed");
    cr_expect_eq(json_array_size(json_object_get(test_named(&run, "odd"), "points")), 1);
    assert_contains(shell("harness --filter some build").out, "3 passed, 0 failed");
}

Test(entries, many_of_one_test_share_a_line_and_leave_nothing_to_the_next)
{
    write_script("tidy", "test -z \"$(ls -A \"$TMPDIR\")\" && touch \"$TMPDIR/file\"");
    write_script("leak", "setsid sleep 600 >/dev/null 2>&1 &\n"
                         "until [ \"$(ps -o sid= $!)\" -eq $! ]; do sleep 0.01; done");
    configure("foreach(n RANGE 1 20)\nadd_test(t${n} ${CMAKE_SOURCE_DIR}/tidy)\nendforeach()\n"
              "add_test(leaks ${CMAKE_SOURCE_DIR}/leak)\nadd_test(bad false)");
    struct run run = harness("-j2 build");
    assert_contains(run.out, "failed  build (22 suites of one test): 21 passed, 1 failed\n");
    assert_contains(run.out, "FAIL    build@bad::bad");
    assert_contains(run.out, "build@leaks: ended processes left behind");
    assert_lacks(run.out, "ok  ");
    cr_expect_eq(survivors(0), 0);
}

Test(entries, a_walk_says_how_to_run_frameworks_that_it_cannot_split)
{
    write_file("main.c", "void NAME(void) {}\nint main(void) { return 0; }\n");
    prepare("cc -DNAME=UnityBegin main.c -o u && cc -DNAME=_ZN5QTest5qExecEP7QObjectiPPc main.c -o "
            "q && "
            "cc -DNAME=_ZN21CommandLineTestRunner11RunAllTestsEiPPc main.c -o c");
    struct run run = shell("harness");
    assert_exit(run, 2);
    assert_contains(run.err,
                    "1 Unity program that harness cannot split: u; to run one whole, name");
    assert_contains(run.err, "1 QtTest program that harness cannot split: q");
    assert_contains(run.err, "1 CppUTest program that harness cannot split: c");
    assert_exit(harness("./u"), 0);
}
