/* GoogleTest programs whose main gets in a runner's way. */
#include "support.h"

#include <stdlib.h>
#include <unistd.h>

#define MAINS "\"$FIXTURES\"/gtest/mains.suite"
#define STATIC_MAINS "\"$FIXTURES\"/gtest/static_mains.suite"

CLI_SUITE(gtest_main);

static const char *take_tests_run(void)
{
    return shell("sort ran.txt; rm ran.txt").out;
}

/* Also checks that a listing runs nothing, and that the same tests run as without harness. */
static struct run run_as_alone(const char *way, const char *suite, const char *options)
{
    setenv("MAIN", way, 1);
    int status = shell("%s", suite).status;
    const char *alone = take_tests_run();
    assert_exit(shell("harness list %s", suite), 0);
    cr_expect_neq(access("ran.txt", F_OK), 0, "%s: the listing ran tests", way);
    struct run run = harness("%s %s", options, suite);
    assert_exit(run, status);
    const char *together = take_tests_run();
    cr_expect_str_eq(together, alone, "%s %s ran:\n%s", way, options, together);
    return run;
}

static void expect_own_verdicts(const char *way, size_t count)
{
    static const char *const modes[] = {"--isolate fork", "--isolate exec", "--isolate none"};
    for (size_t i = 0; i < ARRAY_SIZE(modes); i++) {
        struct run run = run_as_alone(way, MAINS, modes[i]);
        cr_expect_eq(test_count(&run), count);
        assert_status(run, "Local.Passes", "passed");
        assert_ending(run, "Local.Fails", "failed", "on purpose");
        assert_ending(run, "Local.DISABLED_Waits", "skipped", "disabled");
        assert_lacks(run.out, "a new process for each test");
    }
}

static void expect_whole_run(const char *way, const char *suite, const char *notice)
{
    struct run run = run_as_alone(way, suite, "");
    cr_expect_eq(test_count(&run), 1);
    assert_contains(run.out, notice);
}

/* A failure after a main that did nothing unusual needs no second opinion. */
Test(gtest_main, failing_test_runs_once)
{
    assert_exit(harness("-j1 --repeat 20 --test Local.Fails " MAINS), 1);
    cr_expect_str_eq(shell("wc -l <ran.txt").out, "20\n");
}

Test(gtest_main, may_ignore_its_arguments)
{
    expect_own_verdicts("ignores-arguments", 4);
}

Test(gtest_main, may_set_its_own_filter)
{
    expect_own_verdicts("sets-filter", 3);
}

Test(gtest_main, may_drop_the_report)
{
    expect_own_verdicts("drops-report", 4);
}

Test(gtest_main, may_leave_the_tests_to_a_child)
{
    expect_own_verdicts("forks", 4);
}

Test(gtest_main, may_fail_if_no_test_ran)
{
    expect_own_verdicts("wants-a-test", 4);
}

Test(gtest_main, may_crash_if_no_test_ran)
{
    setenv("MAIN", "needs-the-tests", 1);
    struct run run = harness("--filter '*.Passes' " MAINS);
    assert_exit(run, 0);
    cr_expect_eq(summary_count(&run, "passed"), 2);
}

Test(gtest_main, listener_has_the_last_word)
{
    struct run run = run_as_alone("forgives", MAINS, "");
    assert_status(run, "Local.Fails", "passed");
}

Test(gtest_main, second_run_makes_the_program_one_test)
{
    expect_whole_run("runs-twice", MAINS, "calls RUN_ALL_TESTS more than once");
}

Test(gtest_main, static_program_runs_whole_if_flags_do_not_work)
{
    expect_whole_run("ignores-arguments", STATIC_MAINS, "ignores its arguments");
    expect_whole_run("sets-filter", STATIC_MAINS, "sets its own filter");
    expect_whole_run("drops-report", STATIC_MAINS, "writes no XML report");
}

Test(gtest_main, static_program_may_fork_first)
{
    struct run run = run_as_alone("forks", STATIC_MAINS, "");
    cr_expect_eq(test_count(&run), 4);
    assert_ending(run, "Local.Fails", "failed", "on purpose");
}

/* Without its symbol and its class's name, the agent cannot find the table that it needs. */
Test(gtest_main, unreachable_inside_falls_back_and_says_so)
{
    prepare("strip -o bare " MAINS
            " && LC_ALL=C sed -i s/17TestEventRepeaterE/17TestEventRepeatedE/g bare");
    require("! ldd bare | grep -q libgtest", "GoogleTest as a static library");
    struct run run = run_as_alone("", "./bare", "");
    cr_expect_eq(test_count(&run), 4);
    assert_ending(run, "Local.Fails", "failed", "on purpose");
    assert_contains(run.out, "cannot reach inside its GoogleTest");
    expect_whole_run("sets-filter", "./bare", "sets its own filter");
}

ExtendedTest(gtest_main, program_without_tests_needs_no_fallback)
{
    write_file("none.cc", "");
    prepare("g++ none.cc -o none -Wl,-u,main -lgtest_main -lgtest -pthread");
    struct run run = harness("./none $FIXTURES/gtest/setup.suite");
    assert_lacks(run.out, "cannot reach");
    cr_expect_str_eq(shell("jq -r '[.suites[].isolate] | join(\" \")' results.json").out,
                     "fork fork\n");
}

ExtendedTest(gtest_main, test_may_see_the_filter_and_make_listeners_as_when_alone)
{
    write_file("alone.cc",
               "#include <gtest/gtest.h>\n"
               "TEST(Own, Filter) {\n"
               "    EXPECT_EQ(testing::GTEST_FLAG(filter), \"Own.Filter\");\n"
               "}\n"
               "struct Fixed : testing::Test {\n"
               "    static void SetUpTestSuite() { testing::GTEST_FLAG(filter) = \"mine\"; }\n"
               "};\n"
               "TEST_F(Fixed, Filter) { EXPECT_EQ(testing::GTEST_FLAG(filter), \"mine\"); }\n"
               "TEST(Own, Listeners) {\n"
               "    testing::TestEventListeners listeners;\n"
               "    listeners.repeater()->OnTestProgramStart(*testing::UnitTest::GetInstance());\n"
               "}\n"
               "int main(int argc, char **argv) {\n"
               "    testing::InitGoogleTest(&argc, argv);\n"
               "    int status = RUN_ALL_TESTS();\n"
               "    return status || testing::GTEST_FLAG(filter) == \"Own.Filter\";\n"
               "}\n");
    prepare("g++ -fno-access-control alone.cc -o alone -lgtest -pthread");
    assert_exit(harness("--isolate fork ./alone"), 0);
    assert_exit(harness("--isolate exec ./alone"), 0);
    prepare("strip alone");
    assert_contains(harness("./alone").out, "GTEST_FLAG(filter) kept main's value");
    assert_lacks(harness("--test Fixed.Filter ./alone").out, "note:");
}
