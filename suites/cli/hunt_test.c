#include "base/buffer.h"
#include "base/memory.h"
#include "order_support.h"
#include "pytest_support.h"

#include <signal.h>
#include <stdlib.h>

#define GTEST ORDER_FIXTURE("order_gtest")
#define CRITERION ORDER_FIXTURE("order_criterion")

CLI_SUITE(hunt);
PYTEST_SUITE(hunt_pytest);

static void assert_expected_findings(const struct run *run, const char *file, const char *failed)
{
    json_t *all = read_json(xformat("%s/suites/fixtures/order/expected.json", getenv("SOURCE")));
    json_t *known = json_object_get(all, file), *expected;
    const char *name;
    assert_exit(*run, 1);
    cr_assert_eq(finding_count(run), json_object_size(known), "%s", run->out);
    json_object_foreach(known, name, expected)
    {
        AUTO_BUFFER culprits = {0};
        json_t *names = json_object_get(expected, "culprits");
        json_t *state = json_object_get(expected, "state");
        for (size_t i = 0; i < json_array_size(names); i++)
            buffer_format(&culprits, "%s%s", i > 0 ? "+" : "",
                          json_string_value(json_array_get(names, i)));
        json_t *finding = assert_finding(run, name, text_of(expected, "kind"), culprits.data);
        bool crashes = strcmp(name, "kernel.writes_scratch") == 0;
        for (size_t i = 0; i < json_array_size(state); i++)
            assert_state(finding, json_string_value(json_array_get(state, i)), 3);
        assert_lacks(text_of(finding, "reproduce"), "harness bisect");
        assert_reproduces(finding, xformat("%s%s", crashes ? "[ RUN      ] " : failed, name));
    }
}

Test(hunt, reports_the_known_findings_of_a_gtest_suite)
{
    require("test -x " GTEST, "GoogleTest");
    struct run run = search("hunt", NO_BUDGET GTEST);
    assert_expected_findings(&run, "order_gtest.cc", "[  FAILED  ] ");
    cr_assert_eq(pair_count(&run, "total"), 317 * 316);
    cr_assert_gt(pair_count(&run, "covered"), 600);
}

ExtendedTest(hunt_pytest, reports_the_known_findings_of_a_pytest_suite)
{
    slow_test();
    prepare("cp \"$SOURCE\"/suites/fixtures/order/test_order.py .");
    struct run run = search("hunt", NO_BUDGET "test_order.py");
    assert_expected_findings(&run, "test_order.py", "FAILED test_order.py::");
    assert_lacks(run.out, "environ("); /* pytest's own message quotes the environment. */
}

Test(hunt, covers_every_pair_of_a_clean_suite_and_ends_early)
{
    require("test -x " GTEST, "GoogleTest");
    struct run run =
        search("hunt", ANY_BUDGET "--filter '*.is_small/1' --filter '*.is_small/2' " GTEST);
    assert_exit(run, 0);
    cr_assert(search_is_complete(&run) && finding_count(&run) == 0);
    assert_contains(run.out, "30 of 30 ordered pairs ran back to back (100%)\nnothing found");
}

Test(hunt, follows_victims_that_end_in_any_way)
{
    struct run run = search("hunt", ANY_BUDGET "--filter 'plain/*' --filter 'chance/*' " CRITERION);
    assert_exit(run, 1);
    assert_reproduces(
        assert_finding(&run, "plain/a_assumes_precision", "victim", "plain/c_halves_precision"),
        "failed  plain/a_assumes_precision");
    assert_reproduces(assert_finding(&run, "plain/b_crashes", "always_fails", ""), "SIGABRT");
    assert_reproduces(assert_finding(&run, "plain/e_needs_loading", "brittle", "plain/d_loads"),
                      "failed  plain/e_needs_loading");
    assert_reproduces(assert_finding(&run, "plain/f_registers", "self", "plain/f_registers"),
                      "failed  plain/f_registers");
    assert_reproduces(assert_finding(&run, "plain/h_exits_after_quit", "victim", "plain/g_quits"),
                      "exited with status 0 before the test finished");
    assert_finding(&run, "chance/stands_by", "victim", "plain/c_halves_precision");
    cr_assert_leq(finding_count(&run), 7);
    if (finding_count(&run) == 7) /* The coin may have come up heads a dozen times. */
        assert_finding(&run, "chance/flips_coin", "flaky", "");
}

static void hunt_with_seeds_only(const char *suite)
{
    require(xformat("test -x %s", suite), suite);
    struct run run = search("hunt", ANY_BUDGET "%s", suite);
    assert_exit(run, 1);
    cr_assert_eq(finding_count(&run), 2, "%s", run.out);
    cr_assert_eq(pair_count(&run, "covered"), 30);
    assert_reproduces(
        assert_finding(&run, "assumes plain units", "victim", "scales units, and forgets"),
        "unit_scale == 1");
    json_t *shuffled = assert_finding(&run, "is quiet", "victim", "turns 'verbose' on");
    assert_contains(text_of(shuffled, "reproduce"), "-seed=");
    assert_reproduces(shuffled, "!is_verbose");
}

ExtendedTest(hunt, works_for_catch2)
{
    hunt_with_seeds_only(ORDER_FIXTURE("order_catch2"));
}

ExtendedTest(hunt, works_for_doctest)
{
    hunt_with_seeds_only(ORDER_FIXTURE("order_doctest"));
}

static void write_victims_of_one_culprit(void)
{
    write_file("test_units.py", "import pytest\n"
                                "UNITS = {'length': 'm'}\n"
                                "@pytest.mark.parametrize('n', range(12))\n"
                                "def test_reads(n): assert UNITS['length'] == 'm'\n"
                                "def test_sets(): UNITS['length'] = 'ft'\n");
}

ExtendedTest(hunt_pytest, reports_the_victims_of_one_culprit_as_one_group)
{
    write_victims_of_one_culprit();
    struct run run = search("hunt", NO_BUDGET "test_units.py");
    cr_assert_eq(finding_count(&run), 12, "%s", run.out);
    for (int i = 0; i < 12; i++) {
        json_t *finding = assert_finding(&run, xformat("test_reads[%d]", i), "victim", "test_sets");
        assert_cause(finding, "UNITS");
        cr_assert_eq(json_integer_value(json_object_get(finding, "group")), 1);
    }
    assert_contains(run.out, "12 findings (1 group)");
    cr_assert_null(strstr(strstr(run.out, "fix:") + 1, "fix:"), "%s", run.out);
    /* One at a time, confirming alone would take 16 trials for each. */
    cr_assert_lt(json_integer_value(json_object_get(run.json, "trials")), 12 * 16, "%s", run.out);
}

/* Both whole orders pass, and blind pairs are off. */
ExtendedTest(hunt_pytest, finds_a_victim_that_a_cleaner_hides_from_what_tests_leave)
{
    write_file("test_mode.py", "MODE = []\n"
                               "def test_reads(): assert not MODE\n"
                               "def test_cleans(): MODE.clear()\n"
                               "def test_sets(): MODE.append('fast')\n");
    struct run run = search("hunt", NO_BUDGET "test_mode.py");
    assert_cause(assert_finding(&run, "test_reads", "victim", "test_sets"), "MODE");
}

/* `cleans` keeps the second victim safe in both whole orders. */
ExtendedTest(hunt_pytest, finds_the_victims_of_a_victim_that_fails_halfway)
{
    slow_test();
    write_file("test_chain.py", "LIMIT, OPEN = [1], []\n"
                                "def test_second(): assert not OPEN\n"
                                "def test_cleans(): OPEN.clear()\n"
                                "def test_first():\n"
                                "    OPEN.append('file')\n"
                                "    assert LIMIT == [1]\n"
                                "    OPEN.clear()\n"
                                "def test_sets(): LIMIT[0] = 2\n");
    struct run run = search("hunt", NO_BUDGET "test_chain.py");
    assert_cause(assert_finding(&run, "test_first", "victim", "test_sets"), "LIMIT");
    assert_cause(assert_finding(&run, "test_second", "victim", "test_sets+test_first"), "OPEN");
}

ExtendedTest(hunt_pytest, ends_within_its_budget_and_says_what_it_did_not_reach)
{
    slow_test();
    write_file("test_slow.py", "import time\n"
                               "def test_a(): time.sleep(250)\n"
                               "def test_b(): time.sleep(250)\n");
    struct run run = search("hunt", "--budget 1 test_slow.py");
    assert_exit(run, 0);
    cr_assert(!search_is_complete(&run) && finding_count(&run) == 0, "%s", run.out);
    assert_contains(run.out, "not reached: a run alone, for 2 tests");
    cr_assert_eq(pair_count(&run, "covered"), 0);
    cr_assert_eq(survivors(PATIENCE_SECONDS), 0);
}

ExtendedTest(hunt, claims_no_pairs_for_tests_that_never_share_a_process)
{
    require("cd \"$(pkg-config --variable=libdir criterion)\" && "
            "ls libcriterion.a libprotobuf-nanopb.a",
            "the static libraries of Criterion and nanopb");
    write_file("static.c", "#include <criterion/criterion.h>\n"
                           "int level;\n"
                           "Test(a, reads) { cr_assert_eq(level, 0); }\n"
                           "Test(b, sets) { level = 1; }\n");
    prepare("cc -o static static.c -l:libcriterion.a -lprotobuf-nanopb "
            "$(pkg-config --libs boxfort libffi libgit2 nanomsg) -lm");
    struct run run = search("hunt", "./static");
    assert_exit(run, 0);
    cr_assert_eq(pair_count(&run, "covered"), 0);
    assert_contains(run.out, "static has 2 tests that cannot share a process");
}

Test(hunt, writes_its_findings_when_interrupted)
{
    require("test -x " GTEST, "GoogleTest");
    struct run run =
        shell_start("ORDER_TESTS=200 ORDER_GATE=gate exec harness hunt -j1 --json results.json "
                    "--filter '*.test42' --filter '*.test137' " ORDER_FIXTURE("many_gtest"));
    wait_for_file("gate");
    kill(run.pid, SIGINT);
    shell_wait(&run);
    assert_exit(run, 130);
    cr_assert(run.json && !search_is_complete(&run));
    assert_contains(run.out, "the hunt is not complete");
    cr_assert_eq(survivors(PATIENCE_SECONDS), 0);
}

Test(hunt, has_no_answer_without_tests)
{
    struct run run = search("hunt", "--filter nothing " CRITERION);
    assert_exit(run, 2);
    assert_contains(run.err, "no test matched");
    cr_assert(!search_is_complete(&run));
}

ExtendedTest(hunt_pytest, a_tear_down_that_fails_the_last_test_makes_no_test_flaky)
{
    write_file("test_classes.py", "import unittest\n"
                                  "started = []\n"
                                  "class TestJobs(unittest.TestCase):\n"
                                  "    @classmethod\n"
                                  "    def tearDownClass(cls): started.pop(); started.clear()\n"
                                  "    def test_a_checks(self): pass\n"
                                  "    def test_b_starts(self): started.append(1)\n"
                                  "class TestBroken(unittest.TestCase):\n"
                                  "    @classmethod\n"
                                  "    def tearDownClass(cls): raise OSError\n"
                                  "    def test_first(self): pass\n"
                                  "    def test_second(self): pass\n");
    struct run run = search("hunt", "test_classes.py");
    cr_assert_eq(finding_count(&run), 3, "%s", run.out);
    assert_finding(&run, "TestJobs::test_a_checks", "brittle", "TestJobs::test_b_starts");
    json_t *first = assert_finding(&run, "TestBroken::test_first", "always_fails", "");
    assert_contains(text_of(first, "note"), "shared tear-down");
}
