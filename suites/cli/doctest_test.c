#include "catch2_checks.h"

#include "base/memory.h"

#include <stdlib.h>

CLI_SUITE(doctest);

Test(doctest, verdicts_agree_with_its_own_runner)
{
    check_features(catch_fixture("features", "doctest"), "--exit --test-case=", 18);
}

Test(doctest, works_from_a_shared_library)
{
    check_features(catch_fixture("shared", "doctest"), "--exit --test-case=", 18);
}

Test(doctest, any_name_runs_exactly_its_test)
{
    check_names(catch_fixture("names", "doctest"), 20, false);
}

Test(doctest, faults_get_their_verdicts)
{
    check_faults(catch_fixture("faults", "doctest"));
}

Test(doctest, a_forked_copy_does_not_speak_for_the_test)
{
    check_forked_copies(catch_fixture("faults", "doctest"));
}

Test(doctest, a_shared_process_keeps_order_and_deadlines)
{
    check_shared_process(catch_fixture("faults", "doctest"));
}

Test(doctest, a_custom_main_gets_its_arguments)
{
    check_custom_main(catch_fixture("faults", "doctest"));
}

Test(doctest, tests_share_the_work_of_main)
{
    check_shared_main(catch_fixture("busy", "doctest"));
}

Test(doctest, a_main_that_is_always_shared_ends_once)
{
    check_kept_main(catch_fixture("busy", "doctest"));
}

Test(doctest, a_large_program_gets_the_same_verdicts)
{
    const char *names = xstrdup(catch_fixture("names", "doctest"));
    check_a_crowd(names, catch_fixture("busy", "doctest"));
}

Test(doctest, a_main_may_filter_or_run_twice)
{
    check_wayward_mains(catch_fixture("busy", "doctest"));
}

Test(doctest, a_main_that_spoils_the_listing_is_refused)
{
    setenv("FIXTURE_MAIN", "halves", 1);
    assert_exit(harness("%s", catch_fixture("busy", "doctest")), 2);
    assert_contains(read_file("results.json"), "more than once, with different tests");
    setenv("FIXTURE_MAIN", "range", 1);
    assert_exit(harness("%s", catch_fixture("busy", "doctest")), 2);
    assert_contains(read_file("results.json"), "option first or last");
}

Test(doctest, the_current_release_shares_main_too)
{
    slow_test();
    const char *busy = catch_current_fixture("busy", "doctest");
    check_shared_main(busy);
    check_kept_main(busy);
    check_wayward_mains(busy);
    busy = xstrdup(busy);
    check_a_crowd(catch_current_fixture("names", "doctest"), busy);
}

Test(doctest, the_current_release_works_too)
{
    slow_test();
    check_features(catch_current_fixture("features", "doctest"), "--exit --test-case=", 18);
    check_names(catch_current_fixture("names", "doctest"), 20, false);
    const char *faults = catch_current_fixture("faults", "doctest");
    check_faults(faults);
    check_forked_copies(faults);
    check_shared_process(faults);
    check_custom_main(faults);
}

Test(doctest, a_name_may_repeat_in_another_test_suite)
{
    const char *suite = catch_fixture("features", "doctest");
    struct run run = harness("--filter 'repeated*' %s", suite);
    assert_status(run, "repeated", "passed");
    assert_status(run, "repeated#2", "failed");
    struct run by_name =
        harness("--isolate none --test repeated --test 'passed: plainly' %s", suite);
    assert_exit(by_name, 0);
}

Test(doctest, its_own_filters_select_tests)
{
    const char *suite = catch_fixture("features", "doctest");
    struct run run = harness("%s -- -ts=bad --reporters=junit --out=other.xml", suite);
    cr_expect_eq(test_count(&run), 1, "%s", run.err);
    assert_status(run, "repeated", "failed");
    struct run forced = harness("--filter 'skipped*' %s -- --no-skip", suite);
    assert_status(forced, "skipped: by its decorator", "failed");
}

Test(doctest, options_that_harness_drops_are_named)
{
    struct run run =
        harness("$FIXTURES/catch/features-doctest.suite -- -r=junit --dt-first=2 -aa=1");
    assert_contains(run.out, ": -r=junit is ignored; use harness's --junit");
    assert_contains(run.out, ": --dt-first=2 is ignored");
    assert_contains(run.out, ": -aa=1 does not stop the other tests");
}
