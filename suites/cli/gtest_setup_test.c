/* Sharing GoogleTest's main, global environments and SetUpTestSuite. */
#include "support.h"

#include <stdlib.h>

#define SETUP "\"$FIXTURES\"/gtest/setup.suite"

enum {
    ROWS = 20,
    TESTS = 2 * ROWS + 3
};

CLI_SUITE(gtest_setup);

/* In how many processes the stage ran for the tests of this run. */
static size_t processes_of(const struct run *run, const char *stage)
{
    json_t *tests = json_object_get(run->json, "tests"), *lines = json_object();
    for (size_t i = 0; i < json_array_size(tests); i++) {
        const char *line = strstr(text_of(json_array_get(tests, i), "output"), stage);
        if (line)
            json_object_setn(lines, line, strcspn(line, "\n"), json_true());
    }
    return json_object_size(lines);
}

static int times_logged(const char *stage)
{
    return (int)strtol(shell("grep -cx '%s' log.txt", stage).out, NULL, 10);
}

static struct run run_and_expect_passes(const char *options)
{
    struct run run = harness("%s", options);
    assert_exit(run, 0);
    cr_expect_eq(summary_count(&run, "passed"), TESTS);
    return run;
}

static void expect_sharing(const char *options)
{
    struct run run = run_and_expect_passes(options);
    static const char *const stages[] = {"main in", "environment in", "suite A in"};
    for (size_t i = 0; i < ARRAY_SIZE(stages); i++) {
        size_t count = processes_of(&run, stages[i]);
        cr_expect(count > 0 && count < ROWS / 2, "%s %zu processes", stages[i], count);
    }
    cr_expect_eq(processes_of(&run, "end of suite A in"), ROWS);
    const char *output = text_of(test_named(&run, "All/B.Uses/7"), "output");
    assert_contains(output, "row 7\n");
    assert_lacks(output, "suite A");
}

Test(gtest_setup, each_test_gets_untouched_set_up_that_ran_once)
{
    expect_sharing("-v -j1 " SETUP);
}

Test(gtest_setup, stripped_program_shares_too)
{
    prepare("strip -o stripped " SETUP);
    expect_sharing("-v -j2 ./stripped");
}

Test(gtest_setup, never_repeats_it_for_each_test)
{
    struct run run = run_and_expect_passes("-v --share-setup never " SETUP);
    cr_expect_eq(processes_of(&run, "main in"), TESTS);
    cr_expect_eq(processes_of(&run, "suite A in"), ROWS);
}

Test(gtest_setup, listeners_see_all_tests)
{
    setenv("LISTEN", "1", 1);
    run_and_expect_passes(SETUP);
}

Test(gtest_setup, own_shuffle_and_repeat_still_work)
{
    struct run run = harness("--filter 'PlainDeathTest.*' " SETUP " -- --gtest_repeat=2");
    assert_exit(run, 0);
    run = harness("--filter 'PlainDeathTest.*' " SETUP " -- --gtest_repeat=2 --gtest_shuffle");
    assert_exit(run, 0);
}

Test(gtest_setup, set_up_that_writes_a_file_is_repeated)
{
    setenv("LOG", "log.txt", 1);
    assert_exit(harness("--filter 'All/A.*' " SETUP), 0);
    cr_expect_eq(times_logged("suite A"), ROWS);
    cr_expect_eq(times_logged("end of suite A"), ROWS);
}

Test(gtest_setup, always_sets_up_and_tears_down_once)
{
    setenv("LOG", "log.txt", 1);
    assert_exit(harness("-j1 --share-setup always --filter 'All/*' " SETUP), 0);
    cr_expect_str_eq(shell("grep -v suite log.txt").out, "environment\nend of environment\n");
    cr_expect_str_eq(shell("grep 'suite A' log.txt").out, "suite A\nend of suite A\n");
    cr_expect_str_eq(shell("tail -n 1 log.txt").out, "end of environment\n");
}

Test(gtest_setup, kept_tear_down_that_fails_is_a_suite_error)
{
    static const char *const faults[] = {"end of suite A", "end of environment"};
    for (size_t i = 0; i < ARRAY_SIZE(faults); i++) {
        setenv("FAULT", faults[i], 1);
        struct run run = harness("-j1 --share-setup always --filter 'All/*' " SETUP);
        assert_exit(run, 1);
        cr_expect_eq(summary_count(&run, "passed"), 2L * ROWS);
        json_t *errors = json_object_get(run.json, "errors");
        assert_contains(text_of(json_array_get(errors, 0), "message"), "fault in end of");
    }
}

Test(gtest_setup, only_a_tests_own_mock_counts_as_leaked)
{
    static const char *const modes[] = {"auto", "always"};
    setenv("FAULT", "leak", 1);
    for (size_t i = 0; i < ARRAY_SIZE(modes); i++) {
        struct run run = harness("--share-setup %s " SETUP, modes[i]);
        assert_status(run, "Plain.HasNoSuiteSetUp", "failed");
        cr_expect_eq(summary_count(&run, "passed"), TESTS - 1);
    }
}

Test(gtest_setup, says_when_shared_mocks_may_count_as_leaked)
{
    assert_lacks(harness("--share-setup always " SETUP).out, "AllowLeak");
    prepare("strip -o stripped " SETUP);
    assert_contains(harness("--share-setup always ./stripped").out, "testing::Mock::AllowLeak");
}

Test(gtest_setup, failed_suite_fails_only_its_own_tests)
{
    static const char *const faults[][2] = {{"suite A", "fault in suite A"},
                                            {"suite A throws", "thrown in suite A"},
                                            {"end of suite A", "fault in end of suite A"}};
    for (size_t i = 0; i < ARRAY_SIZE(faults); i++) {
        setenv("FAULT", faults[i][0], 1);
        struct run run = harness("-j2 " SETUP);
        assert_ending(run, "All/A.Uses/19", "failed", faults[i][1]);
        cr_expect_eq(summary_count(&run, "failed"), ROWS);
        cr_expect_eq(summary_count(&run, "passed"), TESTS - ROWS);
    }
}
