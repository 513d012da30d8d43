/* Tests that a later run has to find again, although their ids or their company may differ. */
#include "base/memory.h"
#include "pytest_support.h"

#include <stdlib.h>

PYTEST_SUITE(pytest_ids);

/* $ORDER stands in for the order of a set. */
static void write_cases_in_any_order(void)
{
    write_file("test_a.py", "import os, pytest\n"
                            "@pytest.mark.parametrize('case', [(n,) for n in os.getenv('ORDER')])\n"
                            "def test_case(case):\n    print(*case, file=open('log', 'a'))\n"
                            "    assert case != ('x',)\n"
                            "def test_other():\n    pass\n");
    setenv("ORDER", "xyz", 1);
}

static struct run rerun(const struct run *run)
{
    write_file("out", run->out);
    return shell("eval \"$(sed -n 's/^ *rerun: //p' out)\"");
}

Test(pytest_ids, finds_a_failed_case_under_another_id)
{
    write_cases_in_any_order();
    struct run first = harness(".");
    assert_status(first, "test_case[case0]", "failed");
    setenv("ORDER", "yzx", 1);
    struct run run = harness("--failed");
    assert_status(run, "test_case[case2]", "failed");
    cr_assert_eq(test_count(&run), 3);
    assert_exit(rerun(&first), 1);
    assert_contains(harness("--test 'test_case[case0]'").out,
                    "only some cases of test_a.py::test_case[*] ran");
}

Test(pytest_ids, runs_each_case_once_when_shards_see_other_orders)
{
    write_cases_in_any_order();
    assert_exit(shell("ORDER=xyz harness --shard 1/2 --json 1.json; "
                      "ORDER=yxz harness --shard 2/2 --json 2.json; harness merge 1.json 2.json"),
                1);
    cr_assert_str_eq(shell("sort log").out, "x\ny\nz\n");
}

Test(pytest_ids, names_one_case_only_if_its_id_is_steady)
{
    write_file("test_a.py",
               "import pytest, random\nfrom uuid import uuid4 as new\n"
               "each = pytest.mark.parametrize\nLIST = [(1,)]\nSET, _ = {(1,)}, 0\nGROWN = [(0,)]\n"
               "GROWN.extend(SET)\n"
               "@each('c', LIST + [(n,) for n in range(1)])\ndef test_list(c): assert 0\n"
               "@each('c', sorted(SET))\ndef test_sorted(c): assert 0\n"
               "@each('c', {'a1'})\ndef test_shown(c): assert 0\n"
               "@pytest.fixture(params=LIST)\ndef listed(): pass\n"
               "def test_listed(listed): assert 0\n"
               "@pytest.fixture(params=SET)\ndef loose(): pass\n"
               "def test_loose(loose): assert 0\n"
               "@each('c', list(SET))\ndef test_set(c): assert 0\n"
               "@each('c', GROWN)\ndef test_grown(c): assert 0\n"
               "@each('c', SET, ids=['a'])\ndef test_named(c): assert 0\n"
               "@each('c', [random.random()])\ndef test_random(c): assert 0\n"
               "@each('c', [1], ids=lambda c: new().hex)\ndef test_uuid(c): assert 0\n"
               "@each('c', [object()], ids=repr)\ndef test_address(c): assert 0\n");
    write_file("out", harness(".").out);
    cr_assert_str_eq(
        shell("sed -n 's/.*rerun: .*--filter .*::test_\\(.*\\)\\[.*/\\1/p' out | sort -u | xargs")
            .out,
        "address grown loose named random set uuid\n");
}

Test(pytest_ids, reruns_a_test_with_the_file_whose_import_fails_it)
{
    write_file("test_a.py", "import os\ndef test_clean():\n    assert 'DIRT' not in os.environ\n");
    write_file("test_b.py", "import os\nos.environ['DIRT'] = '1'\n");
    struct run run = harness(".");
    assert_exit(run, 1);
    assert_exit(rerun(&run), 1);
}

Test(pytest_ids, keeps_cases_and_reports_when_a_test_kills_its_server)
{
    write_file("test_a.py",
               "import logging, os, pytest, signal\nAGAIN = os.path.exists('killed')\n"
               "@pytest.mark.parametrize('case', [(n,) for n in ('zyx' if AGAIN else 'xyz')])\n"
               "def test_case(case):\n    if case == ('y',) and not AGAIN:\n"
               "        open('killed', 'w')\n        os.kill(os.getppid(), signal.SIGKILL)\n"
               "        signal.pause()\n    logging.error('ran %s', *case)\n");
    assert_exit(harness("-j1 -- --junitxml=own.xml --log-file=log"), 0);
    assert_contains(read_file("own.xml"), "failures=\"0\" skipped=\"0\" tests=\"3\"");
    cr_assert_eq(different_log_lines("ran"), 3);
}

ExtendedTest(pytest_ids, reports_the_tests_before_a_last_one_that_always_kills_its_parent)
{
    write_file("test_a.py", "import os, signal\ndef test_first():\n    pass\n"
                            "def test_kills():\n    os.kill(os.getppid(), signal.SIGKILL)\n"
                            "    signal.pause()\n");
    assert_exit(harness("-j1 -- --junitxml=own.xml"), 1);
    assert_contains(read_file("own.xml"), "failures=\"1\" skipped=\"0\" tests=\"2\"");
}
