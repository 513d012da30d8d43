/* The options of a plain run, its results and its console. */
#include "skipping_clock.h"

#include "base/memory.h"
#include "base/text.h"

#include <stdlib.h>
#include <unistd.h>

#define CONDUCT "$FIXTURES/runner/conduct.suite"

CLI_SUITE(run);

static json_int_t number_of(const json_t *object, const char *key)
{
    cr_assert(json_is_integer(json_object_get(object, key)), "no number %s", key);
    return json_integer_value(json_object_get(object, key));
}

Test(run, each_test_has_private_surroundings)
{
    assert_exit(shell("mkdir tmp"), 0);
    struct run run = shell("for mode in fork exec; do echo input | TMPDIR=$PWD/tmp harness -j2 "
                           "--isolate $mode --filter 'quiet/*' " CONDUCT " || exit; done");
    assert_exit(run, 0);
    cr_expect_eq(rmdir("tmp"), 0, "temporary files are left");
}

Test(run, tests_run_side_by_side)
{
    struct run run = harness("-j2 --filter 'meeting/*' " CONDUCT);
    assert_exit(run, 0);
    cr_expect_neq(number_of(test_named(&run, "meeting/first"), "slot"),
                  number_of(test_named(&run, "meeting/second"), "slot"));
}

Test(run, results_carry_time_and_memory)
{
    struct run run = harness("--root $FIXTURES --test usage/is_measured " CONDUCT);
    json_t *test = test_named(&run, "runner/conduct.suite::usage/is_measured");
    cr_expect_eq(number_of(run.json, "format"), 1);
    cr_expect_str_eq(text_of(run.json, "kind"), "results");
    cr_expect(json_is_true(json_object_get(run.json, "complete")));
    cr_expect_str_eq(text_of(test, "suite"), "runner/conduct.suite");
    cr_expect_geq(number_of(test, "duration_us") - number_of(test, "cpu_us"), 90 * 1000);
    cr_expect_gt(number_of(test, "cpu_us"), 0);
    cr_expect_gt(number_of(test, "max_rss_kib"), 64 * 1024);
}

Test(run, list_and_selection_agree)
{
    struct run run =
        shell("harness list --root $FIXTURES/runner --filter 'order/*[1?]' "
              "--exclude '*[11]' --test 'conduct.suite::meeting/first' " CONDUCT " | sort");
    cr_expect_str_eq(run.out, "conduct.suite::meeting/first\nconduct.suite::order/is_logged[10]\n");
    run = shell("harness list --json results.json --filter 'order/*' " CONDUCT);
    cr_expect_str_eq(text_of(run.json, "kind"), "list");
    cr_expect_eq(test_count(&run), 12);
    cr_expect_neq(access("order.txt", F_OK), 0, "list ran a test");
}

static char *order_with(const char *options)
{
    assert_exit(shell("rm -rf order.txt .harness"), 0);
    struct run run = harness("-j1 --filter 'order/*' %s " CONDUCT, options);
    assert_exit(run, 0);
    return read_file("order.txt");
}

Test(run, a_seed_fixes_the_order)
{
    const char *declared = order_with(""), *shuffled = order_with("--shuffle=7");
    cr_expect_str_eq(declared, "0 1 2 3 4 5 6 7 8 9 10 11 ");
    cr_expect_str_neq(shuffled, declared);
    cr_expect_str_eq(order_with("--shuffle=7"), shuffled);
    cr_expect_str_neq(order_with("--shuffle=8"), shuffled);
    const char *unseeded = order_with("--shuffle");
    json_t *run = json_array_get(json_object_get(read_json("results.json"), "runs"), 0);
    AUTO_FREE char *again = xformat("--shuffle=%lld", number_of(run, "seed"));
    cr_expect_str_eq(order_with(again), unseeded);
}

Test(run, repeats_nest_in_one_result_and_any_failure_counts)
{
    struct run run = harness("--repeat 3 -j1 --test meeting/first --test 'order/is_logged[0]' "
                             "$(touch second) " CONDUCT);
    cr_expect_eq(test_count(&run), 2);
    cr_expect_str_eq(read_file("order.txt"), "0 0 0 ");
    assert_status(run, "meeting/first", "failed");
    cr_expect_eq(json_array_size(json_object_get(test_named(&run, "meeting/first"), "attempts")),
                 3);
    assert_contains(run.out, "2 of 3 runs failed");
}

Test(run, fail_fast_stops_and_accounts_for_the_rest)
{
    struct run run = harness("-j1 --fail-fast=2 --filter 'failing/*' " CONDUCT);
    assert_exit(run, 1);
    cr_expect_eq(summary_count(&run, "failed"), 2);
    cr_expect_eq(summary_count(&run, "not_run"), 10);
    cr_expect(json_is_false(json_object_get(run.json, "complete")));
    cr_expect(text_ends_with(run.out, "\n0 passed, 2 failed, 10 skipped\n"), "%s", run.out);
}

Test(run, a_failure_shows_its_place_its_output_and_a_command_that_reruns_it)
{
    struct run run =
        shell("cp " CONDUCT " \"it's \xc3\xa9.suite\"; harness --filter 'failing/*[3]' .");
    assert_contains(run.out, "conduct.c:");
    assert_contains(run.out, "  | output of 3\n");
    assert_lacks(run.out, "\x1b");
    const char *command = strstr(run.out, "rerun: ");
    cr_assert_not_null(command);
    command += strlen("rerun: ");
    struct run again = shell("%.*s", (int)strcspn(command, "\n"), command);
    assert_exit(again, 1);
    assert_contains(again.out, "number 3");
    assert_contains(again.out, "0 passed, 1 failed, 0 skipped");
}

Test(run, json_on_standard_output_stays_clean)
{
    struct run run = shell("harness --json - --filter 'failing/*' " CONDUCT " >results.json");
    cr_expect_eq(test_count(&run), 12);
    assert_contains(run.err, "0 passed, 12 failed, 0 skipped");
}

/* Returns what the terminal got. The last test hangs until the progress line has shown it. */
static const char *watch_in_a_terminal(const char *variables)
{
    prepare("rm -rf screen stubborn .harness");
    struct run run =
        shell_start("TERM=xterm %s exec script -qec \"harness -j2 --timeout " LONG_LIMIT
                    " --filter 'stubborn/*' --filter 'order/*' " CONDUCT "\" /dev/null >screen",
                    variables);
    wait_until("grep -qs '] 12/13.*stubborn/survives_sigterm (' screen");
    time_out_at("stubborn", &run);
    assert_exit(run, 1);
    return read_file("screen");
}

Test(run, a_terminal_gets_progress_and_colour_unless_refused)
{
    require("command -v script", "script from util-linux");
    use_skipping_clock();
    const char *screen = watch_in_a_terminal("");
    assert_contains(screen, " left");
    assert_contains(screen, "\x1b[1;31mTIMEOUT");
    assert_lacks(watch_in_a_terminal("NO_COLOR=1"), "\x1b[0m");
}

Test(run, mistakes_are_named_and_exit_with_2)
{
    static const char *const cases[][2] = {
        {"--timout 3", "did you mean --timeout?"},
        {"-j 0", "from 1 to 1024"},
        {"-j1025", "from 1 to 1024"},
        {"--timeout nan", "a number of seconds"},
        {"--isolate vm", "fork, exec or none"},
        {"--shuffle=x", "--shuffle takes"},
        {"--filter", "needs a value"},
        {"--full-exit=1", "takes no value"},
        {"suitse/", "suitse/: No such file"},
        {"test_a.py::test_b", "test_a.py: No such file"},
        {"bisect --test b test_a.py::test_b", "give a test's id to --test"},
        {"-k 'a and' " CONDUCT, "-k takes words with not, and, or"},
        {".", "found no test suite"},
        {"--root nowhere .", "cannot use nowhere as the root"},
        {"--filter nothing " CONDUCT, "no test matched"},
        {"--test usage/is_measured --test typo " CONDUCT, "no test is called 'typo'"},
        {"--json no/folder.json --filter 'order/*' " CONDUCT, "cannot write no/folder.json"},
        {"--json /dev/full --test usage/is_measured " CONDUCT, "No space left"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        struct run run = shell("harness %s", cases[i][0]);
        assert_exit(run, 2);
        assert_contains(run.err, cases[i][1]);
    }
    cr_expect_neq(access("order.txt", F_OK), 0, "tests ran before the report's path was checked");
}

Test(run, help_and_version)
{
    struct run run = shell("harness --help && harness list -h && harness --version");
    assert_exit(run, 0);
    assert_contains(run.out, "--fail-fast[=N]");
    assert_contains(run.out, "Usage: harness list");
    assert_contains(run.out, "\n" PACKAGE_STRING "\n");
}

Test(run, works_for_an_ordinary_user_from_a_folder_with_a_space)
{
    struct run run = shell(
        "top=$(mktemp -d -p /tmp 'harness \xc3\xa9.XXXXXX') && trap 'rm -rf \"$top\"' EXIT && "
        "mkdir -p \"$top\"/{bin,lib/harness,tmp} && cp $BUILD/harness/harness \"$top\"/bin && "
        "cp $BUILD/harness/agent/harness-{keeper,agent.so} \"$top\"/lib/harness && "
        "cp " CONDUCT " \"$top\" && chmod -R a+rX \"$top\" && chmod 777 \"$top\"/tmp && "
        "cd \"$top\" && { ((UID)) || as='setpriv --reuid=65534 --regid=65534 --clear-groups'; } && "
        "TMPDIR=$top/tmp $as bin/harness --json - --filter 'quiet/*' . >$OLDPWD/results.json && "
        "rmdir tmp");
    assert_exit(run, 0);
    cr_expect_eq(summary_count(&run, "passed"), 12);
    cr_expect_str_eq(text_of(json_array_get(json_object_get(run.json, "suites"), 0), "isolate"),
                     "fork");
}
