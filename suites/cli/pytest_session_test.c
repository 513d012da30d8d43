/* The end of pytest's session, its own plugins, and its options, in each isolation mode. */
#include "base/memory.h"
#include "pytest_support.h"

#include <stdlib.h>

PYTEST_SUITE(pytest_session);

#define PYTEST "\"$VIRTUAL_ENV/bin/python3\" -m pytest "
#define PASSING "def test_passes():\n    pass\n"
#define THRICE "@pytest.mark.parametrize('n', range(3))\n"
#define IN_EACH_MODE(name, check)                         \
    Test(pytest_session, name##_when_forked)              \
    {                                                     \
        check("fork");                                    \
    }                                                     \
    ExtendedTest(pytest_session, name##_in_new_processes) \
    {                                                     \
        check("exec");                                    \
    }                                                     \
    ExtendedTest(pytest_session, name##_in_one_process)   \
    {                                                     \
        check("none");                                    \
    }

static long occurrences(const char *text, const char *part)
{
    long count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

static void check_last_hooks(const char *mode)
{
    copy_pytest_fixture("ending");
    assert_exit(shell("PROBLEM=1 " PYTEST "; status=$?; mv seen.json native.json; exit $status"),
                1);
    struct run run = shell("PROBLEM=1 harness -j2 --isolate %s --json results.json", mode);
    assert_exit(run, 1);
    assert_isolation(&run, mode);
    cr_assert_str_eq(read_file("seen.json"), read_file("native.json"));
    assert_contains(run.out, "findings [('test_operator[add]', 2), ('test_operator[div]', 2)] of "
                             "['add', 'div']");
    assert_contains(run.out, "cleaned ['add', 'div']");
    assert_lacks(run.out, "--isolate none if");
}

IN_EACH_MODE(shows_the_last_hooks_what_tests_changed, check_last_hooks)

Test(pytest_session, gives_the_last_hooks_the_true_status)
{
    copy_pytest_fixture("ending");
    struct run run = shell("FAILURE=1 harness --json results.json");
    assert_exit(run, 1);
    cr_assert_eq(json_array_size(json_object_get(run.json, "errors")), 0);
    assert_contains(read_file("seen.json"), "\"status\": 1");
}

Test(pytest_session, shows_an_exit_handler_what_tests_changed)
{
    write_file("test_a.py", "import atexit, os\nleaks = []\n"
                            "@atexit.register\ndef check():\n    if leaks:\n        os._exit(3)\n"
                            "def test_leaks():\n    leaks.append(1)\n" PASSING);
    assert_exit(shell(PYTEST), 3);
    assert_exit(harness("-j2 ."), 1);
    assert_exit(harness("-j2 --test test_passes ."), 0);
}

Test(pytest_session, names_the_hook_that_cannot_see_a_change)
{
    write_file("conftest.py",
               "import pytest\nlocks, calls, data = [], 0, bytearray()\n"
               "@pytest.fixture\ndef note():\n    global calls\n    calls += 1\n"
               "    data.append(1)\n    return locks.append\n"
               "def pytest_sessionfinish():\n    print(len(locks), calls, 'calls', data)\n");
    write_file("test_a.py", "import pytest, threading\n" THRICE
                            "def test_locks(n, note):\n    note(threading.Lock())\n");
    struct run run = harness(".");
    assert_exit(run, 0);
    assert_contains(run.out, "test_a.py::test_locks[0] changed conftest.py: locks, but "
                             "pytest_sessionfinish of conftest.py could not see that");
    cr_assert_eq(occurrences(run.out, "could not see"), 2);
    assert_contains(run.out, "changed conftest.py: data, but");
    assert_contains(run.out, "several tests changed conftest.py: calls");
    assert_contains(run.out, "0 3 calls");
    assert_contains(run.out, "use --isolate none");
}

Test(pytest_session, shows_a_shared_fixture_what_tests_gave_it)
{
    write_file("test_a.py", "import pytest\n@pytest.fixture(scope='session')\n"
                            "def problems():\n    found = []\n    yield found\n"
                            "    assert not found, f'found {found}'\n" THRICE
                            "def test_notes(n, problems):\n    problems.append(n)\n");
    share_fixtures("\"problems\"");
    struct run run = harness(".");
    assert_exit(run, 1);
    assert_contains(run.out, "found [0, 1, 2]");
}

Test(pytest_session, lets_a_hook_append_each_report_once)
{
    write_file("conftest.py", "def pytest_runtest_logreport(report):\n"
                              "    with open('log', 'a') as log:\n"
                              "        print(report.when, file=log)\n");
    write_file("test_a.py", PASSING);
    assert_exit(harness("."), 0);
    cr_assert_str_eq(read_file("log"), "setup\ncall\nteardown\n");
    prepare("rm log && harness --isolate exec");
    cr_assert_str_eq(read_file("log"), "setup\ncall\nteardown\n");
}

static void check_own_plugins(const char *mode)
{
    copy_pytest_fixture("recording");
    struct run run =
        harness("-j2 --isolate %s -- --junitxml=own.xml --durations=0 -vv -rs --sw", mode);
    assert_exit(run, 1);
    assert_isolation(&run, mode);
    const char *junit = read_file("own.xml");
    assert_contains(junit, "failures=\"2\" skipped=\"1\" tests=\"4\"");
    assert_contains(junit, "<property name=\"size\" value=\"3\"");
    assert_contains(junit, "<property name=\"build\" value=\"debug\"");
    cr_assert_eq(occurrences(junit, "<property name=\"machine\""), 1);
    assert_contains(junit, " assertions=\"7\"");
    assert_contains(junit, "-\nto stdout\n\n</system-out>");
    assert_contains(junit, "-\nto stderr\n\n</system-err>");
    assert_contains(read_file("own.log"), "logged by the first");
    assert_contains(read_file("own.log"), "logged by the second");
    cr_assert_eq(occurrences(read_file(".pytest_cache/v/cache/lastfailed"), "test_fails"), 2);
    assert_contains(read_file(".pytest_cache/v/cache/stepwise"), "test_fails_first");
    assert_contains(run.out, "UserWarning: only a warning");
    assert_contains(run.out, "call     test_recording.py::test_records");
    assert_contains(run.out, "SKIPPED [1] test_recording.py");
    cr_assert_eq(occurrences(run.out, "asked pytest to stop"), 1);
    cr_assert_eq(json_array_size(json_object_get(run.json, "errors")), 0, "%s", run.out);

    run = harness("-j2 --isolate %s -- --lf", mode);
    cr_assert_eq(test_count(&run), 2);
    cr_assert_eq(summary_count(&run, "failed"), 2);
}

IN_EACH_MODE(keeps_all_that_pytests_own_plugins_record, check_own_plugins)

ExtendedTest(pytest_session, reports_all_tests_of_one_process_after_a_crash)
{
    write_file("test_a.py", "import os\ndef test_first():\n    pass\n"
                            "def test_dies():\n    os._exit(1)\n" PASSING);
    assert_exit(harness("--isolate none -- --junitxml=own.xml"), 1);
    assert_contains(read_file("own.xml"), "failures=\"1\" skipped=\"0\" tests=\"3\"");
}

ExtendedTest(pytest_session, reports_tests_that_a_rule_gives_new_processes)
{
    write_file("test_a.py", "import pytest\n" THRICE "def test_n(n):\n    assert n != 1\n");
    write_file("harness.json", "{\"rules\": [{\"match\": \"*[1]\", \"isolate\": \"exec\"}]}");
    assert_exit(harness("-- --junitxml=own.xml"), 1);
    assert_contains(read_file("own.xml"), "failures=\"1\" skipped=\"0\" tests=\"3\"");
    prepare("rm own.xml");
    assert_exit(harness("--test 'test_n[1]' -- --junitxml=own.xml"), 1);
    assert_contains(read_file("own.xml"), "failures=\"1\" skipped=\"0\" tests=\"1\"");
}

static void check_ignored_options(const char *mode)
{
    write_file("pytest.ini", "[pytest]\naddopts = -x\n");
    write_file("test_a.py", "import pytest\n@pytest.fixture(scope='module')\ndef wide():\n"
                            "    pass\n@pytest.mark.parametrize('n', range(2))\n"
                            "def test_n(n, wide):\n    assert n\n");
    struct run run = harness("--isolate %s -- --pdb --setup-show", mode);
    assert_status(run, "test_n[1]", "passed");
    cr_assert_eq(occurrences(run.out, "ignores pytest's -x or --maxfail; use --fail-fast"), 1);
    cr_assert_eq(occurrences(run.out, "ignores pytest's --pdb; use --debug"), 1);
    assert_contains(run.out, "test_a.py::test_n[1] (fixtures used: n, wide)");
    assert_contains(run.out, "TEARDOWN M wide");
}

IN_EACH_MODE(names_ignored_options_once_and_shows_set_up, check_ignored_options)

Test(pytest_session, fails_the_run_if_a_test_asks_pytest_to_stop)
{
    write_file("test_a.py",
               "def test_stops(request):\n    request.session.shouldfail = 'no disk'\n" PASSING);
    struct run run = harness(".");
    assert_exit(run, 1);
    assert_contains(run.out, "test_a.py::test_stops asked pytest to stop (no disk)");
}

/* The objects hash by address, and the time differs in each process. */
ExtendedTest(pytest_session, runs_each_case_once_in_new_processes)
{
    write_file("test_a.py",
               "import os, pytest, random, time\n"
               "class Case:\n    def __init__(self, name):\n        self.name = name\n"
               "def note(text):\n    with open('log', 'a') as log:\n        print(text, file=log)\n"
               "@pytest.mark.parametrize('pair', {('a', 1), ('b', 1), ('c', 1)})\n"
               "def test_set(pair):\n    note('ran ' + pair[0])\n"
               "    assert 'PYTHONHASHSEED' not in os.environ\n"
               "@pytest.mark.parametrize('case', random.sample([*map(Case, 'defg')], 4))\n"
               "def test_objects(case):\n    note('ran ' + case.name)\n"
               "@pytest.mark.parametrize('name, now', [(n, time.time()) for n in 'hi'])\n"
               "def test_times(name, now):\n    note('ran ' + name)\n");
    struct run run =
        shell("unset PYTHONHASHSEED; harness -j2 --isolate exec -- --junitxml=own.xml");
    assert_exit(run, 0);
    cr_assert_eq(log_lines("ran"), 9);
    cr_assert_eq(different_log_lines("ran"), 9);
    assert_contains(read_file("own.xml"), "tests=\"9\"");
    assert_contains(run.out, "the parameters of test_a.py::test_times differ");
    cr_assert_eq(occurrences(run.out, "the parameters of"), 1);
}

Test(pytest_session, forks_beside_an_idle_event_loop_and_a_log)
{
    write_file("test_a.py",
               "import asyncio, logging, pytest, threading\n"
               "logging.getLogger('own').addHandler(logging.FileHandler('log', 'w'))\n"
               "LOOP = asyncio.new_event_loop()\nasyncio.set_event_loop(LOOP)\n"
               "@pytest.fixture(scope='module')\ndef wide():\n    print('set up')\n" THRICE
               "def test_wakes(n, wide):\n    assert asyncio.get_event_loop() is LOOP\n"
               "    done = LOOP.create_future()\n"
               "    wake = lambda: LOOP.call_soon_threadsafe(done.set_result, n)\n"
               "    threading.Timer(0.01, wake).start()\n"
               "    assert LOOP.run_until_complete(done) == n\n"
               "    LOOP.close()\n    logging.getLogger('own').error('woke')\n");
    struct run run = harness("-j1 --no-capture");
    assert_exit(run, 0);
    assert_isolation(&run, "fork");
    cr_assert_eq(log_lines("woke"), 3);
    cr_assert_eq(occurrences(run.out, "set up\n"), 1, "%s", run.out);
}

Test(pytest_session, runs_the_command_that_reruns_a_text_doctest)
{
    write_file("test_guide.txt", ">>> 1 + 1\n3\n");
    write_file("pytest.ini", "[pytest]\n");
    struct run run = harness(" ");
    assert_status(run, "test_guide.txt", "failed");
    write_file("out", run.out);
    assert_exit(shell("eval \"$(sed -n 's/^ *rerun: //p' out)\""), 1);
}

ExtendedTest(pytest_session, lets_the_garbage_collector_see_what_was_imported)
{
    write_file("conftest.py", "from gc import get_referrers\n");
    write_file("test_a.py",
               "import gc, pickle, weakref, conftest\n"
               "class Ring:\n"
               "    collect = gc.collect\n"
               "    def __init__(self): self.next = self\n"
               "rings = [Ring()]\n"
               "def test_referrers(): assert rings in conftest.get_referrers(rings[0])\n"
               "def test_objects(): assert any(each is rings for each in gc.get_objects())\n"
               "def test_pickles(): assert pickle.loads(pickle.dumps(gc.collect)) is gc.collect\n"
               "def test_collects():\n"
               "    ring = weakref.ref(rings.pop())\n"
               "    Ring().collect()\n"
               "    assert ring() is None\n");
    struct run run = harness(".");
    assert_exit(run, 0);
    cr_assert_eq(summary_count(&run, "passed"), 4);
}

/* The rest needs a newer pytest than Debian's. */

ExtendedTest(pytest_session, fails_the_test_whose_garbage_warns)
{
    use_plugins_of_conda_forge();
    write_file("pytest.ini", "[pytest]\nfilterwarnings = error\n");
    write_file("test_a.py",
               "def test_leaks():\n    box = [open(__file__)]\n    box.append(box)\n" PASSING);
    struct run run = harness(".");
    assert_ending(run, "test_leaks", "failed", "PytestUnraisableExceptionWarning");
    assert_status(run, "test_passes", "passed");
    assert_exit(harness("--isolate none"), 1);
}

ExtendedTest(pytest_session, lets_a_rerun_clear_a_failed_subtest)
{
    use_plugins_of_conda_forge();
    write_file("test_a.py", "import pytest\ntries = []\n@pytest.mark.flaky(reruns=1)\n"
                            "@pytest.mark.parametrize('needed', [2, 9])\n"
                            "def test_tries(subtests, needed):\n    tries.append(needed)\n"
                            "    with subtests.test('a'):\n"
                            "        assert tries.count(needed) >= needed\n");
    const char *modes[] = {"fork", "exec", "none"};
    for (size_t i = 0; i < ARRAY_SIZE(modes); i++) {
        struct run run = harness("--isolate %s -- --cache-clear", modes[i]);
        assert_status(run, "test_tries[2]", "passed");
        assert_ending(run, "test_tries[9]", "failed", "assert 2 >= 9");
        assert_contains(read_file(".pytest_cache/v/cache/lastfailed"), "test_tries[9]");
        assert_lacks(read_file(".pytest_cache/v/cache/lastfailed"), "test_tries[2]");
    }
    assert_exit(harness("--test 'test_tries[2]'"), 0);
    assert_exit(harness("--test 'test_tries[2]' -- --fail-on-flaky"), 1);
}

ExtendedTest(pytest_session, limits_only_the_body_with_func_only)
{
    use_plugins_of_conda_forge();
    write_file("test_a.py",
               "import pytest, time\n@pytest.fixture\ndef slow():\n"
               "    time.sleep(2.5)\n    yield\n    open('log', 'a').write('down\\n')\n"
               "@pytest.mark.timeout(0.1, func_only=True)\n"
               "def test_stuck(slow):\n    time.sleep(600)\n");
    struct run run = harness(".");
    assert_ending(run, "test_stuck", "failed", "Timeout");
    cr_assert_eq(log_lines("down"), 1);
}

ExtendedTest(pytest_session, keeps_the_folders_that_the_retention_policy_asks_for)
{
    use_plugins_of_conda_forge();
    write_file("pytest.ini", "[pytest]\ntmp_path_retention_policy = failed\n");
    write_file("test_a.py", "import pytest\n" THRICE "def test_n(n, tmp_path):\n"
                            "    (tmp_path / f'file{n}').touch()\n    assert n != 1\n");
    assert_exit(shell("mkdir .kept && PYTEST_DEBUG_TEMPROOT=$PWD/.kept harness"), 1);
    cr_assert_str_eq(shell("find .kept -name 'file*' -printf '%%f\\n' | sort -u").out, "file1\n");
}

ExtendedTest(pytest_session, keeps_the_snapshots_of_syrupy)
{
    use_conda_environment("syrupy python=3.13 pytest=8 syrupy");
    setenv("PYTEST_ADDOPTS", "-p syrupy", 1);
    setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1", 1);
    const char *modes[] = {"fork", "exec", "none"};
    for (size_t i = 0; i < ARRAY_SIZE(modes); i++) {
        write_file("test_a.py",
                   "import pytest\n" THRICE "def test_n(n, snapshot):\n    assert snapshot == n\n");
        prepare("rm -rf __snapshots__ __pycache__ && harness -j2 --isolate %s -- --snapshot-update "
                "&& " PYTEST,
                modes[i]);
        const char *all = read_file("__snapshots__/test_a.ambr");
        assert_exit(harness("--isolate %s --test 'test_n[1]' -- --snapshot-update", modes[i]), 0);
        cr_assert_str_eq(read_file("__snapshots__/test_a.ambr"), all);
        prepare("sed -i 's/range(3)/[0, 1]/' test_a.py");
        struct run run = harness("-j2 --isolate %s", modes[i]);
        assert_exit(run, 1);
        assert_contains(run.out, "1 snapshot unused");
    }
}
