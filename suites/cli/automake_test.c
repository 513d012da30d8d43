/* Automake's build folders, and harness as its LOG_DRIVER. `make check` is the oracle. */
#include "scripts.h"

#include "base/memory.h"

#include <stdlib.h>

CLI_SUITE(automake);

/* `folder` is where to configure. */
static void configure(const char *folder, const char *makefiles, const char *rules)
{
    write_file("configure.ac",
               xformat("AC_INIT([p], [1])\nAM_INIT_AUTOMAKE([foreign])\nAC_PROG_AWK\n"
                       "AC_REQUIRE_AUX_FILE([tap-driver.sh])\n"
                       "AM_CONDITIONAL([NEVER], [false])\n"
                       "AC_CONFIG_FILES([Makefile %s])\nAC_OUTPUT\n",
                       makefiles));
    write_file("Makefile.am", rules);
    unsetenv("MAKEFLAGS");
    prepare(
        "aclocal && autoconf && automake --add-missing && top=$(realpath -m --relative-to=%s .) && "
        "mkdir -p %s && cd %s && $top/configure",
        folder, folder, folder);
}

static void provide(const char *fixture, const char *path)
{
    require(xformat("cp \"$FIXTURES\"/%s.suite %s", fixture, path), fixture);
}

static void assert_verdicts_of_make(const struct run *run, const char *folder)
{
    const char *lines =
        shell("make -k -C %s check | sed -nE 's,^([A-Z]+): (.*/)?([^ ]+)$,\\3 \\1,p'", folder).out;
    size_t count = 0;
    char name[64], word[16];
    for (int length; sscanf(lines, "%63s %15s%n", name, word, &length) == 2;
         lines += length, count++) {
        const char *status = text_of(test_named(run, name), "status");
        const char *words = strcmp(status, "passed") == 0    ? " PASS "
                            : strcmp(status, "skipped") == 0 ? " SKIP "
                            : strcmp(status, "xfailed") == 0 ? " XFAIL "
                                                             : " FAIL XPASS ERROR ";
        cr_expect(strstr(words, xformat(" %s ", word)), "%s is %s, not %s", name, status, word);
    }
    cr_expect_eq(count, test_count(run));
}

Test(automake, a_build_folder_gives_the_verdicts_of_make_check)
{
    write_script("status.sh", "exit $STATUS");
    write_script("crash", "kill -SEGV $$");
    write_script("sub/deep.test",
                 "test \"$0\" = ../../sub/deep.test && test -f \"$srcdir/deep.test\"");
    write_script("off/never", "exit 1");
    write_file("compiled.in", "test \"$FLAG $EXPORTED $QUOTED\" = 'on yes a b' && echo >&9\n");
    write_file("sub/Makefile.am", "TESTS = deep.test\ncheck-local:\n");
    write_file("off/Makefile.am", "TESTS = never\n");
    prepare("for n in 0 1 77 99; do ln status.sh is$n; ln status.sh expects$n; done");
    configure("build", "sub/Makefile off/Makefile",
              "SUBDIRS = sub\nif NEVER\nSUBDIRS += off\nendif\n"
              "XFAIL_TESTS = expects0 expects1 expects77 expects99 crash\n"
              "TESTS = is0 is1 is77 is99 $(XFAIL_TESTS) compiled.in\n"
              "TEST_EXTENSIONS = .in\nIN_LOG_COMPILER = env\nAM_IN_LOG_FLAGS = FLAG=on sh\n"
              "AM_TESTS_ENVIRONMENT = export STATUS=`echo $$f | tr -dc 0-9`; QUOTED='a b'\n"
              "AM_TESTS_FD_REDIRECT = 9>&2\nexport EXPORTED = yes\n");
    const char *before = shell("find * -type f | sort | xargs stat -c '%%n %%y'").out;
    assert_contains(shell("harness list").out, "build/sub/deep.test::deep.test\n");
    cr_expect_str_eq(shell("find * -type f | sort | xargs stat -c '%%n %%y'").out, before);
    struct run run = harness(" ");
    assert_exit(run, 1);
    assert_status(run, "is77", "skipped");
    assert_status(run, "compiled.in", "passed");
    assert_status(run, "deep.test", "passed");
    assert_contains(run.out, "harness does not run the check-local of sub/Makefile");
    assert_verdicts_of_make(&run, "build");
    cr_expect_str_eq(shell("harness list build/sub").out, "build/sub/deep.test::deep.test\n");
    cr_expect_str_eq(shell("harness list --test is1::is1").out, "build/is1::is1\n");
}

Test(automake, programs_of_a_framework_are_forked_in_their_environment)
{
    provide("c_frameworks/cmocka", "unit");
    provide("faults/faults_gtest", "unlisted");
    write_file("test_binding.py", "def test_one(): pass\n");
    configure(".", "",
              "TESTS = unit unbuilt\nXFAIL_TESTS = unbuilt\nAM_TESTS_ENVIRONMENT = FAULTS=1\n");
    struct run run =
        harness("--filter '*/passes' --filter '*exit_zero' --filter unbuilt --filter test_one");
    assert_status(run, "unit::faults/passes", "passed");
    assert_status(run, "unit::faults/calls_exit_zero", "crashed");
    assert_ending(run, "unbuilt", "failed", "--build builds the tests");
    assert_status(run, "test_one", "passed");
    assert_contains(run.out, "passed over 1 suite that `make check` does not run: unlisted");
    assert_lacks(run.out, "a new process for each test");
    assert_exit(harness("--isolate exec --test faults/passes"), 0);
}

Test(automake, other_drivers_give_their_own_verdicts)
{
    write_script("good.test", "echo 1..2; echo ok 1 - first; echo 'not ok 2 # TODO'; exit 3");
    write_script("bad.test", "echo 1..2; echo ok 1; echo 'not ok 2 - second'; echo why >&2");
    write_script("idle.test", "echo '1..0 # SKIP'");
    provide("c_frameworks/glib", "unit");
    configure(".", "",
              "TESTS = good.test bad.test idle.test unit\n"
              "LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(srcdir)/tap-driver.sh\n"
              "TEST_LOG_DRIVER = $(LOG_DRIVER)\nAM_TEST_LOG_DRIVER_FLAGS = --ignore-exit\n");
    struct run run = harness(" ");
    assert_status(run, "good.test", "passed");
    assert_ending(run, "bad.test", "failed", "FAIL: bad.test 2 - second");
    assert_contains(text_of(test_named(&run, "bad.test"), "output"), "why");
    cr_expect_eq(json_array_size(json_object_get(test_named(&run, "bad.test"), "points")), 2);
    assert_status(run, "idle.test", "skipped");
    assert_status(run, "unit::/order/victim", "passed");
}

Test(automake, a_test_gets_the_variables_of_its_own_rule)
{
    write_script("own.test", "test \"$MODE $OUT $TOP $GOAL\" = 'strict own.out top check'");
    write_script("usual.test", "test \"$MODE $OUT\" = ' usual.out'");
    write_file("flags.sh", "false; true\n");
    write_script("sub/deep", "test \"$TOP $GOAL $MODE $LOG\" = 'top check pattern log'");
    write_file("sub/Makefile.am", "TESTS = deep\nd%.log: export MODE = pattern\n"
                                  "test-suite.log: export LOG = log\n");
    configure(".", "sub/Makefile",
              "SUBDIRS = sub\nTESTS = own.test usual.test flags.sh\nTEST_EXTENSIONS = .test .sh\n"
              "SH_LOG_COMPILER = sh\nAM_TESTS_ENVIRONMENT = export OUT=$(@:.log=.out);\n"
              "export TOP = top\n$(firstword check): export GOAL = check\n"
              "own.log: export MODE = strict\nflags.log: SH_LOG_FLAGS = -e\n"
              "usual.log: input\ninput:\n\ttouch input\n");
    struct run run = harness(" ");
    assert_contains(run.out, "3 passed, 1 failed");
    prepare("test ! -e input && test ! -e own.log");
    assert_verdicts_of_make(&run, ".");
}

Test(automake, what_else_make_check_would_do_is_named)
{
    write_script("made.in", "exit 0");
    write_file("stamp-m", "");
    configure(".", "",
              "TESTS = made.test\nmade.test: middle\n\tcp middle $@\nmiddle: made.in\n\tcp made.in "
              "middle\n"
              "middle: stamp-m\nmade.log: input\ninput:\n\ttouch input\ncheck: lint\nlint:\n");
    assert_contains(shell("harness").out, "out of date: made.test, input;");
    prepare("harness --build && test -e input && touch -d tomorrow stamp-m");
    struct run run = shell("harness");
    assert_contains(run.out, "harness does not run the lint of Makefile");
    assert_lacks(run.out, "out of date");
    prepare("touch -d tomorrow made.in Makefile.am");
    assert_contains(shell("harness").out, "out of date: Makefile, made.test;");
}

Test(automake, as_a_log_driver_harness_starts_and_judges_a_test_as_others_do)
{
    provide("faults/faults_gtest", "unit");
    write_script("starts", "test $0 = ./starts && echo >&9 && read -r line <&8 && echo kept >&7");
    write_script("points", "echo 1..2; echo ok 1 - good; echo 'not ok 2 - bad'");
    write_script("short", "echo 1..2; echo ok 1 - only");
    write_script("plans", "echo 1..1; echo ok; echo 1..1; echo ok");
    write_script("bails", "echo 'Bail out!'");
    configure(".", "",
              "TESTS = unit starts points short plans bails\nLOG_DRIVER = harness\n"
              "AM_TESTS_FD_REDIRECT = 9>&2 8<Makefile 7>>notes\n"
              "export GTEST_FILTER = faults.passes\n");
    cr_expect_str_eq(shell("make check | grep -E '^[A-Z]+: '").out,
                     "PASS: unit faults.passes\nPASS: starts\nPASS: points good\n"
                     "FAIL: points bad\nPASS: short only\nFAIL: short\nPASS: plans\nFAIL: bails\n");
    cr_expect_str_eq(read_file("notes"), "kept\n");
    assert_contains(read_file("short.log"), "rerun: make check TESTS=short\n");
}

Test(automake, the_order_that_a_makefile_asks_for_holds)
{
    write_script("makes.test", "sleep 0.1; touch made");
    write_script("needs.test", "rm made");
    write_script("sub/makes", "sleep 0.1; touch made");
    write_file("sub/needs", "rm made\n");
    write_script("sub/hard", "exit 99");
    write_file("sub/Makefile.am", "AUTOMAKE_OPTIONS = serial-tests\nTESTS_ENVIRONMENT = $(SHELL)\n"
                                  "TESTS = makes needs hard\nXFAIL_TESTS = hard\n");
    configure(".", "sub/Makefile",
              "SUBDIRS = sub\nTESTS = needs.test makes.test\nneeds.log: makes.log\n");
    assert_contains(shell("harness -j8").out, "4 passed, 0 failed, 1 skipped");
    prepare("make check");
    prepare("echo 'not a rule' >>Makefile");
    struct run run = shell("harness");
    assert_exit(run, 2);
    assert_contains(run.err, "missing separator");
}

Test(automake, as_a_log_driver_harness_gives_a_result_for_each_test)
{
    provide("c_frameworks/glib", "unit");
    provide("c_frameworks/cmocka", "known");
    write_script("skips", "exit 77");
    write_script("hard", "exit 99");
    write_script("surprises", "exit 0");
    write_file("script.sh", "exit 0\n");
    configure(
        ".", "",
        "TESTS = unit known skips hard surprises script.sh\nXFAIL_TESTS = known hard surprises\n"
        "LOG_DRIVER = harness\nAM_LOG_DRIVER_FLAGS = -j2\n"
        "TEST_EXTENSIONS = .sh\nSH_LOG_DRIVER = harness\nSH_LOG_COMPILER = sh\n");
    struct run run = shell("make -j2 check");
    assert_exit(run, 2);
    static const char *const lines[] = {"\nPASS: unit /order/victim\n",
                                        "\nFAIL: unit /own/compares\n",
                                        "\nSKIP: unit /own/skips\n",
                                        "\nXFAIL: unit /own/is_incomplete\n",
                                        "\nPASS: unit /odd/new\\nline\n",
                                        "\nXFAIL: known own/compares\n",
                                        "\nSKIP: skips\n",
                                        "\nERROR: hard\n",
                                        "\nXPASS: surprises\n",
                                        "\nPASS: script.sh\n",
                                        "# TOTAL: 52\n",
                                        "# FAIL:  6\n"};
    for (size_t i = 0; i < ARRAY_SIZE(lines); i++)
        assert_contains(run.out, lines[i]);
    assert_contains(read_file("test-suite.log"), "(2 == 3)");
    prepare("test ! -e .harness");
    run = shell("make recheck");
    assert_contains(run.out, "ERROR: hard");
    assert_lacks(run.out, "known");
    struct run direct = harness("--test skips --test /order/victim");
    assert_contains(direct.out, "1 passed, 0 failed, 1 skipped");
}
