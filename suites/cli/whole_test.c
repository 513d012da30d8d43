/* Programs that are run whole: plain ones and those that speak TAP. */
#include "scripts.h"
#include "skipping_clock.h"

CLI_SUITE(plain);
CLI_SUITE(tap);

Test(plain, the_exit_status_decides)
{
    write_script("passes", "exit 0");
    write_script("fails", "echo because; exit 3");
    write_script("skips", "exit 77");
    write_script("hard", "exit 99");
    write_script("crashes", "kill -SEGV $$");
    struct run run = harness("passes fails skips hard crashes");
    assert_exit(run, 1);
    assert_status(run, "passes::passes", "passed");
    assert_status(run, "fails", "failed");
    assert_message(run, "fails", "exited with status 3");
    assert_contains(run.out, "because");
    assert_status(run, "skips", "skipped");
    assert_message(run, "hard", "hard error");
    assert_status(run, "crashes", "crashed");
}

Test(plain, a_hard_error_is_never_the_expected_failure)
{
    write_script("fails", "exit 1");
    write_script("hard", "exit 99");
    write_file("lost", "#!/no/such/shell\n");
    write_file("harness.json", "{\"rules\": [{\"match\": \"*\", \"xfail\": true}]}");
    prepare("chmod +x lost");
    struct run run = harness("fails hard lost");
    assert_status(run, "fails", "xfailed");
    assert_status(run, "hard", "failed");
    assert_status(run, "lost", "failed");
    assert_message(run, "lost", "interpreter");
}

Test(plain, runs_only_when_named)
{
    write_script("tools/deploy", "touch deployed");
    struct run run = harness("tools");
    assert_exit(run, 2);
    assert_contains(run.err, "passed over 1 executable file");
    cr_assert_neq(shell("test -e deployed").status, 0);
}

Test(plain, takes_arguments_in_every_isolation)
{
    write_script("check", "test \"$1\" = 'a b'");
    struct run run =
        shell("for m in fork exec none; do harness --isolate $m check -- 'a b' || exit; done");
    assert_exit(run, 0);
}

Test(plain, a_timeout_ends_all_that_it_started)
{
    write_script("hangs", "sleep 600 & touch hanging; wait");
    use_skipping_clock();
    struct run run = harness_start("--timeout " LONG_LIMIT " hangs");
    time_out_at("hanging", &run);
    assert_status(run, "hangs", "timeout");
    cr_assert_eq(survivors(PATIENCE_SECONDS), 0);
}

static void assert_point(const struct run *run, const char *test, size_t index, const char *name,
                         const char *status)
{
    json_t *point = json_array_get(json_object_get(test_named(run, test), "points"), index);
    cr_expect_str_eq(text_of(point, "name"), name, "%s is not %s", text_of(point, "name"), name);
    cr_expect_str_eq(text_of(point, "status"), status, "%s is %s", name, text_of(point, "status"));
}

Test(tap, scripts_are_found_and_judged)
{
    write_script("t/good.t", "echo 1..2; echo ok 1 - a; echo 'not ok 2 - b # TODO'");
    write_script("t/bad.t", "echo 1..1; echo not ok 1 - c");
    write_script("t/short.t", "echo 1..2; echo ok 1");
    write_script("t/exits.t", "echo 1..1; echo ok 1; exit 4");
    write_script("t/crashes.t", "echo 1..2; echo ok 1 - d; kill -ABRT $$");
    write_script("t/skips.t", "echo '1..0 # SKIP no GPU'");
    write_file("t/not_executable.t", "#!/bin/sh\necho 1..1; echo ok\n");
    write_file("t/template.t", "Dear [% name %],\n");
    struct run run = harness("t");
    assert_exit(run, 1);
    cr_assert_eq(test_count(&run), 7);
    assert_contains(run.out, "passed over 1 *.t file that prove would run: t/template.t");
    assert_status(run, "t/good.t::good.t", "passed");
    assert_point(&run, "good.t", 1, "b", "xfailed");
    assert_status(run, "bad.t", "failed");
    assert_point(&run, "bad.t", 0, "c", "failed");
    assert_message(run, "short.t", "planned 2 test points but ran 1");
    assert_message(run, "exits.t", "exited with status 4");
    assert_status(run, "crashes.t", "crashed");
    assert_point(&run, "crashes.t", 0, "d", "passed");
    assert_status(run, "skips.t", "skipped");
    assert_status(run, "not_executable.t", "passed");
}

Test(tap, perl_tests_need_no_working_first_line)
{
    require("perl -MTest::More -e 1", "Perl's Test::More");
    write_file("bare.t", "use Test::More;\nis(1, 2, 'sums');\ndone_testing;\n");
    write_file("taint.t", "#!perl -T\r\nuse Test::More tests => 1;\r\n"
                          "subtest inner => sub { ok(${^TAINT}); done_testing };\r\n");
    struct run run = harness(".");
    assert_point(&run, "bare.t", 0, "sums", "failed");
    assert_status(run, "taint.t", "passed");
}

Test(tap, a_perl_test_is_started_as_prove_starts_it)
{
    require("perl -e 1", "Perl");
    prepare("mkdir lib; echo 1 >lib/Mine.pm");
    write_file("bare.t", "print qq(1..1\\n), $ENV{HARNESS_ACTIVE} && $ENV{HARNESS_VERSION} &&\n"
                         "  $ENV{TAP_VERSION} == 13 ? 'ok' : 'not ok'");
    write_file("taint.t", "#!/usr/bin/env perl -wT\nuse Mine; print qq(1..${^TAINT}\\nok)");
    write_script("new.t", "echo TAP version 14; echo 1..1; echo ok");
    struct run run = shell("PERL5LIB=lib harness bare.t taint.t new.t");
    assert_contains(run.out, "\n3 passed, 0 failed");
    assert_contains(run.out, "new.t: it prints TAP version 14");
}

ExtendedTest(tap, bats)
{
    require("command -v bats", "bats");
    write_file("a.bats", "@test 'adds up' {\n true\n}\n@test 'later' {\n skip why\n}\n"
                         "@test 'breaks' {\n false\n}\n");
    struct run run = harness(".");
    assert_status(run, "a.bats", "failed");
    assert_point(&run, "a.bats", 0, "adds up", "passed");
    assert_point(&run, "a.bats", 1, "later", "skipped");
    assert_point(&run, "a.bats", 2, "breaks", "failed");
}

Test(tap, a_missing_bats_is_named)
{
    write_file("a.bats", "@test 'adds up' {\n true\n}\n");
    struct run run = shell("PATH=\"$BUILD/harness\" harness a.bats");
    assert_exit(run, 1);
    assert_contains(run.out, "it needs bats");
}

ExtendedTest(tap, cmocka)
{
    require("cp \"$FIXTURES\"/whole/cmocka.suite .", "cmocka");
    write_file("harness.json",
               "{\"suites\": [{\"path\": \"cmocka.suite\", \"framework\": \"tap\"}]}");
    struct run run = harness(".");
    assert_status(run, "cmocka.suite", "passed");
    assert_point(&run, "cmocka.suite", 1, "needs_a_gpu", "skipped");
    assert_point(&run, "cmocka.suite", 2, "misbehaves", "passed");
    run = shell("FAULT=assert harness --json results.json");
    assert_point(&run, "cmocka.suite", 2, "misbehaves", "failed");
    run = shell("FAULT=exit harness --json results.json");
    assert_exit(run, 1);
    assert_message(run, "cmocka.suite", "planned 1 test point but ran 0");
}
