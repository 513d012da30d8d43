/* What users of other runners type: node ids, -k, -m and -x. */
#include "pytest_support.h"
#include "scripts.h"
#include "skipping_clock.h"

#include "base/memory.h"

#include <signal.h>

CLI_SUITE(habits);
PYTEST_SUITE(habits_python);

static const char *list(const char *words)
{
    struct run run = shell("harness list %s", words);
    assert_exit(run, 0);
    return run.out;
}

static void write_python_tests(void)
{
    write_file("pytest.ini", "[pytest]\nmarkers = slow\n");
    write_file("test_a.py", "import pytest\n"
                            "class TestK:\n"
                            "    def test_a(self): pass\n"
                            "    @pytest.mark.slow\n"
                            "    def test_ab(self): pass\n"
                            "class TestKK:\n"
                            "    def test_a(self): pass\n"
                            "@pytest.mark.parametrize('n', ['1', '1.5', 'a::b'])\n"
                            "def test_p(n): pass\n"
                            "def test_pp(): pass\n");
    write_file("test_b.py", "def test_p(): pass\n");
}

Test(habits_python, select_what_they_select_in_pytest)
{
    static const char *const cases[] = {
        "test_a.py::TestK test_a.py::test_p",
        "./test_a.py::TestK::test_a 'test_a.py::test_p[1]' test_b.py",
        "-k 'testk and not slow or test_b.py'", "-m slow"};
    write_python_tests();
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
        cr_expect_str_eq(
            list(xformat("%s | sort", cases[i])),
            shell("/usr/bin/python3 -m pytest --co -q %s | grep :: | sort", cases[i]).out);
}

Test(habits_python, a_failure_in_another_file_is_left_out_and_not_gone)
{
    write_file("test_a.py", "def test_a(): assert 0\n");
    write_file("test_b.py", "def test_b(): assert 0\n");
    assert_exit(shell("harness ."), 1);
    assert_contains(shell("harness --failed test_b.py::test_b").out,
                    "still to be run again: test_a.py::test_a");
}

Test(habits_python, collect_only_lists)
{
    write_python_tests();
    cr_expect_str_eq(shell("harness test_b.py -- --collect-only -q").out, "test_b.py::test_p\n");
    prepare("test ! -e .harness");
}

Test(habits_python, one_expression_serves_all_frameworks)
{
    write_python_tests();
    write_script("slow.sh", "exit 1");
    write_script("quick.sh", "exit 0");
    write_file("harness.json", "{\"rules\": [{\"match\": \"slow.sh\", \"labels\": \"slow\"}]}");
    cr_expect_str_eq(list("-m slow . slow.sh quick.sh"),
                     "slow.sh::slow.sh\ntest_a.py::TestK::test_ab\n");
    assert_contains(shell("harness -k QUICK . slow.sh quick.sh").out, "1 passed, 0 failed");
}

Test(habits, a_node_selects_a_test_or_a_group_of_any_framework)
{
    require("mkdir sub && cp \"$FIXTURES\"/faults/faults_gtest.suite sub/unit", "GoogleTest");
    cr_expect_str_eq(list("sub/unit::faults.passes"), "sub/unit::faults.passes\n");
    cr_expect_str_eq(list("sub/unit::faults"), list("sub/unit"));
    cr_expect_str_eq(list("sub/unit::faults.passes sub"), list("sub/unit"));
    struct run run = shell("harness sub/unit::faults.passes sub/unit::faults.pass");
    assert_exit(run, 2);
    assert_contains(run.err, "no test is called 'sub/unit::faults.pass'");
    write_file("harness.json", "{\"suites\": [{\"path\": \"sub/unit\"}, "
                               "{\"path\": \"sub/unit\", \"name\": \"other\"}]}");
    cr_expect_str_eq(list("other::faults.passes"), "other::faults.passes\n");
    cr_expect_str_eq(
        shell("cd sub && harness list unit::faults.passes sub/unit::faults.passes").out,
        "sub/unit::faults.passes\n");
}

Test(habits, x_stops_at_the_first_failure)
{
    write_script("a", "exit 1");
    write_script("b", "exit 1");
    assert_contains(shell("harness -xj1 ./a ./b").out, "stopped early by --fail-fast");
}

Test(habits, failed_finds_the_last_run_from_another_folder)
{
    write_script("t/bad.t", "echo 1..1; echo not ok");
    write_script("t/good.t", "echo 1..1; echo ok");
    prepare("mkdir -p src/deep other/.git && ! harness");
    struct run run = shell("cd src/deep && harness --failed");
    assert_contains(run.out, "FAIL    t/bad.t::bad.t");
    assert_contains(run.out, "0 passed, 1 failed");
    const char *rerun = strstr(run.out, "rerun: ") + strlen("rerun: ");
    assert_exit(shell("cd src/deep && %.*s", (int)strcspn(rerun, "\n"), rerun), 1);
    assert_exit(shell("cd other && harness --failed ../t"), 2);
    prepare("rm -r .harness && cd t && ! harness");
    assert_contains(shell("harness --failed t").out, "0 passed, 1 failed");
}

Test(habits, a_test_that_has_run_for_a_minute_is_named)
{
    write_script("waits", "touch waiting; sleep 600");
    use_skipping_clock();
    struct run run = shell_start("exec harness ./waits >log");
    wait_for_file("waiting");
    wait_until_idle(run.pid);
    cr_expect_str_empty(read_file("log"));
    skip_past_the_limit();
    wait_until("grep -q '^SLOW    waits::waits is still running after' log");
    kill(run.pid, SIGTERM);
    shell_wait(&run);
}
