/* --watch, in a real terminal. */
#include "scripts.h"

#include "base/memory.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <termios.h>
#include <time.h>
#include <unistd.h>

CLI_SUITE(watch);

static struct {
    int master, slave;
    struct run run;
    char *screen;
    size_t seen;
} terminal;

/* The project is the folder p, so that the test's own files are not in it. */
static void start_watching(const char *words)
{
    terminal.master = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC | O_NONBLOCK);
    cr_assert(terminal.master >= 0 && unlockpt(terminal.master) == 0);
    const char *name = ptsname(terminal.master);
    terminal.slave = open(name, O_RDWR | O_NOCTTY | O_CLOEXEC);
    terminal.screen = "";
    terminal.run =
        shell_start("cd p && TERM=xterm NO_COLOR=1 exec setsid -wc harness --watch -v %s "
                    "<%s >%s 2>&1",
                    words, name, name);
}

static void type(const char *keys)
{
    cr_assert_eq(write(terminal.master, keys, strlen(keys)), (ssize_t)strlen(keys));
}

/* Returns what the screen has got since the last call, up to the text. */
static const char *await(const char *text)
{
    time_t end = time(NULL) + PATIENCE_SECONDS;
    const char *found;
    while (!(found = strstr(terminal.screen + terminal.seen, text))) {
        char bytes[4096];
        ssize_t count = read(terminal.master, bytes, sizeof bytes);
        if (count > 0)
            terminal.screen = xformat("%s%.*s", terminal.screen, (int)count, bytes);
        else
            usleep(5000);
        cr_assert_lt(time(NULL), end, "no \"%s\" after:\n%s", text, terminal.screen);
    }
    size_t start = terminal.seen;
    terminal.seen = (size_t)(found - terminal.screen) + strlen(text);
    return xstrndup(terminal.screen + start, terminal.seen - start);
}

/* Returns the next run's output. */
static const char *await_run(void)
{
    await("==== ");
    return await("q quits");
}

static int quit_with(const char *key)
{
    struct termios state;
    type(key);
    shell_wait(&terminal.run);
    cr_expect(tcgetattr(terminal.slave, &state) == 0 && state.c_lflag & ICANON &&
              state.c_lflag & ECHO);
    cr_expect_eq(survivors(PATIENCE_SECONDS), 0);
    return terminal.run.status;
}

/* As many editors do it. A run so never sees half of it. */
static void save(const char *path, const char *line)
{
    prepare("echo '%s' >new && mv new 'p/%s'", line, path);
}

static void write_two_tests(void)
{
    write_script("p/a", "grep good a.txt");
    write_script("p/b", "date +%N >out.txt; grep good data/b.txt");
    prepare("cd p && mkdir data && echo good >a.txt && echo good >data/b.txt");
}

Test(watch, a_save_runs_what_changed_and_keys_run_more)
{
    write_two_tests();
    start_watching("a b");
    assert_contains(await_run(), "2 passed, 0 failed");
    save("data/b.txt", "bad");
    assert_contains(await_run(), "0 passed, 1 failed");
    /* Neither this file nor the one that the failing test writes may start a run. */
    save("README", "");
    prepare("echo too >>p/a.txt");
    const char *output = await_run();
    assert_contains(output, "a.txt has changed");
    assert_contains(output, "1 passed, 1 failed");
    type("f");
    assert_contains(await_run(), "0 passed, 1 failed");
    prepare("rm -r p/data && mkdir p/data");
    save("data/b.txt", "good");
    while (!strstr(await_run(), "1 passed, 0 failed"))
        continue;
    save("data/b.txt", "good again");
    assert_contains(await_run(), "data/b.txt has changed");
    type("a");
    assert_contains(await_run(), "2 passed, 0 failed");
    cr_expect_eq(quit_with("q"), 0);
}

Test(watch, an_edit_during_a_run_brings_another)
{
    write_script("p/a", "grep good a.txt && : >../started && while test -e ../hold; do "
                        "sleep 0.01; done");
    prepare("echo good >p/a.txt && : >hold");
    start_watching("a");
    wait_for_file("started");
    prepare("echo bad >p/a.txt && rm hold");
    assert_contains(await_run(), "1 passed, 0 failed");
    assert_contains(await_run(), "0 passed, 1 failed");
    cr_expect_eq(quit_with("q"), 1);
}

Test(watch, ctrl_c_ends_a_run_and_gives_the_terminal_back)
{
    write_script("p/a", ": >../started; sleep 1000");
    start_watching("a");
    wait_for_file("started");
    cr_expect_eq(quit_with("\003"), 128 + SIGINT);
    await("stopped early by SIGINT");
}

Test(watch, it_sleeps_while_nothing_changes)
{
    write_two_tests();
    struct run run = shell_start("cd p && exec harness --watch a b >log.txt");
    wait_until("grep -qs watching p/log.txt");
    /* A process that polled would never keep the same count. */
    wait_until("count() { grep ^voluntary /proc/%d/status; }; "
               "before=$(count); sleep 0.5; test \"$before\" = \"$(count)\"",
               run.pid);
    cr_expect_str_eq(shell("grep -c ^==== p/log.txt").out, "1\n");
    kill(run.pid, SIGTERM);
    shell_wait(&run);
    assert_exit(run, 128 + SIGTERM);
}

Test(watch, a_mistake_in_the_command_ends_it)
{
    assert_exit(shell("harness --watch nowhere"), 2);
    assert_contains(shell("harness --watch --debug").err, "give one of them");
}

ExtendedTest(watch, new_test_files_are_found)
{
    require("/usr/bin/python3 -c 'import pytest'", "pytest");
    setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1", 1);
    prepare("mkdir p && echo 'def test_old(): pass' >p/test_a.py");
    start_watching("--python /usr/bin/python3");
    assert_contains(await_run(), "1 passed, 0 failed");
    prepare("mkdir p/more && echo 'def test_new(): pass' >new && mv new p/more/test_b.py");
    assert_lacks(await("PASS    more/test_b.py::test_new"), "test_old");
    await("q quits");
    cr_expect_eq(quit_with("q"), 0);
}

static void save_source(const char *status)
{
    prepare("touch mark");
    write_file("new", xformat("int main(void) { return %s; }\n", status));
    wait_until("touch new && test new -nt mark");
    prepare("mv new p/unit.c");
}

ExtendedTest(watch, it_builds_first_and_outlasts_a_broken_build)
{
    require("command -v cmake", "CMake");
    prepare("mkdir p");
    write_file("p/CMakeLists.txt",
               "cmake_minimum_required(VERSION 3.22)\nproject(p C)\nenable_testing()\n"
               "add_executable(unit unit.c)\nadd_test(NAME unit COMMAND unit)\n");
    save_source("(");
    prepare("cmake -S p -B build");
    start_watching("../build");
    assert_contains(await_run(), "cannot build");
    save_source("1");
    assert_contains(await_run(), "0 passed, 1 failed");
    save_source("0 +");
    assert_contains(await_run(), "error: expected");
    save_source("0");
    assert_contains(await_run(), "1 passed, 0 failed");
    prepare("mv build away");
    save_source("7");
    assert_contains(await_run(), "harness: ");
    prepare("mv away build");
    await("exited with status 7");
    await("q quits");
    cr_expect_eq(quit_with("q"), 1);
}
