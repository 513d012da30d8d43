/* Sanitizer and coverage builds, with each compiler, and no flag for harness. */
#include "support.h"

#include <stdlib.h>

#define SOURCE_FILE "$SOURCE/suites/fixtures/runner/instrumented.c"

CLI_SUITE(instrumented);

static void build(const char *compiler, const char *flags)
{
    if (strcmp(compiler, "clang") == 0)
        require(
            "echo 'int main(void){}' | clang -x c --coverage -o probe - && rm -f -- probe *.gcno",
            "clang and its runtime libraries");
    struct run run =
        shell("%s -g %s -o suite " SOURCE_FILE " -pthread $(pkg-config --cflags --libs criterion)",
              compiler, flags);
    assert_exit(run, 0);
}

static void expect_only_failure(const char *name, const char *finding)
{
    struct run run = harness("--changed --filter 'clean/*' --test %s suite", name);
    assert_contains(text_of(test_named(&run, name), "message"), finding);
    assert_contains(harness("--changed --filter 'clean/*' suite").out, "left out 2 tests");
    run = harness("--filter 'clean/*' --test %s suite", name);
    assert_exit(run, 1);
    assert_contains(text_of(test_named(&run, name), "message"), finding);
    assert_contains(text_of(test_named(&run, name), "output"), "instrumented.c");
    assert_contains(run.out, "2 passed, 1 failed, 0 skipped");
    cr_expect_str_eq(text_of(json_array_get(json_object_get(run.json, "suites"), 0), "isolate"),
                     "fork");
}

static void check_address_and_undefined(const char *compiler)
{
    build(compiler, "-fsanitize=address,undefined");
    expect_only_failure("seeded/leak", "byte(s) leaked");
    expect_only_failure("seeded/overflow", "heap-buffer-overflow");
    expect_only_failure("seeded/undefined", "signed integer overflow");
    build(compiler, "-s -fsanitize=leak");
    struct run run = harness("--filter 'clean/*' --test seeded/leak suite");
    assert_status(run, "seeded/leak", "failed");
    cr_expect_eq(summary_count(&run, "passed"), 2);
}

static void check_threads(const char *compiler)
{
    build(compiler, "-fsanitize=thread");
    expect_only_failure("seeded/race", "ThreadSanitizer: data race");
}

Test(instrumented, gcc_memory_faults_fail_their_own_test)
{
    check_address_and_undefined("gcc");
}

Test(instrumented, clang_memory_faults_fail_their_own_test)
{
    check_address_and_undefined("clang");
}

Test(instrumented, gcc_finds_a_data_race)
{
    check_threads("gcc");
}

Test(instrumented, clang_finds_a_data_race)
{
    check_threads("clang");
}

Test(instrumented, gcov_counts_equal_those_of_a_plain_run)
{
    static const char *const commands[] = {"./suite --filter 'clean/*'",
                                           "harness --filter 'clean/*' suite",
                                           "harness --isolate exec --filter 'clean/*' suite",
                                           "harness --changed --filter 'clean/*' suite"};
    build("gcc", "--coverage");
    for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
        struct run run =
            shell("rm -f *.gcda; %s >&2 && gcov -t *.gcda | awk '/return value . 1/ {print $1}'",
                  commands[i]);
        cr_expect_str_eq(run.out, "5:\n", "%s: %s%s", commands[i], run.out, run.err);
    }
    assert_contains(harness("--changed --filter 'clean/*' suite").out, "left out 2 tests");
}

Test(instrumented, llvm_counts_are_whole)
{
    static const char *const commands[] = {"harness", "harness --isolate exec",
                                           "LLVM_PROFILE_FILE=own.profraw harness"};
    require("command -v llvm-profdata", "llvm-profdata");
    build("clang", "-fprofile-instr-generate -fcoverage-mapping");
    for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
        struct run run = shell("rm -f *.profraw; %s -j4 --filter 'clean/*' suite >&2 && "
                               "llvm-profdata merge -o all *.profraw && "
                               "llvm-profdata show --function=counted all",
                               commands[i]);
        assert_contains(run.out, "Function count: 5\n");
    }
}

Test(instrumented, a_leak_fails_its_own_googletest_test)
{
    require("pkg-config gtest_main", "GoogleTest");
    write_file("leak.cc", "#include <gtest/gtest.h>\nint *volatile held;\n"
                          "TEST(a, leaks) { for (int i = 0; i < 9; i++) held = new int; }\n"
                          "TEST(a, frees) { delete new int; }\n");
    assert_exit(
        shell("g++ -fsanitize=address -o suite leak.cc $(pkg-config --cflags --libs gtest_main)"),
        0);
    struct run run = harness("suite");
    assert_status(run, "a.leaks", "failed");
    assert_contains(run.out, "1 passed, 1 failed, 0 skipped");
}

Test(instrumented, memory_sanitizer_takes_no_offence_at_the_agent)
{
    require("command -v clang && pkg-config cmocka", "clang and cmocka");
    write_file("unit.c", "#include <setjmp.h>\n#include <stdarg.h>\n#include <stddef.h>\n"
                         "#include <stdint.h>\n#include <cmocka.h>\nvoid a(void **state) {}\n"
                         "int main(void) { struct CMUnitTest tests[] = {cmocka_unit_test(a), "
                         "cmocka_unit_test(a)};\nreturn cmocka_run_group_tests(tests, 0, 0); }\n");
    prepare("clang -fsanitize=memory -o unit unit.c -lcmocka");
    assert_exit(harness("-j1 unit"), 0);
    assert_exit(harness("-j1 --changed unit"), 0);
    assert_contains(harness("--changed unit").out, "left out 2 tests");
}
