#include "catch2_checks.h"

#include "base/memory.h"

#include <stdlib.h>

CLI_SUITE(catch2);

static bool is_version_3(void)
{
    return shell("pkg-config --atleast-version=3 catch2").status == 0;
}

Test(catch2, verdicts_agree_with_its_own_runner)
{
    check_features(catch_fixture("features", "catch2"), "'~[.]' ", is_version_3() ? 14 : 13);
}

Test(catch2, works_from_a_shared_library)
{
    require("test -x $FIXTURES/catch/shared-catch2.suite", "a Catch2 that was built with -fPIC");
    check_features(catch_fixture("shared", "catch2"), "'~[.]' ", is_version_3() ? 14 : 13);
}

Test(catch2, any_name_runs_exactly_its_test)
{
    check_names(catch_fixture("names", "catch2"), 23, !is_version_3());
}

Test(catch2, faults_get_their_verdicts)
{
    check_faults(catch_fixture("faults", "catch2"));
}

Test(catch2, a_forked_copy_does_not_speak_for_the_test)
{
    check_forked_copies(catch_fixture("faults", "catch2"));
}

Test(catch2, a_shared_process_keeps_order_and_deadlines)
{
    check_shared_process(catch_fixture("faults", "catch2"));
}

Test(catch2, a_custom_main_gets_its_arguments)
{
    check_custom_main(catch_fixture("faults", "catch2"));
}

Test(catch2, tests_share_the_work_of_main)
{
    check_shared_main(catch_fixture("busy", "catch2"));
}

Test(catch2, a_main_that_is_always_shared_ends_once)
{
    check_kept_main(catch_fixture("busy", "catch2"));
}

Test(catch2, a_large_program_gets_the_same_verdicts)
{
    const char *names = xstrdup(catch_fixture("names", "catch2"));
    check_a_crowd(names, catch_fixture("busy", "catch2"));
}

Test(catch2, a_main_may_filter_or_run_twice)
{
    check_wayward_mains(catch_fixture("busy", "catch2"));
}

/* Catch2 3 then has no order that a number could select a test by. */
static void check_random_order(const char *suite, bool is_shared)
{
    struct run run = run_busy_main(suite, "random slow", "", 1);
    cr_expect_eq(count_mains(&run), is_shared ? 1 : 5);
    if (!is_shared)
        assert_contains(xformat("%s%s", run.out, run.err), "because it sets a random order");
    run_busy_main(suite, "random", "--share-setup always", 1);
}

Test(catch2, a_main_may_set_a_random_order)
{
    check_random_order(catch_fixture("busy", "catch2"), !is_version_3());
}

Test(catch2, main_is_shared_under_its_own_filters)
{
    const char *filter = "-- 'passed: *,failed: *' '~*unwanted'";
    struct run run = run_busy_main(catch_fixture("busy", "catch2"), "", filter, 1);
    assert_status(run, "passed: hidden", "passed");
    cr_expect_eq(count_mains(&run), 1);
}

Test(catch2, the_current_release_shares_main_too)
{
    slow_test();
    const char *busy = catch_current_fixture("busy", "catch2");
    check_shared_main(busy);
    check_kept_main(busy);
    check_wayward_mains(busy);
    check_random_order(busy, false);
}

Test(catch2, the_current_release_works_too)
{
    slow_test();
    check_features(catch_current_fixture("features", "catch2"), "'~[.]' ", 14);
    check_names(catch_current_fixture("names", "catch2"), 23, false);
    const char *faults = catch_current_fixture("faults", "catch2");
    check_faults(faults);
    check_forked_copies(faults);
    check_shared_process(faults);
    check_custom_main(faults);
}

Test(catch2, its_own_filters_select_tests)
{
    const char *suite = catch_fixture("features", "catch2");
    struct run tags = harness("%s -- -s '[quick],[other]' -r junit --order lex -w %s", suite,
                              is_version_3() ? "UnmatchedTestSpec" : "NoTests");
    cr_expect_eq(test_count(&tags), 2, "%s", tags.err);
    assert_status(tags, "passed: plainly", "passed");
    assert_status(tags, "failed: a check", "failed");
    struct run hidden = harness("%s -- 'failed: hidden'", suite);
    cr_expect_eq(test_count(&hidden), 1);
    assert_status(hidden, "failed: hidden", "failed");
    struct run unknown = harness("%s -- --no-such-option", suite);
    assert_exit(unknown, 2);
}

Test(catch2, options_that_harness_drops_are_named)
{
    struct run run =
        harness("$FIXTURES/catch/features-catch2.suite -- -r junit --order rand --abort");
    assert_contains(run.out, ": -r is ignored; use harness's --junit");
    assert_contains(run.out, ": --order is ignored");
    assert_contains(run.out, ": --abort does not stop the other tests");
}
