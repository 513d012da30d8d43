/* Tests that harm one another through files. */
#include "base/memory.h"
#include "order_support.h"
#include "pytest_support.h"

#include <unistd.h>

#define CACHE_TESTS "--filter 'files/*' " ORDER_FIXTURE("order_criterion")

CLI_SUITE(order_files);
PYTEST_SUITE(order_files_pytest);

static json_t *assert_blames_the_cache(const struct run *run)
{
    cr_assert_eq(finding_count(run), 1, "%s", run->out);
    json_t *finding = assert_finding(run, "files/expects_no_cache", "victim", "files/writes_cache");
    cr_assert_str_eq(text_of(assert_cause(finding, "stale.cache"), "kind"), "file");
    assert_reproduces(finding, "failed  files/expects_no_cache");
    return finding;
}

Test(order_files, names_the_file_that_one_test_leaves_and_does_not_delete_it)
{
    struct run run = search("hunt", CACHE_TESTS);
    cr_assert_eq(access("stale.cache", F_OK), 0);
    assert_blames_the_cache(&run);
}

Test(order_files, gives_a_file_that_an_earlier_run_left_as_a_lead)
{
    write_file("stale.cache", "");
    struct run run = search("hunt", CACHE_TESTS);
    json_t *finding = assert_finding(&run, "files/expects_no_cache", "always_fails", "");
    cr_assert_str_eq(text_of(assert_cause(finding, ""), "name"), "stale.cache");
    assert_contains(text_of(finding, "note"), "files/writes_cache changes that");
}

ExtendedTest(order_files_pytest, a_test_that_spares_the_users_file_goes_on_sparing_it)
{
    write_file("report.txt", "precious");
    write_file("test_save.py", "import os\n"
                               "def test_saves():\n"
                               "    open('report.txt', 'x').close()\n"
                               "    open('new.txt', 'w').close()\n"
                               "    os.replace('new.txt', 'report.txt')\n"
                               "def test_other(): pass\n");
    for (int i = 0; i < 2; i++) {
        struct run run = search(i ? "hunt" : "bisect --test test_saves", "test_save.py");
        cr_assert_str_eq(read_file("report.txt"), "precious");
        assert_state(assert_finding(&run, "test_saves", "always_fails", ""), "report.txt", 1);
    }
}

ExtendedTest(order_files_pytest, blames_the_test_that_changes_or_removes_a_file_of_the_project)
{
    prepare("echo old >data.txt; touch seed.txt");
    write_file("test_data.py", "import os, pathlib\n"
                               "def test_reads(): assert open('data.txt').read() == 'old\\n'\n"
                               "def test_writes(): open('data.txt', 'w').close()\n"
                               "def test_finds(): assert os.path.exists('seed.txt')\n"
                               "def test_removes(): pathlib.Path('seed.txt').unlink(True)\n");
    struct run run = search("hunt", "-j1 test_data.py");
    cr_assert_eq(finding_count(&run), 2, "%s", run.out);
    assert_state(assert_finding(&run, "test_reads", "victim", "test_writes"), "data.txt", 1);
    assert_state(assert_finding(&run, "test_finds", "victim", "test_removes"), "seed.txt", 1);
    assert_contains(run.out, "tests change data.txt");
}

Test(order_files, works_with_a_reset)
{
    struct run run = search("hunt", "--reset 'rm -f stale.cache' " CACHE_TESTS);
    cr_assert_neq(access("stale.cache", F_OK), 0);
    cr_assert_str_eq(text_of(assert_blames_the_cache(&run), "through"), "outside");
}

ExtendedTest(order_files_pytest, trials_that_meet_at_a_folder_make_no_test_flaky)
{
    write_file("test_scratch.py", "import os, time, pytest\n"
                                  "@pytest.mark.parametrize('n', range(3))\n"
                                  "def test_uses_scratch(n):\n"
                                  "    os.mkdir('scratch')\n"
                                  "    time.sleep(0.05)\n"
                                  "    os.rmdir('scratch')\n");
    struct run run = search("hunt", "-j4 test_scratch.py");
    assert_exit(run, 0);
    cr_assert_eq(pair_count(&run, "covered"), 6, "%s", run.out);
}

ExtendedTest(order_files_pytest, trials_that_clear_a_cache_make_no_test_flaky)
{
    write_file("test_cache.py", "import pathlib, time, pytest\n"
                                "cached = pathlib.Path('__pycache__/own.pyc')\n"
                                "@pytest.mark.parametrize('n', range(3))\n"
                                "def test_compiles(n):\n"
                                "    cached.parent.mkdir(exist_ok=True)\n"
                                "    cached.unlink(True)\n"
                                "    cached.open('x').close()\n"
                                "    time.sleep(0.05)\n"
                                "    cached.unlink()\n");
    assert_exit(search("hunt", "-j4 test_cache.py"), 0);
}

ExtendedTest(order_files_pytest, a_test_that_needs_anothers_file_is_brittle)
{
    write_file("test_model.py", "def test_saves(): open('model.bin', 'w').close()\n"
                                "def test_loads(): open('model.bin').close()\n");
    struct run run = search("hunt", "test_model.py");
    cr_assert_eq(finding_count(&run), 1, "%s", run.out);
    assert_cause(assert_finding(&run, "test_loads", "brittle", "test_saves"), "model.bin");
    assert_contains(run.out, "tests have left model.bin behind");
    assert_contains(search("hunt", "test_model.py").out,
                    "tests change model.bin, which other tests read");
}
