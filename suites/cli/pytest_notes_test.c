/* Where a fork could differ from plain pytest: it gives the same verdict, or a note says so. */
#include "base/memory.h"
#include "pytest_support.h"

PYTEST_SUITE(pytest_notes);

#define PYTEST "\"$VIRTUAL_ENV/bin/python3\" -m pytest "
#define PASSING "def test_passes():\n    pass\n"

static void assert_note(const struct run *run, const char *text)
{
    write_file("out", run->out);
    assert_contains(shell("grep '^note: pytest: ' out").out, text);
}

Test(pytest_notes, runs_the_cleanups_and_plugins_that_tests_register)
{
    write_file("test_a.py",
               "import pytest\n@pytest.fixture(scope='session')\ndef found(request):\n"
               "    found = []\n    def check():\n        assert not found, 'left over'\n"
               "    request.config.add_cleanup(check)\n    return found\n"
               "def test_dirty(found):\n    found.append(1)\n"
               "def test_clean(found):\n    pass\n"
               "class Judge:\n    def pytest_sessionfinish(self, session):\n"
               "        session.exitstatus = 4\n"
               "def test_plugin(request):\n    request.config.pluginmanager.register(Judge())\n");
    struct run run = harness("-j1");
    assert_ending(run, "test_dirty", "failed", "left over");
    assert_status(run, "test_clean", "passed");
    assert_ending(run, "test_plugin", "failed", "status 4");
    assert_note(&run, "pytest_sessionfinish of Judge was registered during a test");
}

Test(pytest_notes, leaves_the_cleanup_of_a_kept_fixture_until_its_last_test)
{
    write_file("test_a.py",
               "import pytest\ndef note(text):\n    print(text, file=open('log', 'a'))\n"
               "@pytest.fixture(scope='session')\ndef server(request):\n    note('up')\n"
               "    request.config.add_cleanup(lambda: note('down'))\n"
               "@pytest.mark.parametrize('n', range(2))\n"
               "def test_n(n, server):\n    note('test')\n");
    assert_exit(harness("-j1 --share-setup always"), 0);
    cr_assert_str_eq(read_file("log"), "up\ntest\ntest\ndown\n");
}

Test(pytest_notes, follows_a_hook_through_imports_and_thread_locals)
{
    prepare("for name in a b; do echo 'found = []' > $name.py; done");
    write_file("conftest.py",
               "import functools, pytest, sys, threading\nlocal = threading.local()\n"
               "@functools.lru_cache(None)\ndef cached():\n    return []\ncached()\nlate = []\n"
               "def pytest_sessionfinish():\n    from a import found\n"
               "    print('saw', found, sys.modules['b'].found, local.value, cached())\n"
               "@pytest.hookimpl(hookwrapper=True)\ndef pytest_cmdline_main():\n"
               "    yield\n    print('then', late)\n");
    write_file("test_a.py", "import a, b, conftest\ndef test_records():\n"
                            "    a.found.append(1)\n    b.found.append(2)\n"
                            "    conftest.local.value = 3\n    conftest.cached().append(4)\n"
                            "    conftest.late.append(5)\n");
    struct run run = harness(".");
    assert_exit(run, 0);
    assert_contains(run.out, "saw [1] [2] 3 [4]");
    assert_contains(run.out, "then [5]");
    assert_lacks(run.out, "note:");
}

Test(pytest_notes, names_what_a_hook_cannot_be_shown)
{
    write_file("helper.py", "found = []\n");
    write_file("conftest.py",
               "import functools, threading\n@functools.lru_cache\ndef cached():\n    return []\n"
               "def pytest_sessionfinish():\n    import helper\n    print(helper.found, cached())\n"
               "def pytest_unconfigure(config):\n"
               "    print(threading.active_count(), config._tmp_path_factory.getbasetemp())\n");
    write_file("test_a.py", "import conftest\ndef test_records():\n    import helper\n"
                            "    helper.found.append(1)\n    conftest.cached().append(1)\n");
    struct run run = harness(".");
    assert_note(&run, "changed the module helper, but pytest_sessionfinish of conftest.py");
    assert_note(&run, "changed what conftest.py: cached has cached");
    assert_note(&run, "pytest_unconfigure of conftest.py looks at the threads");
    assert_note(&run, "looks at the temporary folder");
}

Test(pytest_notes, names_what_the_identity_of_xdist_changes)
{
    write_file("conftest.py", "import pytest\n@pytest.hookimpl(optionalhook=True)\n"
                              "def pytest_testnodedown(node):\n    pass\n");
    write_file("test_a.py", "import os, pytest\nPARALLEL = 'PYTEST_XDIST_WORKER' in os.environ\n"
                            "\n\n\n\n@pytest.mark.skipif(PARALLEL, reason='no')\n"
                            "def test_serial():\n    pass\n");
    write_file("test_b.py", "import pytest\ndef test_other():\n    pytest.skip()\n");
    struct run run = harness("-j2");
    assert_note(&run, "test_a.py::test_serial may be skipped only because");
    assert_note(&run, "pytest_testnodedown of conftest.py was not called");
    assert_lacks(harness("-j1").out, "note:");
}

Test(pytest_notes, fails_a_case_that_a_new_process_does_not_have)
{
    write_file("registry.py", "names = []\n");
    write_file("test_a.py", "import registry\nregistry.names.append('a')\n");
    write_file("test_b.py", "import pytest, registry\n"
                            "@pytest.mark.parametrize('name', registry.names)\n"
                            "def test_name(name):\n    pass\n"
                            "@pytest.mark.parametrize('name', [])\n"
                            "def test_none(name):\n    pass\n");
    struct run run = harness("--isolate exec");
    assert_ending(run, "test_name[a]", "failed", "did not collect this test again");
    cr_assert_eq(summary_count(&run, "skipped"), 1);
}

Test(pytest_notes, does_not_share_a_fixture_that_looks_at_its_test)
{
    write_file("test_a.py", "import os, pytest\n@pytest.fixture(scope='module')\ndef who():\n"
                            "    return os.getenv('PYTEST_CURRENT_TEST')\n"
                            "@pytest.mark.parametrize('n', range(3))\n"
                            "def test_who(n, who):\n    assert f'[{n}]' in who\n"
                            "@pytest.fixture(scope='module')\ndef names(request):\n"
                            "    return request.fixturenames\n"
                            "def test_with(names, tmp_path):\n    assert 'tmp_path' in names\n"
                            "def test_without(names):\n    assert 'tmp_path' not in names\n");
    assert_exit(harness("-j1"), 0);
}

Test(pytest_notes, treats_the_streams_as_pytests_capture_does)
{
    write_file("test_a.py",
               "import contextlib, io, pytest, sys\nKEPT = sys.stderr\n"
               "@pytest.fixture\ndef out():\n"
               "    with contextlib.redirect_stdout(io.StringIO()) as out:\n        yield out\n"
               "def test_replaced(out):\n    print('x')\n    assert not out.getvalue()\n"
               "def test_kept(capfd):\n    KEPT.write('kept')\n"
               "    print('real', file=sys.__stderr__, flush=True)\n"
               "    assert capfd.readouterr().err == 'real\\n'\n");
    assert_exit(shell(PYTEST), 0);
    assert_exit(harness("."), 0);
    cr_assert_eq(summary_count((struct run[]){harness(". -- -s")}, "failed"), 2);
}

Test(pytest_notes, remembers_a_failure_through_a_run_that_calls_no_test)
{
    write_file("test_a.py", "def test_fails():\n    assert 0\n" PASSING);
    assert_exit(harness("."), 1);
    assert_exit(shell("PYTEST_ADDOPTS='--setup-plan -k test' harness > plan"), 0);
    assert_contains(read_file("plan"), "PYTEST_ADDOPTS may leave tests out");
    struct run run = harness("--failed");
    assert_exit(run, 1);
    cr_assert_eq(test_count(&run), 1);
}

Test(pytest_notes, reports_a_broken_file_once_with_doctests)
{
    write_file("test_a.py", "import missing_module\n");
    struct run run = harness(". -- --doctest-modules");
    cr_assert_eq(json_array_size(json_object_get(run.json, "errors")), 1);
}

Test(pytest_notes, names_a_fixture_whose_report_covers_one_test)
{
    write_file("test_a.py", "import pytest\n@pytest.fixture(scope='session')\ndef seen():\n"
                            "    seen = []\n    yield seen\n"
                            "    open('report', 'w').write(str(seen))\n"
                            "@pytest.mark.parametrize('n', range(2))\n"
                            "def test_n(n, seen):\n    seen.append(n)\n");
    struct run run = harness(".");
    assert_note(&run, "the fixture seen writes a file in its tear-down");
    share_fixtures("\"seen\"");
    assert_lacks(harness(".").out, "note:");
    cr_assert_str_eq(read_file("report"), "[0, 1]");
}

Test(pytest_notes, names_a_list_that_repeats_what_a_wide_fixture_added)
{
    write_file("conftest.py", "import pytest\nevents = []\n@pytest.fixture(scope='module')\n"
                              "def wide():\n    events.append('up')\n"
                              "def pytest_sessionfinish():\n    print(events)\n");
    write_file("test_a.py", "def test_a(wide):\n    pass\ndef test_b(wide):\n    pass\n");
    struct run run = harness(".");
    assert_note(&run, "added to conftest.py: events once for each test");
}

ExtendedTest(pytest_notes, names_the_file_that_an_extra_end_of_session_leaves)
{
    write_file("conftest.py", "def pytest_sessionfinish():\n    print(1, file=open('log', 'a'))\n"
                              "    print(1, file=open('a-whole-file', 'w'))\n");
    write_file("test_a.py", PASSING);
    assert_lacks(harness(".").out, "note:");
    cr_assert_eq(log_lines("1"), 1);
    struct run run = harness("--isolate exec");
    assert_note(&run, "pytest_sessionfinish also ran in a process");
    assert_note(&run, "is still in log;");
    run = harness("--isolate none");
    assert_note(&run, "is still in log;");
}

Test(pytest_notes, carries_the_objects_on_a_report_or_names_them)
{
    write_file("conftest.py",
               "import fractions, pathlib, pytest, threading\n"
               "@pytest.hookimpl(hookwrapper=True)\ndef pytest_runtest_makereport(item):\n"
               "    report = (yield).get_result()\n    report.lock = threading.Lock()\n"
               "    report.found = fractions.Fraction(1, 2), item\n"
               "    report.where = pathlib.Path('a/b')\n"
               "def pytest_terminal_summary(terminalreporter):\n"
               "    for r in terminalreporter.getreports('passed'):\n"
               "        print('saw', r.found[0] * 4, r.found[1].name, r.where.name)\n");
    write_file("test_a.py", PASSING);
    assert_contains(shell(PYTEST).out, "saw 2 test_passes b");
    struct run run = harness(".");
    assert_contains(run.out, "saw 2 test_passes b");
    assert_note(&run, "report.lock cannot be copied");
}

Test(pytest_notes, names_a_hook_that_computes_the_names_it_reads)
{
    write_file("conftest.py", "def pytest_sessionfinish(session):\n"
                              "    assert not getattr(session.config, 'PROBLEM'.lower(), 0)\n"
                              "def pytest_unconfigure(config):\n    getattr(config, 'other', 0)\n");
    write_file("test_a.py", "def test_a(pytestconfig):\n    pytestconfig.problem = 1\n");
    struct run run = harness(".");
    assert_note(&run, "because pytest_sessionfinish reads variables by computed names");
    assert_lacks(run.out, "pytest_unconfigure");
}
