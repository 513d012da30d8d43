/* The rules of CTest and Meson beyond a test's own properties. Their own tools are the oracles. */
#include "cmake_support.h"

#include "base/hash.h"
#include "base/memory.h"
#include "base/text.h"

CLI_SUITE(ctest_rules);
CLI_SUITE(meson_rules);

Test(ctest_rules, the_default_time_limit_of_the_project_holds)
{
    configure_with("-DDART_TESTING_TIMEOUT=1",
                   "include(CTest)\nadd_test(NAME hangs COMMAND sleep 600)\n"
                   "add_test(NAME own COMMAND sleep 600)\n"
                   "set_tests_properties(own PROPERTIES TIMEOUT 0.2)");
    struct run run = harness("-j2 build");
    assert_ending(run, "hangs", "timeout", "after 1 s");
    assert_ending(run, "own", "timeout", "200 ms");
}

Test(ctest_rules, the_custom_file_surrounds_the_tests_as_under_ctest)
{
    write_script("build/note",
                 "printf '%s|' \"$@\" \"$CUSTOM\" \"${GONE-unset}\" >>log; echo >>log");
    write_file("build/more.cmake", "set(ENV{CUSTOM} set)\nunset(ENV{GONE})\n");
    write_file("build/CTestCustom.cmake",
               "include(${CMAKE_CURRENT_LIST_DIR}/more.cmake)\n"
               "set(CTEST_CUSTOM_PRE_TEST [[./note 'a b' \"c\" d\\ e $f]] \"./note second\")\n"
               "set(CTEST_CUSTOM_POST_TEST \"./note after\" \"./note last\")\n"
               "set(CTEST_CUSTOM_TESTS_IGNORE ignored)\n");
    configure("add_test(NAME ignored COMMAND false)\n"
              "add_test(NAME test COMMAND sh -c \"./note $CTEST_INTERACTIVE_DEBUG_MODE\")");
    prepare("export GONE=1; (cd build && ctest && mv log native) && harness list build &&"
            "harness -j4 --test test build");
    cr_assert_str_eq(read_file("build/log"), read_file("build/native"));
    assert_contains(read_file("build/log"), "a b|c|d e|$f|set|unset|\nsecond|");
}

Test(ctest_rules, a_custom_command_that_fails_makes_the_run_fail)
{
    provide_gtest("lifecycle");
    configure("add_test(NAME all COMMAND ${CMAKE_BINARY_DIR}/unit)");
    write_file("build/CTestCustom.ctest", "set(CTEST_CUSTOM_POST_TEST false)\n");
    struct run run = harness("build");
    assert_exit(run, 1);
    assert_status(run, "build/unit::Staged.First", "passed");
    assert_status(run, "CTEST_CUSTOM_POST_TEST", "failed");
    assert_contains(run.out, "will find no log of this run in Testing/Temporary");
    write_file("build/CTestCustom.ctest", "set(CTEST_CUSTOM_PRE_TEST false true)\n");
    run = harness("build");
    assert_ending(run, "CTEST_CUSTOM_PRE_TEST#2", "failed", "not run");
    assert_ending(run, "Staged.First", "failed", "its set-up CTEST_CUSTOM_PRE_TEST failed");
}

Test(ctest_rules, tests_that_are_tied_together_share_their_temporary_folder)
{
    configure("add_test(NAME make COMMAND sh -c \"echo 1 >$TMPDIR/db\")\n"
              "add_test(NAME use COMMAND sh -c \"cp $TMPDIR/db $TMPDIR/copy\")\n"
              "add_test(NAME later COMMAND sh -c \"rm $TMPDIR/copy\")\n"
              "add_test(NAME apart COMMAND sh -c \"touch $TMPDIR/litter\")\n"
              "set_tests_properties(make PROPERTIES FIXTURES_SETUP db)\n"
              "set_tests_properties(use PROPERTIES FIXTURES_REQUIRED db)\n"
              "set_tests_properties(later PROPERTIES DEPENDS use)");
    prepare("mkdir tmp && TMPDIR=$PWD/tmp harness build");
    cr_assert_str_eq(shell("ls tmp").out, "db\n");
}

Test(ctest_rules, a_daemon_may_go_on_printing_after_its_set_up)
{
    write_script("build/start",
                 "(until test -e go; do sleep 0.01; done; seq 100000 && touch done) &");
    write_script("build/use", "touch go; until test -e done; do sleep 0.01; done");
    configure("add_test(NAME start COMMAND ./start)\nadd_test(NAME use COMMAND ./use)\n"
              "set_tests_properties(start PROPERTIES FIXTURES_SETUP db)\n"
              "set_tests_properties(use PROPERTIES FIXTURES_REQUIRED db)");
    prepare("harness --timeout %d build", PATIENCE_SECONDS);
}

Test(ctest_rules, the_presets_of_this_build_that_could_change_a_verdict_are_named)
{
    write_file(
        "CMakePresets.json",
        "{\"version\": 4, \"include\": [\"more.json\"], \"configurePresets\": ["
        "{\"name\": \"base\", \"hidden\": true, \"binaryDir\": \"${sourceDir}/${presetName}\"},"
        "{\"name\": \"build\", \"inherits\": \"base\"},"
        "{\"name\": \"other\", \"inherits\": \"base\", \"environment\": {\"A\": \"1\"}}]}");
    write_file("more.json",
               "{\"version\": 4, \"testPresets\": ["
               "{\"name\": \"base\", \"hidden\": true, \"execution\": {\"timeout\": 9}}]}");
    write_file(
        "CMakeUserPresets.json",
        "{\"version\": 4, \"testPresets\": ["
        "{\"name\": \"loud\", \"configurePreset\": \"build\", \"output\": {\"debug\": true}},"
        "{\"name\": \"apart\", \"configurePreset\": \"other\"},"
        "{\"name\": \"dev\", \"configurePreset\": \"build\", \"inherits\": [\"base\"],"
        "\"environment\": {\"B\": \"2\"}}]}");
    configure("add_test(NAME a COMMAND true)");
    assert_contains(shell("harness build 2>&1").out, "harness.json: dev (environment, timeout)\n");
    prepare("cmake --preset other");
    assert_contains(shell("harness other 2>&1").out, "harness.json: apart (environment)\n");
    prepare("rm CMakeUserPresets.json");
    assert_lacks(shell("harness build 2>&1").out, "preset");
}

Test(ctest_rules, properties_still_hold_for_a_program_that_is_declared_as_tap)
{
    static const char *const cases[][4] = {
        {"failed", "required", "exit 0", "REQUIRED_FILES absent"},
        {"failed", "forbidden", "echo ERROR >&2", "FAIL_REGULAR_EXPRESSION ERROR"},
        {"failed", "wanted", "exit 0", "PASS_REGULAR_EXPRESSION done"},
        {"passed", "found", "echo done; exit 1", "PASS_REGULAR_EXPRESSION done"},
        {"failed", "point", "echo not ok", "PASS_REGULAR_EXPRESSION ok"},
        {"skipped", "status", "echo Bail out!; exit 5", "SKIP_RETURN_CODE 5"},
        {"skipped", "pattern", "echo no GPU", "SKIP_REGULAR_EXPRESSION GPU"},
        {"crashed", "crash", "kill -ABRT $$", "WILL_FAIL ON"},
    };
    AUTO_BUFFER commands = {0};
    write_script("build/t.t", "echo 1..1; echo ok; eval \"$1\"");
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
        buffer_format(&commands,
                      "add_test(NAME %s COMMAND ./t.t [[%s]])\n"
                      "set_tests_properties(%s PROPERTIES %s)\n",
                      cases[i][1], cases[i][2], cases[i][1], cases[i][3]);
    configure(commands.data);
    write_file("harness.json", "{\"suites\": [{\"path\": \"build/t.t\", \"framework\": \"tap\"}]}");
    struct run run = harness("build");
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
        assert_status(run, cases[i][1], cases[i][0]);
}

Test(ctest_rules, what_a_split_program_loses_is_named)
{
    provide_gtest("lifecycle");
    configure("add_test(NAME all COMMAND ${CMAKE_BINARY_DIR}/unit)\n"
              "set_tests_properties(all PROPERTIES FAIL_REGULAR_EXPRESSION Staged)");
    write_file("harness.json",
               "{\"suites\": [{\"path\": \"build/unit\", \"framework\": \"gtest\"}]}");
    assert_contains(shell("harness build 2>&1").out, "cannot honour FAIL_REGULAR_EXPRESSION");
}

Test(ctest_rules, only_the_build_can_steer_a_program_that_runs_whole)
{
    static const char *const variables[] = {
        "GTEST_TOTAL_SHARDS=1000 GTEST_SHARD_INDEX=999", "GTEST_FILTER=Plain.Passes",
        "TESTBRIDGE_TEST_ONLY=Plain.Passes", "GTEST_REPEAT=0", "GTEST_LIST_TESTS=1"};
    provide_gtest("features");
    configure("foreach(n all some)\n add_test(NAME ${n} COMMAND ./unit --gtest_color=no)\n"
              "endforeach()\nset_tests_properties(all PROPERTIES ENVIRONMENT GTEST_COLOR=no)\n"
              "set_tests_properties(some PROPERTIES ENVIRONMENT GTEST_FILTER=Plain.Passes)");
    for (size_t i = 0; i < ARRAY_SIZE(variables); i++) {
        struct run run = shell("%s harness --json results.json build 2>&1", variables[i]);
        cr_expect_str_neq(text_of(test_named(&run, "all"), "status"), "passed", "%s", variables[i]);
        assert_status(run, "some", "passed");
        assert_contains(run.out, "suites do not get ");
    }
}

/* Each stream has a point that passes, since an older Meson skips a broken stream without one. */
static void write_random_streams(int count)
{
    static const char *const lines[] = {"ok\n",
                                        "ok\n",
                                        "ok\n",
                                        "ok 2\n",
                                        "ok 3 - a\n",
                                        "ok 2a\n",
                                        "okay\n",
                                        "1..2\n",
                                        "1..3 words\n",
                                        "1..2 # SKIP\n",
                                        "# note\n",
                                        "\n",
                                        "  ---\n",
                                        "  ...\n",
                                        "    not ok\n",
                                        "Bail out!\n",
                                        "  Bail out!\n",
                                        "TAP version 13\n",
                                        "ok # TODO\n",
                                        "ok # skipped\n",
                                        "not ok \\# TODO a\n",
                                        "not ok\n",
                                        "not ok # SKIP\n",
                                        "not ok # a # TODO\n"};
    AUTO_BUFFER build = {0};
    uint64_t seed = 3;
    buffer_add_text(&build, "project('p')\nsh = find_program('sh')\n");
    for (int i = 0; i < count; i++) {
        AUTO_BUFFER text = {0};
        AUTO_FREE char *name = xformat("%d.tap", i);
        buffer_format(&text, "%sok 1\n", i % 2 ? "TAP version 13\n" : "");
        for (size_t more = random_below(&seed, 4); more > 0; more--)
            buffer_add_text(&text, lines[random_below(&seed, ARRAY_SIZE(lines))]);
        write_file(name, text.data);
        buffer_format(&build,
                      "test('%d', sh, args: ['-c', 'cat ../%s; exit %d'], protocol: 'tap')\n", i,
                      name, i % 10 == 0);
    }
    write_file("meson.build", build.data);
}

static void compare_tap_with_meson(const char *prefix)
{
    write_random_streams(200);
    prepare("PATH=%s/bin:$PATH; meson setup build && { meson test -C build;"
            "jq -r 'select(.result == \"OK\").name | sub(\".*[ :]\"; \"\")' "
            "build/meson-logs/testlog.json | sort >native; }",
            prefix);
    struct run run = harness("build");
    cr_assert(summary_count(&run, "passed") > 40 && summary_count(&run, "failed") > 40);
    prepare("jq -r '.tests[] | select(.status == \"passed\").name' results.json | sort |"
            "comm -3 - native | while read n; do tail -v $n.tap; false; done");
}

Test(meson_rules, random_tap_gets_the_verdict_of_meson)
{
    require("command -v meson && command -v ninja && command -v jq", "Meson, Ninja and jq");
    compare_tap_with_meson("/usr");
}

Test(meson_rules, and_that_of_current_meson)
{
    compare_tap_with_meson(conda_prefix("meson meson"));
}
