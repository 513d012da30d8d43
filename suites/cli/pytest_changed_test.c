/* --changed on pytest suites, which it selects by function. */
#include "changed_support.h"
#include "pytest_support.h"

#include "base/memory.h"

#include <stdlib.h>

PYTEST_SUITE(pytest_changed);

static void write_project(void)
{
    write_file("conftest.py", "import pytest\nopen('starts', 'a').write('x')\n"
                              "@pytest.fixture(scope='module')\ndef model():\n"
                              "    import time; time.sleep(0.03)\n    return 'shared'\n"
                              "def pytest_sessionfinish():\n    'At the end.'; ended = 1\n");
    write_file("lib.py", "import functools\nLIMIT = 3\n"
                         "def table():\n    return [1, 2]\nTABLE = table()\n"
                         "@functools.lru_cache()\ndef cached():\n    return 10\n"
                         "def add(a, b):\n    return a + b\n"
                         "class Box:\n    def size(self):\n        return 20\n"
                         "def unused():\n    return 30\n");
    write_file("test_a.py", "import lib, pytest\n"
                            "def test_add():\n    assert lib.add(1, 2) == 3\n"
                            "def test_cached():\n    assert lib.cached()\n"
                            "def test_cached_too():\n    assert lib.cached()\n"
                            "@pytest.mark.skip\ndef test_skipped():\n    pass\n");
    write_file("test_b.py", "import lib\n"
                            "def test_box(model):\n    assert lib.Box().size()\n"
                            "def test_model(model):\n    assert model\n"
                            "def test_model_too(model):\n    assert model\n");
}

#define OF_A "test_add test_cached test_cached_too test_skipped"
#define ALL "test_add test_box test_cached test_cached_too test_model test_model_too test_skipped"

static void check_function_bodies(const char *words)
{
    write_project();
    record_uses(words);
    prepare("rm starts");
    assert_runs(words, "");
    prepare("test ! -e starts");
    replace_in("lib.py", "return 30", "more = 1\n    return 31");
    replace_in("lib.py", "LIMIT", "# A comment.\n\nLIMIT");
    assert_runs(words, "");
    replace_in("lib.py", "return 10", "return 11");
    assert_runs(words, "test_cached test_cached_too");
    replace_in("lib.py", "return 20", "return 21");
    assert_contains(assert_runs(words, "test_box").out, "because Box.size in lib.py has changed");
    replace_in("conftest.py", "'shared'", "'other'");
    assert_runs(words, "test_box test_model test_model_too");
    replace_in("test_a.py", "== 3", "== 4");
    assert_exit(assert_runs(words, "test_add"), 1);
}

Test(pytest_changed, a_body_selects_the_tests_that_ran_it)
{
    check_function_bodies("-j1");
}

ExtendedTest(pytest_changed, the_same_with_a_process_for_each_test)
{
    slow_test();
    check_function_bodies("--isolate exec");
}

ExtendedTest(pytest_changed, the_same_beside_coverage)
{
    use_plugin("pytest_cov");
    write_file("pytest.ini", "[pytest]\naddopts = --cov=.\n");
    check_function_bodies("");
}

ExtendedTest(pytest_changed, what_ran_on_import_or_gives_a_shape_selects_all)
{
    static const char *const edits[][3] = {
        {"lib.py", "LIMIT = 3", "LIMIT = 4"},
        {"lib.py", "[1, 2]", "[1, 3]"},
        {"lib.py", "lru_cache()", "lru_cache(2)"},
        {"lib.py", "class Box:", "class Box(dict):"},
        {"lib.py", "unused()", "unused(x=1)"},
        {"lib.py", "return 30", "yield 30"},
        {"conftest.py", "ended = 1", "ended = 2"},
        {"test_b.py", "import lib\n", "import lib\nN = 5\nlib.TABLE.append(N)\n"},
        {"test_b.py", "N = 5", "N = 6"},
    };
    write_project();
    record_uses("");
    for (size_t i = 0; i < ARRAY_SIZE(edits); i++) {
        replace_in(edits[i][0], edits[i][1], edits[i][2]);
        assert_exit(assert_runs("", ALL), 0);
    }
}

ExtendedTest(pytest_changed, the_shape_of_a_test_file_selects_those_that_can_see_it)
{
    write_project();
    record_uses("");
    replace_in("test_a.py", "@pytest.mark.skip\n", "N = 1\n");
    assert_runs("", OF_A);
    write_file("test_c.py", "from test_a import N\ndef test_n():\n    assert N == 1\n");
    assert_runs("", "test_n");
    replace_in("test_a.py", "N = 1", "N = 2");
    struct run run = harness("--changed");
    assert_status(run, "test_n", "failed");
}

ExtendedTest(pytest_changed, a_new_file_selects_what_it_can_affect)
{
    write_project();
    record_uses("");
    prepare("touch notes.txt .lib.py.swp && rm starts");
    assert_runs("", "");
    prepare("test ! -e starts && touch helper.py");
    assert_runs("", "");
    write_file("test_c.py", "import lib\nclass TestNew:\n    def test_it(self):\n        pass\n");
    assert_runs("", "TestNew::test_it");
    prepare("rm test_c.py");
    assert_runs("", "");
    write_file("test_d.py", "import lib\nlib.add = max\n");
    assert_runs("--test test_box", "test_box");
    struct run run = harness("--changed");
    assert_status(run, "test_add", "failed");
    assert_contains(shell("rm test_d.py; harness --changed -v").out, "test_d.py is gone");
    write_file("pytest.ini", "[pytest]\n");
    assert_runs("", ALL);
}

ExtendedTest(pytest_changed, a_new_file_may_act_without_a_call)
{
    static const char *const texts[] = {
        "URL = lib.settings.url", "X = lib.SEEN['key']",
        "def pytest_generate_tests(metafunc):\n    lib.SEEN.clear()",
        "@pytest.mark.parametrize('x', [1], ids=lib.SEEN.__getitem__)\ndef test_x(x):\n    pass"};
    write_file("lib.py", "import collections\nSEEN = collections.defaultdict(str)\n"
                         "class Settings:\n    @property\n    def url(self):\n        SEEN[1]\n"
                         "settings = Settings()\n");
    write_file("test_a.py", "import lib\ndef test_a():\n    pass\n");
    for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
        prepare("rm -f test_z.py && harness --changed");
        write_file("test_z.py",
                   xformat("import lib, pytest\n%s\ndef test_z():\n    pass\n", texts[i]));
        assert_runs("--test test_a", "test_a");
    }
}

ExtendedTest(pytest_changed, marks_that_a_hook_gives_and_installed_packages_count)
{
    write_file("conftest.py", "def pytest_collection_modifyitems(items):\n"
                              "    items[-1].add_marker('skip')\n");
    write_file("test_a.py", "import importlib.metadata, sys\n"
                            "sys.path.append('site'); list(importlib.metadata.distributions())\n"
                            "def test_a():\n    pass\ndef test_b():\n    pass\n");
    prepare("mkdir site");
    record_uses("");
    write_file("test_z.py", "def test_z():\n    pass\n");
    assert_runs("", "test_b test_z");
    prepare("mkdir site/new-1.dist-info");
    assert_runs("", "test_a test_b test_z");
}

ExtendedTest(pytest_changed, a_test_may_take_any_hook_for_itself)
{
    write_file("lib.py", "def one():\n    return 1\n");
    write_file("test_a.py", "import lib, os, pickle, sys\ndef test_a():\n"
                            "    assert not sys.getprofile() and not sys.gettrace()\n"
                            "    for tool in range(6) if hasattr(sys, 'monitoring') else ():\n"
                            "        sys.monitoring.use_tool_id(tool, 'mine')\n"
                            "    assert pickle.dumps(os.environ._data) and lib.one() == 1\n");
    record_uses("");
    replace_in("lib.py", "1", "2");
    assert_exit(assert_runs("", "test_a"), 1);
}

ExtendedTest(pytest_changed, a_typo_that_is_mended_costs_no_full_run)
{
    write_project();
    record_uses("");
    replace_in("lib.py", "return 30", "return 30 +");
    assert_exit(harness("--changed"), 2);
    assert_exit(harness("--changed"), 2);
    replace_in("lib.py", "return 30 +", "return 31");
    assert_runs("", "");
}

ExtendedTest(pytest_changed, a_test_is_forgotten_when_it_is_gone_but_not_when_it_is_not_asked_for)
{
    write_project();
    record_uses("");
    assert_runs("test_a.py", "");
    assert_runs("", "");
    replace_in("test_b.py", "def test_box", "def test_renamed");
    assert_exit(harness("--changed"), 0);
    prepare("! grep -a test_box .harness/uses/*");
}

static const char other_ways[] =
    "import inspect, multiprocessing, os, subprocess, sys, threading, types, pytest, lib\n"
    "def test_child():\n    subprocess.run([sys.executable, '-m', 'child'], cwd='sub')\n"
    "def test_copy():\n    types.FunctionType(lib.copied.__code__.replace(), {})()\n"
    "def test_data():\n    open('data.txt').read()\n"
    "def test_lazy():\n    import lazy\n    lazy.used()\n"
    "def test_optional():\n    pytest.importorskip('extra')\n"
    "def test_pool():\n    with multiprocessing.get_context('fork').Pool(1) as pool:\n"
    "        pool.apply(lib.pooled)\n"
    "def test_source():\n    assert inspect.getsource(lib.shown)\n"
    "def test_thread():\n    (t := threading.Thread(target=lib.threaded)).start(); t.join()\n"
    "def test_variable():\n    os.environ.get('MODE')\n";

ExtendedTest(pytest_changed, uses_beyond_a_plain_call_count)
{
    write_file("test_ways.py", other_ways);
    write_file("lib.py", "def copied(): 1\ndef pooled(): 2\ndef shown(): 3\ndef threaded(): 4\n");
    write_file("lazy.py", "def used(): 1\ndef unused():\n    2\n");
    prepare("mkdir sub && touch data.txt sub/child.py && touch -d '1 minute ago' *.py sub/*.py");
    unsetenv("PYTHONDONTWRITEBYTECODE");
    record_uses("");
    assert_runs("", "");
    setenv("MODE", "1", 1);
    assert_contains(harness("--changed -v").out, "because the variable MODE has changed");
    prepare("echo 1 >data.txt");
    assert_runs("", "test_data");
    prepare("echo 1 >sub/child.py");
    assert_runs("", "test_child");
    static const char *const edits[][4] = {
        {"lib.py", "(): 1", "(): 11", "test_copy"},   {"lib.py", "(): 2", "(): 22", "test_pool"},
        {"lib.py", "(): 3", "(): 33", "test_source"}, {"lib.py", "(): 4", "(): 44", "test_thread"},
        {"lazy.py", "(): 1", "(): 11", "test_lazy"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(edits); i++) {
        replace_in(edits[i][0], edits[i][1], edits[i][2]);
        struct run run = harness("--changed -v");
        assert_status(run, edits[i][3], "passed");
        assert_lacks(names_run(&run), "test_data");
    }
    replace_in("lazy.py", "    2", "    22");
    assert_runs("", "");
    replace_in("lazy.py", "    22", "    break");
    assert_exit(assert_runs("", "test_lazy"), 1);
    prepare("touch extra.py");
    struct run run = harness("--changed");
    assert_status(run, "test_optional", "passed");
}

/* The interpreters of conda-forge look for files in this way. */
ExtendedTest(pytest_changed, a_look_through_the_calls_of_an_old_glibc_counts)
{
    write_file("test_a.py",
               "import ctypes\ndef test_it():\n"
               "    status = ctypes.create_string_buffer(256)\n"
               "    assert ctypes.CDLL(None)['__xstat64'](1, b'flag', status) == -1\n");
    record_uses("");
    assert_runs("", "");
    prepare("touch flag");
    assert_exit(assert_runs("", "test_it"), 1);
}

ExtendedTest(pytest_changed, bytecode_that_is_stale_leaves_the_test_due)
{
    write_file("test_a.py", "def test_it():\n    import lib\n    assert lib.N == 1\n");
    prepare("echo 'N = 1' >lib.py && touch -d @1000.1 lib.py");
    unsetenv("PYTHONDONTWRITEBYTECODE");
    record_uses("");
    prepare(
        "echo 'N = 2' >lib.py && touch -d @1000.2 __pycache__/lib.* && touch -d @1000.3 lib.py");
    assert_contains(assert_runs("", "test_it").out, "bytecode that is older than");
    prepare("touch lib.py");
    assert_exit(assert_runs("", "test_it"), 1);
}

ExtendedTest(pytest_changed, a_suite_that_fails_at_its_end_stays_due)
{
    write_file("conftest.py",
               "def pytest_sessionfinish(session):\n    session.exitstatus = 5 + 2\n");
    write_file("test_a.py", "def test_it():\n    pass\n");
    for (int round = 0; round < 2; round++)
        assert_exit(assert_runs("", "test_it"), 1);
}
