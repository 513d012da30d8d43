/* A fork must not show. What it would lose is put back, or else the start or the set-up that made
 * it is repeated for each test. So is set-up that does something outside its memory. */
#include "pytest_support.h"

#include "base/memory.h"

#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>

CLI_SUITE(fork_state);
PYTEST_SUITE(fork_state_python);

/* A kind of set-up in fixtures/fork/set_up_gtest.cc. Without a reason, tests are forked from it. */
struct kind {
    const char *name, *reason;
};

static const struct kind states[] = {
    {"thread", "it has 2 threads"},
    {"child", "it has a child process"},
    {"alarm", "it has a timer"},
    {"timer", "it has a timer"},
    {"pending", "it has signal"},
    {"flock", "it holds a lock on /"},
    {"read_lock", "it holds a lock on /"},
    {"file_signals", "it waits for signals about /"},
    {"mlockall", "it locks memory"},
    {"dontfork", "it marks memory that a fork does not copy"},
    {"wipeonfork", "it marks memory that a fork does not copy"},
    {"shared_memory", "its tests would share writable memory"},
    {"semaphore_undo", "a System V semaphore"},
    {"proc_self", "it keeps /proc/"},
    {"redirected", "it redirects its output to /dev/null"},
    {"mlock", NULL},
    {"death_signal", NULL},
    {"subreaper", NULL},
    {"copied_output", NULL},
    {"copied_input", NULL},
    {"standard_input", NULL},
    {"brief_thread", NULL},
};

static const struct kind effects[] = {
    {"stream", "it writes made."},
    {"open", "it writes made."},
    {"mkdir", "it makes made."},
    {"mkstemp", "it writes made-"},
    {"remove", "it removes input."},
    {"rename", "it renames input."},
    {"symlink", "it makes made."},
    {"chmod", "it changes input."},
    {"truncate", "it writes input."},
    {"system_call", "it changes made."},
    {"early_log", "it writes to a file or a pipe."},
    {"temporary_file", "it leaves a temporary file named left."},
    {"program", "it runs another program."},
    {"signal", "it sends a signal to another process."},
    {"bind", "it binds a socket to made."},
    {"connect", "it connects to ../listener."},
    {"sendto", "it sends data to ../listener."},
    {"system_v", "it uses System V shared memory."},
    {"named_semaphore", "it uses the semaphore /harness-test-"},
    {"print", NULL},
    {"null", NULL},
    {"read", NULL},
    {"failed_calls", NULL},
    {"removed_temporary_file", NULL},
    {"own_pipe", NULL},
    {"bytecode", NULL},
};

static void require_gtest(void)
{
    require("test -x $FIXTURES/fork/set_up.suite", "GoogleTest");
}

static void expect_kind(const struct kind *kind, const struct run *run)
{
    cr_assert_eq(run->status, 0, "%s:\n%s%s", kind->name, run->out, run->err);
    json_t *results = read_json(xformat("%s/results.json", kind->name));
    const char *output = text_of(json_array_get(json_object_get(results, "tests"), 1), "output");
    cr_expect(strstr(output, kind->reason ? "on its own" : "in a fork"), "%s: %s\n%s", kind->name,
              output, run->out);
    cr_expect(!kind->reason || strstr(run->out, kind->reason), "%s:\n%s", kind->name, run->out);
}

static struct run start_kind(const char *suite, const struct kind *kind, const char *variables)
{
    return shell_start("export KIND=%s %s && rm -rf $KIND && mkdir $KIND && cd $KIND && "
                       "printf abc >input && harness -j1 --json results.json %s",
                       kind->name, variables, suite);
}

/* Runs them side by side, each in a folder of its own. */
static void expect_kinds(const char *suite, const struct kind *kinds, size_t count)
{
    struct run *runs = xcalloc(count, sizeof *runs);
    for (size_t i = 0; i < count; i++)
        runs[i] = start_kind(suite, &kinds[i], "");
    for (size_t i = 0; i < count; i++)
        shell_wait(&runs[i]);
    for (size_t i = 0; i < count; i++) {
        /* On a busy machine, a quick set-up is too small a share of the time to be explained. */
        if (kinds[i].reason && !strstr(runs[i].out, "note: ")) {
            runs[i] = start_kind(suite, &kinds[i], "SLOWLY=1");
            shell_wait(&runs[i]);
        }
        expect_kind(&kinds[i], &runs[i]);
    }
}

static void expect_effects(const char *suite)
{
    struct sockaddr_un address = {AF_UNIX, "listener"};
    int listener = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    cr_assert_eq(bind(listener, (struct sockaddr *)&address, sizeof address), 0);
    expect_kinds(suite, effects, ARRAY_SIZE(effects));
}

Test(fork_state, state_from_before_main_is_restored_or_causes_the_fallback)
{
    require_gtest();
    setenv("AT_START", "1", 1);
    expect_kinds("$FIXTURES/fork/set_up.suite", states, ARRAY_SIZE(states));
}

Test(fork_state, state_from_set_up_is_restored_or_not_shared)
{
    require_gtest();
    expect_kinds("$FIXTURES/fork/set_up.suite", states, ARRAY_SIZE(states));
}

Test(fork_state, set_up_is_shared_unless_it_reaches_outside)
{
    require_gtest();
    expect_effects("$FIXTURES/fork/set_up.suite");
}

static void expect_effects_when_built_with(const char *flags)
{
    slow_test();
    require_gtest();
    prepare("g++ -std=c++17 %s $SOURCE/suites/fixtures/fork/set_up_gtest.cc -o built "
            "-lgtest_main -lgtest -pthread",
            flags);
    expect_effects("../built");
}

ExtendedTest(fork_state, effects_are_seen_in_a_fortified_build_with_long_offsets)
{
    expect_effects_when_built_with("-O1 -D_FORTIFY_SOURCE=2 -D_FILE_OFFSET_BITS=64");
}

ExtendedTest(fork_state, effects_are_seen_under_address_sanitizer)
{
    expect_effects_when_built_with("-fsanitize=address");
}

Test(fork_state, a_start_that_reads_its_worker_serves_no_other)
{
    require_gtest();
    setenv("AT_START", "1", 1);
    setenv("KIND", "worker", 1);
    struct run run = harness("-j2 $FIXTURES/fork/set_up.suite");
    assert_exit(run, 0);
    assert_isolation(&run, "fork");
    assert_contains(read_file("results.json"), "worker 0");
    assert_contains(read_file("results.json"), "worker 1");
}

Test(fork_state, the_agent_does_not_call_fakes_of_libc)
{
    require_gtest();
    struct run run = harness("-j2 $FIXTURES/fork/fakes.suite");
    assert_exit(run, 1);
    assert_status(run, "Fakes.are_in_place", "passed");
    assert_status(run, "Fakes.get_no_other_calls", "passed");
    assert_status(run, "Fakes.let_a_test_fail", "failed");
    assert_isolation(&run, "fork");
}

static void write_preload_test(void)
{
    write_file("test_preload.py",
               "import os, subprocess\n"
               "def test_sees_only_its_own():\n"
               "    wanted = os.environ.get('WANTED')\n"
               "    assert os.environ.get('LD_PRELOAD') == wanted\n"
               "    child = subprocess.check_output('env', text=True)\n"
               "    assert 'HARNESS_AGENT' not in child and 'harness-agent' not in child\n"
               "    assert wanted is None or f'LD_PRELOAD={wanted}\\n' in child\n");
}

Test(fork_state_python, tests_see_the_users_own_preload)
{
    write_preload_test();
    assert_exit(shell("env -u LD_PRELOAD harness ."), 0);
    setenv("ASAN_OPTIONS", "verify_asan_link_order=0", 1); /* harness itself may have ASan. */
    assert_exit(shell("LD_PRELOAD=libm.so.6 WANTED=libm.so.6 harness ."), 0);
}

Test(fork_state_python, a_launcher_may_add_to_the_preload_or_drop_it)
{
    write_preload_test();
    write_file(
        "adds",
        "#!/bin/sh\nLD_PRELOAD=libm.so.6:$LD_PRELOAD exec $VIRTUAL_ENV/bin/python3 \"$@\"\n");
    write_file("drops", "#!/bin/sh\nunset LD_PRELOAD\nexec $VIRTUAL_ENV/bin/python3 \"$@\"\n");
    prepare("chmod +x adds drops");
    assert_exit(shell("env -u LD_PRELOAD WANTED=libm.so.6 harness --python ./adds ."), 0);
    assert_exit(shell("harness --python ./drops ."), 0);
}

/* Each statement is the set-up of a module. Its tests are forks of it only if it is harmless. */
static void expect_python_set_up(const char *const statements[][2], size_t count)
{
    for (size_t i = 0; i < count; i++)
        write_file(xformat("test_%zu.py", i),
                   xformat("import logging, os, pathlib, pytest, sqlite3, subprocess, tempfile\n"
                           "@pytest.fixture(scope='module')\n"
                           "def owner(ends):\n"
                           "    %s\n"
                           "    return os.getpid()\n"
                           "def test_one(owner): pass\n"
                           "def test_two(owner): pass\n"
                           "def test_three(owner):\n"
                           "    print('on its own' if owner == os.getpid() else 'in a fork')\n",
                           statements[i][0]));
    struct run run = harness("-j1 .");
    assert_exit(run, 0);
    for (size_t i = 0; i < count; i++) {
        json_t *test = test_named(&run, xformat("test_%zu.py::test_three", i));
        cr_expect(strstr(text_of(test, "output"), statements[i][1]), "%s: %s", statements[i][0],
                  text_of(test, "output"));
    }
}

Test(fork_state_python, a_fixture_is_shared_unless_it_reaches_outside)
{
    static const char *const statements[][2] = {
        {"os.makedirs('made', exist_ok=True); os.rmdir('made')", "on its own"},
        {"pathlib.Path('made.txt').touch()", "on its own"},
        {"sqlite3.connect('made.db').close()", "on its own"},
        {"subprocess.run('true')", "on its own"},
        {"tempfile.mkdtemp()", "on its own"},
        {"import compiled", "in a fork"},
        {"print('x'); logging.getLogger('x').error('x')", "in a fork"},
        {"tempfile.TemporaryDirectory().cleanup(); tempfile.TemporaryFile().close()", "in a fork"},
        {"sqlite3.connect(':memory:').execute('create table t (x)')", "in a fork"},
    };
    unsetenv("PYTHONDONTWRITEBYTECODE");
    write_file("compiled.py", "");
    write_file("conftest.py", "import pytest\n"
                              "@pytest.fixture(scope='session')\n"
                              "def ends(): pass\n");
    expect_python_set_up(statements, ARRAY_SIZE(statements));
}

Test(fork_state_python, a_descriptor_that_the_user_shares_is_an_obstacle_only_when_used)
{
    static const char *const statements[][2] = {
        {"pass", "in a fork"},
        {"os.read(ends[0], 1)", "on its own"},
        {"os.write(ends[1], b'x'); os.read(ends[0], 1)", "on its own"},
        {"os.pipe()", "on its own"},
    };
    write_file("harness.json",
               "{\"rules\": [{\"match\": \"*\", \"shared_fixtures\": [\"ends\"]}]}");
    write_file("conftest.py", "import os, pytest\n"
                              "@pytest.fixture(scope='session')\n"
                              "def ends():\n"
                              "    pair = os.pipe()\n"
                              "    os.write(pair[1], b'x' * 100)\n"
                              "    return pair\n");
    expect_python_set_up(statements, ARRAY_SIZE(statements));
}
