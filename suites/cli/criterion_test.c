/* Criterion suites under harness, with Criterion's own runner as the oracle. */
#include "support.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"

#include <stdio.h>

#define SUITE(name) "\"$FIXTURES\"/criterion/" name ".suite"
#define FIXTURE_SOURCES "\"$SOURCE\"/suites/fixtures/criterion/"

/* Criterion refuses to start inside one of its own workers. */
#define NATIVE "env -u BXFI_MAP "

CLI_SUITE(criterion);

static const char *message_of(const struct run *run, const char *name)
{
    return text_of(test_named(run, name), "message");
}

static const char *output_of(const struct run *run, const char *name)
{
    return text_of(test_named(run, name), "output");
}

static const char *suite_field(const struct run *run, const char *key)
{
    return text_of(json_array_get(json_object_get(run->json, "suites"), 0), key);
}

/* Sorted lines of "ok", "skip" or "not", and a name without its parameter's number. */
static char *sorted_lines(const char *path)
{
    return shell("LC_ALL=C sort %s", path).out;
}

static char *native_verdicts(void)
{
    prepare("sed -nE 's/^ok - ([^ ]*)::([^ ]*) .*# SKIP.*/skip \\1\\/\\2/p;"
            "s/^(ok|not)( ok)? - ([^ ]*)::([^ ]*).*/\\1 \\3\\/\\4/p' native.tap >native.txt");
    return sorted_lines("native.txt");
}

static char *verdicts(const struct run *run)
{
    FILE *lines = fopen("verdicts.txt", "w");
    for (size_t i = 0; i < test_count(run); i++) {
        const json_t *test = json_array_get(json_object_get(run->json, "tests"), i);
        const char *name = text_of(test, "name"), *status = text_of(test, "status");
        const char *word = strcmp(status, "passed") == 0    ? "ok"
                           : strcmp(status, "skipped") == 0 ? "skip"
                                                            : "not";
        fprintf(lines, "%s %.*s\n", word, (int)strcspn(name, "["), name);
    }
    fclose(lines);
    return sorted_lines("verdicts.txt");
}

static void assert_same_text(const char *actual, const char *expected)
{
    cr_assert_str_not_empty(expected);
    cr_assert_str_eq(actual, expected, "got:\n%s\nexpected:\n%s", actual, expected);
}

/* But for the one that a test which logs warnings is meant to cause. */
static void assert_no_suite_error(const struct run *run)
{
    json_t *errors = json_object_get(run->json, "errors");
    cr_assert_not_null(run->json, "%s%s", run->out, run->err);
    cr_assert_leq(json_array_size(errors), 1, "%s", run->out);
    if (json_array_size(errors) == 1)
        assert_contains(text_of(json_array_get(errors, 0), "message"),
                        "passed_with_warnings logged");
}

static void assert_statuses_match_names(const struct run *run)
{
    assert_no_suite_error(run);
    cr_assert_gt(test_count(run), 0);
    for (size_t i = 0; i < test_count(run); i++) {
        const json_t *test = json_array_get(json_object_get(run->json, "tests"), i);
        const char *name = strchr(text_of(test, "name"), '/') + 1;
        const char *status = text_of(test, "status");
        cr_expect(text_starts_with(name, status) || text_starts_with(name, "mixed"), "%s is %s: %s",
                  name, status, text_of(test, "message"));
    }
}

/* The limits in the fixtures are short, and Criterion's runner keeps its own clock. When one passes
 * before its test has begun, that runner drops the test. So a run counts only once this many tests
 * have come to the place where they hang. */
static struct run run_until_hung(size_t count, const char *command)
{
    for (int64_t end = clock_now_us() + PATIENCE_SECONDS * SECOND_US;;) {
        write_file("hung", "");
        struct run run = shell("%s", command);
        if (strlen(read_file("hung")) == count)
            return run;
        cr_assert_lt(clock_now_us(), end, "%zu tests should hang\n%s%s", count, run.out, run.err);
    }
}

static struct run run_beside_native(const char *suite, const char *isolate, size_t hanging)
{
    char *native = xformat("rm -f native.tap; LC_ALL=C.UTF-8 MAIN_WRITES_TAP=native.tap " NATIVE
                           "%s -j2 --tap=native.tap",
                           suite);
    assert_exit(run_until_hung(hanging, native), 1);
    struct run run =
        shell("LC_ALL=C.UTF-8 harness --json results.json -j2 --isolate %s %s", isolate, suite);
    assert_exit(run, 1);
    assert_statuses_match_names(&run);
    cr_expect_str_eq(suite_field(&run, "isolate"), isolate);
    return run;
}

static void check_features(const char *isolate)
{
    struct run run = run_beside_native(SUITE("features"), isolate, 2);
    assert_same_text(verdicts(&run), native_verdicts());
    assert_status(run, "parameters/mixed[0]", "passed");
    assert_status(run, "parameters/mixed[1]", "failed");
    assert_status(run, "parameters/mixed[2]", "passed");
}

ExtendedTest(criterion, agrees_with_its_runner_when_forking)
{
    check_features("fork");
}

ExtendedTest(criterion, agrees_with_its_runner_in_new_processes)
{
    check_features("exec");
}

Test(criterion, agrees_with_its_runner_in_one_process)
{
    struct run forked = harness("-j2 " SUITE("features") " --exclude 'deaths/*' --exclude 'lim*'");
    char *expected = verdicts(&forked);
    struct run run =
        harness("--isolate none " SUITE("features") " --exclude 'deaths/*' --exclude 'lim*'");
    assert_statuses_match_names(&run);
    assert_same_text(verdicts(&run), expected);
    assert_contains(output_of(&run, "fixtures/failed_and_torn_down"), "body");
}

static void check_in_every_isolation(const char *suite)
{
    static const char *const isolations[] = {"fork", "exec", "none"};
    for (size_t i = 0; i < ARRAY_SIZE(isolations); i++) {
        struct run run = run_beside_native(suite, isolations[i], 0);
        assert_same_text(verdicts(&run), native_verdicts());
    }
}

Test(criterion, runs_cxx)
{
    check_in_every_isolation(SUITE("cxx"));
    struct run run = harness(SUITE("cxx"));
    assert_contains(message_of(&run, "cxx/failed_by_exception"), "out of cheese");
}

Test(criterion, runs_a_custom_main)
{
    check_in_every_isolation(SUITE("custom_main"));
    struct run run = harness(SUITE("custom_main"));
    assert_contains(suite_field(&run, "output"), "main finished");
}

Test(criterion, refuses_a_second_run_by_main)
{
    struct run run = shell("MAIN_RUNS_TWICE=1 harness --filter '*passed*' " SUITE("custom_main"));
    cr_assert_neq(run.status, 0);
    assert_contains(run.out, "more than once");
}

Test(criterion, explains_failures)
{
    struct run run = harness("--filter '*/failed*' --filter '*/skipped*' " SUITE("features"));
    assert_contains(message_of(&run, "basic/failed_twice"), "features.c:");
    assert_contains(message_of(&run, "basic/failed_twice"), "(1) == (2) is false");
    assert_contains(message_of(&run, "basic/failed_twice"), "second of 2");
    assert_lacks(message_of(&run, "basic/failed_twice"), "not reached");
    const char *values = message_of(&run, "new_api/failed_with_values");
    assert_contains(values, "new_assertions.c:12: off by 1\n  eq(int, answer, 42)\n"
                            "    actual: 41\n    expected: 42\n");
    assert_contains(values, "\"right\"");
    assert_lacks(values, "same");
    assert_contains(message_of(&run, "new_api/failed_by_negation"), "eq(int, 7, 7)");
    assert_contains(message_of(&run, "theories/failed_twice"), "parameters (-2, \"a\")");
    assert_contains(message_of(&run, "theories/failed_twice"), "parameters (-2, \"b\")");
    assert_contains(message_of(&run, "ends/failed_without_signal"), "SIGUSR1");
    assert_contains(message_of(&run, "basic/skipped_with_reason"), "no GPU here");
    assert_contains(output_of(&run, "fixtures/failed_and_torn_down"),
                    "suite-init test-init body test-fini suite-fini");
    assert_contains(output_of(&run, "streams/failed_with_output"), "[WARN] about to fail");
    assert_contains(suite_field(&run, "output"), "parameters freed");
}

Test(criterion, a_logged_warning_fails_the_run_but_not_its_test)
{
    assert_exit(shell(SUITE("features") " --filter streams/passed_with_warnings"), 1);
    struct run run = harness("--test streams/passed_with_warnings " SUITE("features"));
    assert_exit(run, 1);
    assert_status(run, "streams/passed_with_warnings", "passed");
    assert_contains(run.out, "logged a warning");
    run = harness("--test streams/passed_with_warnings " SUITE("features") " -- --ignore-warnings");
    assert_contains(run.out, "logged an error");
}

Test(criterion, honours_the_suites_own_filter)
{
    struct run run = harness(SUITE("features") " -- --filter '@(basic|new_api)/passed'");
    assert_exit(run, 0);
    assert_same_text(verdicts(&run), "ok basic/passed\nok new_api/passed\n");
}

static char *native_hook_trace(void)
{
    assert_exit(run_until_hung(1, NATIVE SUITE("hooks") " -j1"), 1);
    char *trace = read_file("hooks.log");
    cr_assert_eq(remove("hooks.log"), 0);
    return trace;
}

ExtendedTest(criterion, calls_report_hooks_as_its_runner_does)
{
    char *expected = native_hook_trace();
    struct run run =
        run_until_hung(1, "rm -rf .harness; harness --json results.json -j1 " SUITE("hooks"));
    assert_statuses_match_names(&run);
    cr_assert_str_eq(suite_field(&run, "isolate"), "fork");
    assert_same_text(read_file("hooks.log"), expected);
    assert_contains(suite_field(&run, "output"), "all hooks ran");
}

Test(criterion, calls_report_hooks_without_forking)
{
    assert_exit(harness("--isolate none --filter 'calm/*' " SUITE("hooks")), 1);
    assert_contains(read_file("hooks.log"), "5 tests: 1 passed, 2 failed, 0 crashed, 2 skipped");
    assert_exit(harness("--isolate exec --test calm/failed " SUITE("hooks")), 1);
    assert_contains(read_file("hooks.log"), "POST_TEST failed, status 1, asserts 1 and 1");
    assert_contains(read_file("hooks.log"), "1 tests: 0 passed, 1 failed");
}

Test(criterion, writes_the_suites_own_reports)
{
    struct run run = harness(SUITE("cxx") " -- --tap=native.tap");
    assert_same_text(native_verdicts(), verdicts(&run));
}

Test(criterion, passes_no_test_that_did_not_finish)
{
    struct run forked = harness(SUITE("unfinished"));
    assert_statuses_match_names(&forked);
    struct run started = harness("--isolate exec " SUITE("unfinished"));
    assert_statuses_match_names(&started);
}

Test(criterion, reports_a_faulty_generator)
{
    static const char *const faults[][2] = {{"exit", "exited"},
                                            {"signal", "SIGUSR1"},
                                            {"assertion", "from the generator"},
                                            {"null", "returned NULL"}};
    for (size_t i = 0; i < ARRAY_SIZE(faults); i++) {
        struct run run =
            shell("GENERATOR_FAULT=%s harness 2>&1 " SUITE("unfinished"), faults[i][0]);
        assert_exit(run, 2);
        assert_contains(run.out, faults[i][1]);
    }
}

Test(criterion, recognises_stripped_suites_and_nothing_else)
{
    struct run run = shell("mkdir found && strip -o found/suite " SUITE(
        "custom_main") " && "
                       "cp \"$BUILD\"/harness/harness \"$BUILD\"/harness/agent/*.so found && "
                       "harness list --json results.json found");
    assert_exit(run, 0);
    cr_assert_eq(json_array_size(json_object_get(run.json, "suites")), 1);
    cr_assert_eq(test_count(&run), 3);
}

static void check_own_runner(const struct run *run, const char *reason)
{
    assert_exit(*run, 1);
    assert_no_suite_error(run);
    assert_contains(run->out, reason);
    cr_expect_str_eq(suite_field(run, "isolate"), "exec");
    assert_status(*run, "basic/passed", "passed");
    assert_status(*run, "basic/failed_twice", "failed");
    assert_contains(message_of(run, "basic/failed_twice"), ": second of 2");
    assert_status(*run, "basic/skipped_disabled", "skipped");
    assert_status(*run, "ends/passed_by_signal", "passed");
    assert_status(*run, "deaths/crashed", "crashed");
    assert_status(*run, "deaths/timeout", "timeout");
    assert_status(*run, "parameters/mixed", "failed");
    assert_status(*run, "parameters/passed_from_heap", "passed");
}

#define SOME_FEATURES                                                                       \
    "-j2 --filter 'basic/*' --filter 'param*' --test deaths/crashed --test deaths/timeout " \
    "--test ends/passed_by_signal "

ExtendedTest(criterion, leaves_a_static_link_to_its_runner)
{
    require("cd \"$(pkg-config --variable=libdir criterion)\" && "
            "ls libcriterion.a libprotobuf-nanopb.a",
            "the static libraries of Criterion and nanopb");
    struct run built =
        shell("cc -s -o static " FIXTURE_SOURCES "features.c " FIXTURE_SOURCES
              "generated.c " FIXTURE_SOURCES
              "unfinished.c -l:libcriterion.a -lprotobuf-nanopb $(pkg-config --libs boxfort libffi "
              "libgit2 nanomsg) -lm");
    assert_exit(built, 0);
    struct run run = run_until_hung(1, "harness --json results.json " SOME_FEATURES
                                       "--filter 'teardown/*' --filter 'body/*' static");
    check_own_runner(&run, "links Criterion statically");
    assert_status(run, "body/crashed_by_exit", "failed");
    assert_status(run, "teardown/crashed", "crashed");
    assert_status(run, "teardown/crashed_by_exit", "crashed");
    assert_status(run, "teardown/failed", "failed");
    assert_same_text(shell("LC_ALL=C harness list static").out,
                     shell("LC_ALL=C.UTF-8 harness list static").out);
    struct run shared = harness("--isolate none static -- --filter 'basic/*'");
    cr_assert_eq(test_count(&shared), 9);
    assert_statuses_match_names(&shared);
}

ExtendedTest(criterion, leaves_an_untested_version_to_its_runner)
{
    struct run run = run_until_hung(
        1, "LC_ALL=C sed 's/with Criterion v2/with Criterion v9/' "
           "\"$(pkg-config --variable=libdir criterion)\"/libcriterion.so.3 >libcriterion.so.3 &&"
           "LD_LIBRARY_PATH=$PWD harness --json results.json " SOME_FEATURES SUITE("features"));
    check_own_runner(&run, "Criterion 9.");
}

Test(criterion, says_when_a_test_sees_memory_that_its_own_runner_would_not_pass_on)
{
    static const char variable[] = "changes the variable left_behind";
    static const char pointer[] = "a parameter of inheriting/pointer points to memory";
    static const char *const cases[][2] = {{"main", variable},       {"first hook", variable},
                                           {"later hook", variable}, {"generator", variable},
                                           {"literal", pointer},     {"heap", pointer}};
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        setenv("INHERIT", cases[i][0], 1);
        assert_contains(harness(SUITE("inheriting")).out, cases[i][1]);
        assert_contains(harness("--isolate exec " SUITE("inheriting")).out, cases[i][1]);
        if (cases[i][1] == variable) /* A stray pointer need not crash. */
            assert_exit(shell(NATIVE SUITE("inheriting")), 1);
    }
    setenv("INHERIT", "nothing", 1);
    assert_exit(shell(NATIVE SUITE("inheriting")), 0);
    struct run run = harness(SUITE("inheriting") " -- --filter '*/*'");
    assert_exit(run, 0);
    assert_lacks(run.out, "note:");
    setenv("INHERIT", "main", 1);
    run = shell("strip -o stripped " SUITE("inheriting") " && harness ./stripped");
    assert_contains(run.out, "changes a variable of stripped");
}

ExtendedTest(criterion, fails_a_test_whose_child_fails_an_assertion)
{
    static const char *const modes[] = {"fork", "exec", "none"};
    write_file("forks.c",
               "#include <criterion/criterion.h>\n#include <sys/wait.h>\n#include <unistd.h>\n"
               "static void in_child(int value) {\n"
               "    if (fork() == 0) { cr_expect(value, \"lost\"); _exit(0); }\n"
               "    wait(NULL);\n}\n"
               "Test(child, a_fails) { in_child(0); in_child(0); }\n"
               "Test(child, b_exits, .exit_code = 3) { in_child(0); exit(3); }\n"
               "Test(child, c_passes) { in_child(1); }\n");
    prepare("cc forks.c -o forks $(pkg-config --cflags --libs criterion)");
    for (size_t i = 0; i < ARRAY_SIZE(modes); i++) {
        struct run run = harness("--isolate %s ./forks", modes[i]);
        assert_ending(run, "child/a_fails", "failed", "in a child of the test: forks.c:5: lost");
        assert_ending(run, "child/b_exits", "failed", "in a child of the test");
        assert_status(run, "child/c_passes", "passed");
    }
}
