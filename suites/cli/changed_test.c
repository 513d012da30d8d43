/* --changed on native suites and scripts, and its record. */
#include "changed_support.h"
#include "scripts.h"

#include "base/memory.h"

#include <signal.h>
#include <stdlib.h>

#define WAYS "$FIXTURES/changed/ways.suite"

CLI_SUITE(changed);

/* `change` is a shell command for the test whose name is in $name. */
static void check_each_way(const char *group, const char *set_up, const char *change)
{
    const char *words = xformat("--filter '%s/*' " WAYS, group);
    char *names = shell("harness list %s | sed 's/.*:://'", words).out;
    prepare("mkdir %s && for name in $(harness list %s | sed 's/.*:://'); do %s; done", group,
            words, set_up);
    record_uses(words);
    assert_runs(words, "");
    cr_assert_str_not_empty(names);
    for (char *name; (name = strsep(&names, "\n")) && *name;) {
        prepare("name=%s; %s", name, change);
        assert_exit(assert_runs(words, name), 0);
    }
    assert_runs(words, "");
}

Test(changed, a_file_counts_however_it_is_read)
{
    check_each_way("reads", "echo a >$name", "echo b >$name");
}

Test(changed, a_file_that_was_looked_for_counts)
{
    check_each_way("misses", ":", "echo a >$name");
}

Test(changed, a_folder_counts_however_it_is_listed)
{
    check_each_way("lists", "mkdir -p $name/deep", "touch $name/deep/new");
}

Test(changed, only_a_variable_that_is_read_counts)
{
    record_uses("--filter 'variable/*' " WAYS);
    setenv("other", "1", 1);
    assert_runs("--filter 'variable/*' " WAYS, "");
    setenv("secure_getenv", "", 1);
    assert_runs("--filter 'variable/*' " WAYS, "variable/secure_getenv");
    setenv("getenv", "bad", 1);
    assert_exit(assert_runs("--filter 'variable/*' " WAYS, "variable/getenv"), 1);
    setenv("TZ", "UTC-3", 1); /* libc reads it by itself. */
    assert_runs("--filter 'variable/*' " WAYS, "variable/getenv variable/secure_getenv");
}

Test(changed, what_a_test_makes_for_itself_does_not_count)
{
    prepare("mkdir own");
    record_uses("--filter 'own/*' " WAYS);
    write_file("own/file", "other");
    assert_runs("--filter 'own/*' " WAYS, "");
}

Test(changed, a_test_in_doubt_always_runs)
{
    prepare("mkdir doubt && mkfifo doubt/pipe && echo >doubt/own_input");
    record_uses("--filter 'doubt/*' " WAYS);
    for (int round = 0; round < 2; round++) {
        struct run run =
            assert_runs("--filter 'doubt/*' " WAYS,
                        "doubt/appends doubt/deep_library doubt/own_input doubt/pipe doubt/socket");
        assert_contains(run.out, "ran because it uses a socket");
        assert_contains(run.out, "ran because doubt/own_input changed while the test last ran");
        assert_contains(run.out, "--changed will always run 3 tests");
    }
}

static void write_two_scripts(void)
{
    write_script("a", "test \"$(cat a.txt)\" = good");
    write_script("b", "test \"$(cat b.txt)\" = good");
    prepare("echo good >a.txt && echo good >b.txt");
    record_uses("a b");
}

Test(changed, content_decides_and_not_time)
{
    write_two_scripts();
    prepare("touch a b.txt && cp a.txt new && mv new a.txt");
    struct run run = assert_runs("a b", "");
    assert_exit(run, 0);
    assert_contains(run.out, "--changed left out 2 tests");
    cr_expect_str_eq(shell("jq -c '[.runs[0].unchanged, .complete]' results.json").out,
                     "[2,true]\n");
    prepare("cp -p a.txt old && echo evil >a.txt && touch -r old a.txt");
    assert_contains(assert_runs("a b", "a").out, "ran because a.txt has changed");
    prepare("chmod -x b");
    cr_expect_neq(harness("--changed b").status, 0);
}

Test(changed, any_name_of_a_file_stays_text)
{
    write_script("a", "cat data/*");
    prepare("mkdir data && echo >data/$'\\xff\\n::error::\\e[2J'");
    record_uses("a");
    prepare("echo more | tee data/*");
    assert_contains(assert_runs("a", "a").out, "data/\\xff\\n::error::\\x1b[2J has changed");
}

Test(changed, a_run_without_it_neither_traces_nor_records)
{
    write_script("a", "! grep harness-trace /proc/$$/maps");
    assert_exit(harness("a"), 0);
    cr_expect_str_eq(shell("jq '.runs[0].unchanged' results.json; ls .harness | grep uses").out,
                     "null\n");
}

Test(changed, a_test_sees_the_environment_that_it_would_without_it)
{
    write_script("a", "env | grep -v ^TMPDIR= | sort >\"$1\"; env -i A=1 LD_PRELOAD= env >>\"$1\"");
    setenv("ASAN_OPTIONS", "detect_leaks=0", 1);
    prepare("harness a -- plain && harness --changed a -- traced && diff plain traced");
}

Test(changed, a_failed_or_flaky_test_runs_until_it_passes)
{
    write_script("a", "false");
    write_script("b", "test $HARNESS_WORKERS = 1");
    for (int round = 0; round < 2; round++)
        assert_exit(assert_runs("a", "a"), 1);
    record_uses("-j1 b");
    assert_exit(harness("-j2 b"), 1); /* A run that does not record counts too. */
    assert_contains(assert_runs("-j1 b", "b").out, "ran because it failed last time");
    assert_runs("-j1 b", "");
    write_script("c", "test -e once || { : >once; exit 1; }");
    assert_exit(assert_runs("--retries 1 c", "c"), 0);
    assert_contains(assert_runs("--retries 1 c", "c").out, "ran because it was flaky last time");
    assert_runs("--retries 1 c", "");
}

Test(changed, arguments_and_settings_count)
{
    write_two_scripts();
    write_file("harness.json", "{\"rules\": [{\"match\": \"a\", \"env\": {\"X\": \"1\"}}]}");
    assert_contains(assert_runs("a b", "a").out, "its arguments or settings have changed");
    assert_runs("a b -- word", "a b");
    assert_runs("-j1 --fail-fast --shuffle a b -- word", "");
    assert_runs("--timeout 100 a b -- word", "a b");
}

Test(changed, a_script_may_read_any_variable_but_those_of_the_job_only_by_name)
{
    write_script("a", "true");
    write_script("b", "test \"$GITHUB_REF\" != bad");
    record_uses("a b");
    setenv("GITHUB_RUN_ID", "17", 1);
    assert_runs("a b", "");
    setenv("GITHUB_REF", "bad", 1);
    assert_exit(assert_runs("a b", "b"), 1);
    setenv("ANY", "1", 1);
    assert_runs("a b", "a b");
}

Test(changed, a_test_that_is_not_selected_stays_due)
{
    write_two_scripts();
    prepare("echo bad >a.txt && echo bad >b.txt");
    assert_runs("--test a a b", "a");
    cr_expect_str_eq(shell("harness list --changed a b").out, "a::a\nb::b\n");
    prepare("echo good >b.txt");
    assert_runs("a b", "a");
    assert_exit(harness("--changed --test nothing a b"), 2);
}

Test(changed, an_edit_during_a_test_is_not_taken_as_tested)
{
    write_script("a", "cat data; : >started; until test -e go; do "
                      "sleep 0.01; done");
    write_file("data", "old");
    struct run run = harness_start("--changed a");
    wait_for_file("started");
    prepare("echo new >data && : >go");
    shell_wait(&run);
    assert_contains(assert_runs("a", "a").out, "data changed while the test last ran");
}

Test(changed, a_killed_run_leaves_the_earlier_record)
{
    write_two_scripts();
    write_script("b", ": >started; while test -e hold; do sleep 0.01; done");
    prepare(": >hold");
    struct run run = harness_start("--changed a b");
    wait_for_file("started");
    kill(run.pid, SIGKILL);
    shell_wait(&run);
    prepare("rm hold");
    assert_lacks(assert_runs("a b", "b").out, "damaged");
}

Test(changed, a_damaged_or_newer_record_is_no_excuse)
{
    write_two_scripts();
    prepare("for f in .harness/uses/*; do truncate -s -1 $f; done");
    assert_contains(assert_runs("a b", "a b").out, "ignored a record that is damaged, for a, b");
    assert_runs("a b", "");
    prepare(
        "sed -i '1s/\"format\": *1/\"format\":2/' .harness/uses/* && cp -R .harness/uses newer");
    assert_contains(assert_runs("a b", "a b").out, "its record has the format of a newer harness");
    prepare("diff -r newer .harness/uses");
}

Test(changed, a_record_holds_in_another_checkout)
{
    prepare("mkdir one");
    write_script("one/a", "cat \"$DATA/a.txt\"");
    write_script("one/b", "cat b.txt");
    prepare("cd one && echo >a.txt && echo >b.txt && DATA=$PWD harness --changed a b");
    prepare("cp -R one two && rm -r one && echo new >two/b.txt");
    cr_expect_str_eq(shell("cd two && DATA=$PWD harness list --changed a b").out, "b::b\n");
}

Test(changed, records_that_no_run_reads_are_removed)
{
    write_two_scripts();
    prepare("touch -d '40 days ago' .harness/uses/*");
    assert_runs("a", "");
    cr_expect_str_eq(shell("ls .harness/uses | wc -l").out, "1\n");
    assert_runs("a b", "b");
}

Test(changed, shards_split_first_and_merge_whole)
{
    const char *shards = "for k in 1 2; do harness --changed --shard $k/2 --json $k.json --filter "
                         "'misses/*' " WAYS "; done >&2 && harness merge --json - 1.json 2.json";
    prepare("mkdir misses && %s", shards);
    prepare("%s | jq -e '.complete and .tests == [] and ([.runs[].unchanged] | add) == 7'", shards);
    prepare("touch misses/stat");
    prepare("%s | jq -e '.complete and [.tests[].name] == [\"misses/stat\"]'", shards);
    prepare("jq '.suites[0].unchanged = 1' 1.json >short.json");
    assert_exit(shell("harness merge short.json 2.json"), 2);
}

ExtendedTest(changed, libraries_count_and_a_rebuild_that_changes_nothing_does_not)
{
    const char *build = "cc -shared -fPIC -DN=$N -o ${AT:-lib}/lib$L.so value.c";
    write_file("value.c", "int value(void) { return N; }\n");
    write_file("linked.c", "int value(void);\nint main(void) { return value(); }\n");
    write_file("opens.c", "#include <dlfcn.h>\nint main(void) {\n"
                          "void *library = dlopen(\"libplugin.so\", RTLD_NOW);\n"
                          "return ((int (*)(void))dlsym(library, \"value\"))(); }\n");
    prepare("mkdir first lib && N=0 && for L in value plugin; do %s; done && "
            "r='-Wl,-rpath,$ORIGIN/first:$ORIGIN/lib' && cc -o linked linked.c -Llib -lvalue $r && "
            "cc -o opens opens.c $r",
            build);
    record_uses("linked opens");
    prepare("N=0 L=value; %s", build);
    assert_runs("linked opens", "");
    prepare("N=1 L=plugin; %s", build);
    assert_exit(assert_runs("linked opens", "opens"), 1);
    prepare("N=1 L=value AT=first; %s", build);
    assert_exit(assert_runs("linked", "linked"), 1);
}

ExtendedTest(changed, a_program_that_cannot_be_traced_always_runs)
{
    write_file("main.c", "int main(void) { return 0; }\n");
    write_script("starts", "./static");
    prepare("cc -static -o static main.c");
    record_uses("static starts");
    assert_contains(assert_runs("static starts", "starts static").out,
                    "cannot be traced, ./static");
}

ExtendedTest(changed, shared_set_up_counts_for_the_tests_that_share_it)
{
    require("pkg-config gtest_main", "GoogleTest");
    write_file("unit.cc", "#include <fstream>\n#include <gtest/gtest.h>\n#include <unistd.h>\n"
                          "struct Model : testing::Test { static void SetUpTestSuite() {\n"
                          "usleep(30000); std::ifstream(\"weights\"); } };\n"
                          "TEST_F(Model, A) {} TEST_F(Model, B) {} TEST_F(Model, C) {}\n"
                          "TEST(Other, D) { getenv(\"MODE\"); }\n"
                          "static std::ifstream at_start(\"settings\");\n");
    prepare("c++ -o unit unit.cc $(pkg-config --cflags --libs gtest_main)");
    const char *const ways[] = {"-j1 unit", "--isolate exec unit", "--share-setup always unit"};
    for (size_t i = 0; i < ARRAY_SIZE(ways); i++) {
        record_uses(ways[i]);
        prepare("echo >>weights");
        assert_runs(ways[i], "Model.A Model.B Model.C");
        setenv("MODE", ways[i], 1);
        assert_runs(ways[i], "Other.D");
        prepare("echo >>settings");
        assert_runs(ways[i], "Model.A Model.B Model.C Other.D");
    }
    record_uses("--isolate none unit");
    prepare("echo >>weights");
    assert_runs("--isolate none unit", "Model.A Model.B Model.C Other.D");
}

ExtendedTest(changed, tests_that_a_build_ties_together_run_together)
{
    require("command -v cmake", "CMake");
    write_file("CMakeLists.txt",
               "cmake_minimum_required(VERSION 3.22)\nproject(p NONE)\nenable_testing()\n"
               "add_test(make sh -c \"cat ../seed >made\")\nadd_test(use grep good made)\n"
               "add_test(apart true)\nset_tests_properties(make PROPERTIES FIXTURES_SETUP f)\n"
               "set_tests_properties(use PROPERTIES FIXTURES_REQUIRED f)\n");
    prepare("echo good >seed && cmake -B build");
    record_uses("build");
    assert_runs("build", "");
    prepare("echo bad >seed");
    assert_exit(assert_runs("--test use build", "make use"), 1);
}
