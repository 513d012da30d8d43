#include "base/memory.h"
#include "order_support.h"
#include "pytest_support.h"

#include <signal.h>
#include <stdlib.h>

#define MANY ORDER_FIXTURE("many_gtest")
#define CRITERION ORDER_FIXTURE("order_criterion")
#define VICTIM "group0.test42"
#define POLLUTER "group1.test137"

CLI_SUITE(bisect);
PYTEST_SUITE(bisect_pytest);

static json_int_t trials_of(const struct run *run)
{
    return json_integer_value(json_object_get(run->json, "trials"));
}

/* Leaves `log` and `junit.xml` of a run in which the victim failed, and returns the seed. */
static int fail_in_ci(const char *count)
{
    require("test -x " MANY, "GoogleTest");
    setenv("ORDER_TESTS", count, 1);
    for (int seed = 1; seed < 50; seed++)
        if (shell(MANY " --gtest_shuffle --gtest_random_seed=%d --gtest_filter=-memory.* "
                       "--gtest_output=xml:junit.xml --gtest_color=yes >log",
                  seed)
                .status == 1)
            return seed;
    cr_assert_fail("no seed makes the victim fail");
    return 0;
}

/* With no search for an order, there are about 30 trials and one for each halving. */
static void assert_straight_to_polluter(const char *options, json_int_t most_trials)
{
    struct run run = search("bisect", "-j1 --test " VICTIM " %s " MANY, options);
    assert_exit(run, 1);
    json_t *finding = assert_finding(&run, VICTIM, "victim", POLLUTER);
    cr_assert_leq(trials_of(&run), most_trials, "%s\n%s", options, run.out);
    assert_reproduces(finding, "[  FAILED  ] " VICTIM);
    cr_assert_null(json_object_get(run.json, "pairs"));
}

Test(bisect, finds_one_polluter_among_ten_thousand_in_45_trials)
{
    fail_in_ci("10000");
    assert_straight_to_polluter("--from log", 45);
}

Test(bisect, starts_from_any_record_of_a_gtest_run)
{
    int seed = fail_in_ci("200");
    prepare("{ printf '\\357\\273\\277'; sed 's/^/2026-01-31T12:00:00Z 7: /; s/$/\\r/' log; } "
            ">decorated");
    assert_exit(
        shell("harness --isolate none --shuffle=%d --exclude 'memory.*' --json run.json " MANY,
              seed),
        1);
    write_file("names", "group1.test100\n  " POLLUTER " \n\n" VICTIM "\n");
    prepare(
        "sed 's/\\x1b/^[/g; s/^/test\\tRun\\t/; s/  */ /g' log >pasted; iconv -t UTF-16 log >wide");
    assert_straight_to_polluter("--from decorated", 38);
    assert_straight_to_polluter("--from pasted", 38);
    assert_straight_to_polluter("--from wide", 38);
    assert_straight_to_polluter("--from - <log", 38);
    assert_straight_to_polluter("--from .harness/latest.jsonl", 38);
    assert_straight_to_polluter("--from junit.xml", 38);
    assert_straight_to_polluter("--from run.json", 38);
    assert_straight_to_polluter("--from names", 29);
    assert_straight_to_polluter(xformat("--exclude 'memory.*' --shuffle=%d", seed), 38);
}

Test(bisect, starts_from_the_order_of_a_shuffled_run)
{
    for (int seed = 1; seed <= 6; seed++) {
        const char *tests = "--filter '*/a_as*' --filter '*/c_*' " CRITERION;
        bool has_failed = harness("--isolate none --shuffle=%d %s", seed, tests).status == 1;
        struct run run =
            search("bisect", "-j1 --test plain/a_assumes_precision --shuffle=%d %s", seed, tests);
        cr_assert_eq(trials_of(&run) == 26, has_failed, "seed %d: %s", seed, run.out);
    }
}

Test(bisect, searches_when_the_declared_order_passes)
{
    require("test -x " MANY, "GoogleTest");
    setenv("ORDER_TESTS", "200", 1);
    assert_straight_to_polluter("", 50);
}

Test(bisect, blames_a_crash_in_a_suites_set_up_on_the_right_test)
{
    require("test -x " MANY, "GoogleTest");
    setenv("ORDER_TESTS", "10", 1);
    struct run run = search("bisect", "--test pool.allocates " MANY);
    assert_reproduces(assert_finding(&run, "pool.allocates", "victim", "memory.drops_allocator"),
                      "crashed pool.allocates");
}

ExtendedTest(bisect, finds_what_makes_a_test_hang)
{
    struct run run =
        search("bisect", "-j8 --timeout 5 --filter 'hang/*' --test hang/b_takes_lock " CRITERION);
    assert_reproduces(assert_finding(&run, "hang/b_takes_lock", "victim", "hang/a_keeps_lock"),
                      "timed out");
}

ExtendedTest(bisect, waits_less_for_a_test_that_always_hangs)
{
    slow_test();
    struct run run =
        search("bisect", "-j16 --timeout 3 --filter none --test stuck/never_ends " CRITERION);
    assert_finding(&run, "stuck/never_ends", "always_fails", "");
    assert_contains(run.out, "timed out after 2 s");
}

Test(bisect, says_plainly_when_order_is_not_the_cause)
{
    struct run coin = search("bisect", "--test chance/flips_coin --filter 'plain/*' " CRITERION);
    assert_exit(coin, 1);
    assert_contains(coin.out, "is flaky");
    assert_reproduces(assert_finding(&coin, "chance/flips_coin", "flaky", ""),
                      "failed  chance/flips_coin");
    struct run broken = search("bisect", "--test plain/b_crashes --filter 'plain/*' " CRITERION);
    assert_finding(&broken, "plain/b_crashes", "always_fails", "");
    struct run sound = search("bisect", "--test plain/d_loads --filter 'plain/*' " CRITERION);
    assert_exit(sound, 2);
    assert_contains(sound.err, "could not make plain/d_loads fail");
}

Test(bisect, follows_a_file_from_one_program_to_another)
{
    require("test -x " MANY, "GoogleTest");
    setenv("ORDER_TESTS", "10", 1);
    struct run run = search("bisect", "--reset 'rm -f stale.cache' --test files.expects_no_cache "
                                      "--exclude 'hang/*' --exclude 'stuck/*' " MANY " " CRITERION);
    json_t *finding =
        assert_finding(&run, "files.expects_no_cache", "victim", "files/writes_cache");
    cr_assert_neq(shell("test -e stale.cache").status, 0);
    assert_reproduces(finding, "failed  ");
}

Test(bisect, still_finds_pollution_in_memory_with_a_reset)
{
    struct run run =
        search("bisect", "--reset true --test chance/stands_by --filter '*/c_*' " CRITERION);
    assert_reproduces(
        assert_finding(&run, "chance/stands_by", "victim", "plain/c_halves_precision"),
        "failed  chance/stands_by");
}

static void interrupt_a_bisection(void)
{
    struct run run =
        shell_start("rm -f gate failures; ORDER_GATE=gate exec harness bisect -j1 --test " VICTIM
                    " --from log --json results.json ./many");
    wait_for_file("gate");
    kill(run.pid, SIGINT);
    shell_wait(&run);
    assert_exit(run, 130);
    assert_contains(run.out, "not yet confirmed");
    cr_assert(json_is_false(json_object_get(run.json, "complete")) && finding_count(&run) == 0);
    assert_contains(json_dumps(json_object_get(run.json, "unfinished"), 0), POLLUTER);
    prepare("rm gate");
}

Test(bisect, resumes_after_an_interrupt_unless_the_suite_has_changed)
{
    fail_in_ci("400");
    prepare("cp " MANY " many");
    interrupt_a_bisection();
    struct run resumed = search("bisect", "--test " VICTIM " --from log ./many");
    assert_contains(resumed.out, "resuming from a checkpoint");
    assert_finding(&resumed, VICTIM, "victim", POLLUTER);
    cr_assert_neq(shell("ls .harness/bisect-*").status, 0);
    interrupt_a_bisection();
    prepare("touch many");
    struct run anew = search("bisect", "--test " VICTIM " --from log ./many");
    assert_contains(anew.out, "starting anew");
    assert_finding(&anew, VICTIM, "victim", POLLUTER);
}

Test(bisect, ignores_a_damaged_checkpoint_and_keeps_a_newer_one)
{
    fail_in_ci("400");
    prepare("cp " MANY " many");
    interrupt_a_bisection();
    prepare("for file in .harness/bisect-*; do echo '{\"format\": 2}' >$file; done");
    struct run run = search("bisect", "--test " VICTIM " --from log ./many");
    assert_exit(run, 2);
    assert_contains(run.err, "needs a newer harness");
    cr_assert_eq(
        shell("truncate --no-create -s 5 .harness/bisect-* && ls .harness/bisect-*").status, 0);
    run = search("bisect", "--test " VICTIM " --from log ./many");
    assert_lacks(run.out, "resuming");
    assert_finding(&run, VICTIM, "victim", POLLUTER);
}

Test(bisect, refuses_bad_input_by_its_cause)
{
    static const char *const cases[][2] = {
        {"a", "needs one --test"},
        {"--test plain/d_loads a b",
         "2 tests are called 'plain/d_loads'; give one of their ids:\n  a::"},
        {"--test plain/d_load a", "did you mean 'plain/d_loads'"},
        {"--test plain/d_loads --from absent a", "cannot read absent"},
        {"--test plain/d_loads --from prose a", "prose names no test of this suite"},
        {"--test plain/d_loads --from other a", "other does not mention plain/d_loads"},
        {"--test plain/d_loads --from newer a",
         "newer has format 2, but this harness reads only format 1"},
        {"--test plain/d_loads --from . a", "cannot read .: Is a directory"},
        {"--test plain/d_loads --from other --shuffle=1 a", "cannot be used with --shuffle"},
        {"--test plain/d_loads --reset 'exit 3' a", "--reset command exited with status 3"},
    };
    prepare("cp " CRITERION " a; cp a b; echo hello >prose; echo plain/g_quits >other");
    write_file("newer", "{\"format\": 2, \"kind\": \"results\"}");
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        struct run run = search("bisect", "%s", cases[i][0]);
        assert_exit(run, 2);
        assert_contains(run.err, cases[i][1]);
    }
}

ExtendedTest(bisect_pytest, starts_from_pytests_own_records_across_files)
{
    prepare("mkdir tests");
    write_file("tests/registry.py", "OPS = {'conv2d': 'default'}\n");
    write_file("tests/test_a.py", "import pytest, registry\n"
                                  "class TestLegalize:\n"
                                  "    @pytest.mark.parametrize('text', ['a b::c/d'])\n"
                                  "    def test_default(self, text):\n"
                                  "        assert registry.OPS['conv2d'] == 'default'\n");
    write_file("tests/test_b.py", "import registry\n"
                                  "def test_overrides():\n"
                                  "    registry.OPS['conv2d'] = 'fast'\n"
                                  "def test_stands_by():\n"
                                  "    pass\n");
    assert_exit(
        shell("/usr/bin/python3 -m pytest -v --color=yes --junitxml=junit.xml tests/test_b.py "
              "tests/test_a.py >log"),
        1);
    const char *victim = "TestLegalize::test_default[a b::c/d]";
    for (int i = 0; i < 2; i++) {
        struct run run =
            search("bisect", "-j1 --test '%s' --from %s tests", victim, i ? "log" : "junit.xml");
        json_t *finding = assert_finding(&run, victim, "victim", "test_overrides");
        assert_lacks(run.out, "left out");
        cr_assert_leq(trials_of(&run), 29, "%s", run.out);
        if (i == 0)
            assert_reproduces(finding, "1 failed, 1 passed");
    }
}

ExtendedTest(bisect_pytest, blames_a_file_whose_import_is_enough)
{
    slow_test();
    write_file("registry.py", "OPS = {'conv2d': 'default'}\n");
    write_file("test_a.py", "from registry import OPS\n"
                            "def test_default(): assert OPS['conv2d'] == 'default'\n"
                            "def test_fast(): assert OPS['conv2d'] == 'fast'\n"
                            "def test_broken(): assert not OPS\n");
    write_file("test_b.py", "from registry import OPS\n"
                            "OPS['conv2d'] = 'fast'\n"
                            "def test_nothing(): pass\n");
    write_file("test_c.py", "def test_nothing(): pass\n");
    struct run run = search("hunt", NO_BUDGET ".");
    assert_contains(run.out, "test_default fails after the import of test_b.py");
    assert_reproduces(assert_finding(&run, "test_default", "victim", "test_b.py"), "1 failed");
    assert_reproduces(assert_finding(&run, "test_broken", "always_fails", ""), "1 failed");
    run = search("bisect", "--test test_fast .");
    assert_reproduces(assert_finding(&run, "test_fast", "brittle", "test_b.py"), "1 failed");
}
