/* Boost.Test, Check, cmocka and GLib. Their fixtures have many tests in common. */
#include "order_support.h"
#include "scripts.h"

#include "base/memory.h"
#include "base/text.h"

#include <signal.h>
#include <stdlib.h>

CLI_SUITE(boost);
CLI_SUITE(boost_included);
CLI_SUITE(check);
CLI_SUITE(cmocka);
CLI_SUITE(glib);

struct framework {
    const char *name, *fixture;
    const char *lead;  /* Of its tests' names. */
    const char *build; /* Compiles the fixture from $from, with the framework in $prefix. */
};

static const struct framework
    boost = {"boost", "boost", "", "g++ $from/boost.cc -lboost_unit_test_framework"},
    boost_included = {"boost", "boost-included", "", "g++ -s $from/boost.cc $from/boost_main.cc"},
    check = {"check", "check", "all/", "cc $from/check.c -lcheck"},
    cmocka = {"cmocka", "cmocka", "", "cc $from/cmocka.c -lcmocka"},
    glib = {"glib", "glib", "/",
            "cc $from/glib.c -I$prefix/include/glib-2.0 -I$prefix/lib/glib-2.0/include -lglib-2.0"};

static const struct framework *used;
static const char *original; /* From the copy, the path by which it was compiled leads nowhere. */

static void provide(const struct framework *framework)
{
    used = framework;
    original = xformat("\"$FIXTURES\"/c_frameworks/%s.suite", used->fixture);
    require(xformat("cp %s suite", original), used->name);
}

static char *named(const char *name)
{
    return xformat("%s%s", used->lead, name);
}

static json_t *first_suite(const struct run *run)
{
    return json_array_get(json_object_get(run->json, "suites"), 0);
}

static void check_faults(const char *isolate)
{
    json_t *all = read_json(SOURCE_DIR "/suites/fixtures/faults/expected.json"), *status;
    json_t *expected = json_object_get(all, "faults_gtest.cc");
    const char *name;
    json_object_del(expected, "skips");
    setenv("FAULTS", "1", 1);
    setenv("FAULTS_OWN_GROUP", "1", 1);
    limit_the_faults_that_hang();
    struct run run = harness("-j8 --isolate %s %s", isolate, original);
    assert_exit(run, 1);
    cr_assert_eq(test_count(&run), json_object_size(expected));
    json_object_foreach(expected, name, status)
    {
        assert_status(run, named(xformat("faults/%s", name)), json_string_value(status));
    }
    cr_expect_eq(
        json_integer_value(json_object_get(test_named(&run, named("faults/segfaults")), "signal")),
        SIGSEGV);
    cr_expect_eq(survivors(0), 0);
}

static void check_faults_in_forks(void)
{
    check_faults("fork");
}

static void check_faults_in_new_processes(void)
{
    slow_test();
    check_faults("exec");
}

static void check_a_walk_finds_it_and_odd_names_run_alone(void)
{
    struct run run = harness("--filter '*odd/*'");
    cr_expect_str_eq(text_of(first_suite(&run), "framework"), used->name);
    cr_expect_str_eq(text_of(first_suite(&run), "isolate"), "fork");
    cr_assert_eq(test_count(&run), 8);
    for (size_t i = 0; i < test_count(&run); i++) {
        json_t *test = json_array_get(json_object_get(run.json, "tests"), i);
        const char *ran = strstr(text_of(test, "output"), "ran ");
        expect_status_of(test, strstr(text_of(test, "name"), "/bad ") ? "failed" : "passed");
        cr_expect(ran && !strstr(ran + 1, "ran "), "%s", text_of(test, "output"));
    }
    const char *rerun = text_after_mark(run.out, "rerun: ");
    struct run again = shell("%.*s", (int)strcspn(rerun, "\n"), rerun);
    assert_contains(again.out, "0 passed, 1 failed");
}

/* How many times the set-up of the three tests was done. */
static int count_set_ups(const char *options)
{
    struct run run = harness("-j1 --filter '*shared/*' %s", options);
    assert_exit(run, 0);
    cr_assert_eq(summary_count(&run, "passed"), 3);
    return atoi(shell("grep -o 'set up at [0-9.]*' results.json | sort -u | wc -l").out);
}

static void check_set_up_is_shared_where_it_is_safe(void)
{
    cr_expect_eq(count_set_ups(""), 1);
    cr_expect_eq(count_set_ups("--share-setup never"), 3);
    setenv("SET_UP_LOG", "log", 1);
    cr_expect_eq(count_set_ups(""), 3);
    prepare("rm log && harness list && { touch log; mv log listing; }");
    cr_expect_eq(count_set_ups("--share-setup always"), 1);
    const char *once =
        strcmp(used->name, "boost") == 0 ? "global up\nup\ndown\nglobal down\n" : "up\ndown\n";
    cr_expect_str_eq(read_file("log"), xformat("%s%s", read_file("listing"), once));
}

static void check_a_fixture_that_fails_fails_its_tests(void)
{
    struct run run = harness("--filter '*broken/*' --filter '*messy/*' --filter '*shared/*'");
    assert_ending(run, named("broken/passes"), "failed", "database");
    assert_status(run, named("messy/passes"), "failed");
    assert_status(run, named("shared/one"), "passed");
    assert_exit(harness("--filter '*broken/*' --share-setup always"), 1);
}

static void check_verdicts_are_the_same_in_each_isolation(void)
{
    static const char verdicts[] =
        "harness --isolate %s --json - --exclude '*shared/*' --exclude '*limited/*' "
        "--exclude '*too_long' --exclude '*messy/*' %s "
        "2>/dev/null | jq -c '[.tests[] | .name, .status]'";
    const char *forked = shell(verdicts, "fork", original).out;
    assert_contains(forked, "order/victim");
    cr_expect_str_eq(shell(verdicts, "exec", original).out, forked);
    cr_expect_str_eq(shell(verdicts, "none", original).out, forked);
}

static void check_hunt_and_bisect_find_the_polluter(void)
{
    char *victim = named("order/victim"), *polluter = named("order/pollutes");
    struct run run = search(
        "hunt", ANY_BUDGET "--filter '*/victim' --filter '*/pollutes' --filter '*order/bystander'");
    cr_expect_eq(finding_count(&run), 1);
    json_t *finding = assert_finding(&run, victim, "victim", polluter);
    assert_reproduces(finding, used == &glib ? "should be TRUE" : "victim");
    if (used != &boost_included) /* That one is stripped. */
        assert_state(finding, "polluted", 1);
    run = search("bisect", "--test %s --filter '*order/*'", victim);
    assert_finding(&run, victim, "victim", polluter);
}

static void check_shards_and_reruns_cover_each_test_once(void)
{
    prepare("for k in 1 2 3; do harness --filter '*odd/*' --shard $k/3 --json $k.json || :; done");
    assert_contains(shell("harness merge 1.json 2.json 3.json").out, "6 passed, 2 failed");
    assert_contains(shell("harness --failed").out, "0 passed, 2 failed");
}

static void check_the_id_of_the_whole_program_still_works(void)
{
    size_t all = test_count((struct run[]){search("list", " ")});
    cr_expect_gt(all, 20);
    cr_expect_eq(test_count((struct run[]){search("list", "--test suite::suite")}), all);
    cr_expect_eq(test_count((struct run[]){search("list", "--filter suite")}), all);
    write_file("harness.json",
               "{\"rules\": [{\"match\": \"suite::suite\", \"env\": {\"FAULTS\": \"1\"}}]}");
    assert_contains(shell("harness list").out, "faults/passes");
    write_file("harness.json", "{\"rules\": [{\"match\": \"suite::suite\", \"xfail\": true}]}");
    struct run run = harness(" ");
    assert_status(run, "suite::suite", "xfailed");
    assert_contains(run.out, ": it is expected to fail, so it runs whole");
    write_file("harness.json", "{\"suites\": [{\"path\": \"suite\", \"framework\": \"plain\"}]}");
    assert_exit(harness(" "), 1);
    prepare("rm harness.json");
    run = search("list", "--failed");
    cr_expect_eq(test_count(&run), all);
    assert_lacks(run.err, "no longer listed");
}

static void check_a_main_that_cannot_be_listed_runs_whole(void)
{
    setenv("COUNTS_ON_TESTS", "1", 1);
    struct run run = harness(" ");
    assert_exit(run, 1);
    cr_expect_not_null(test_named(&run, "suite::suite"));
    assert_contains(run.out, "so it runs whole");
}

static void check_the_current_release_agrees(void)
{
    static const char verdicts[] = "harness --json - %s 2>/dev/null | jq -c '.suites[].isolate, "
                                   "(.tests[] | [.name, .status, .location != null])'";
    prepare("prefix='%s' && "
            "from=$SOURCE/suites/fixtures/c_frameworks && rm suite && %s -D_GNU_SOURCE -o suite "
            "-I$prefix/include -L$prefix/lib -Wl,-rpath,$prefix/lib",
            conda_prefix("c-frameworks libboost-devel glib cmocka check"), used->build);
    const char *expected = shell(verdicts, original).out;
    assert_contains(expected, "order/victim");
    original = "./suite";
    cr_expect_str_eq(shell(verdicts, original).out, expected);
    check_set_up_is_shared_where_it_is_safe();
    check_faults_in_forks();
}

#define FOR_FRAMEWORK(framework, name) \
    Test(framework, name)              \
    {                                  \
        provide(&framework);           \
        check_##name();                \
    }
#define FOR_ALL(name)          \
    FOR_FRAMEWORK(boost, name) \
    FOR_FRAMEWORK(check, name) FOR_FRAMEWORK(cmocka, name) FOR_FRAMEWORK(glib, name)

FOR_ALL(faults_in_forks)
FOR_ALL(faults_in_new_processes)
FOR_ALL(a_walk_finds_it_and_odd_names_run_alone)
FOR_ALL(set_up_is_shared_where_it_is_safe)
FOR_ALL(verdicts_are_the_same_in_each_isolation)
FOR_ALL(hunt_and_bisect_find_the_polluter)
FOR_ALL(shards_and_reruns_cover_each_test_once)
FOR_ALL(the_id_of_the_whole_program_still_works)
FOR_ALL(a_main_that_cannot_be_listed_runs_whole)
FOR_ALL(the_current_release_agrees)
FOR_FRAMEWORK(boost_included, the_current_release_agrees)
FOR_FRAMEWORK(boost, a_fixture_that_fails_fails_its_tests)
FOR_FRAMEWORK(check, a_fixture_that_fails_fails_its_tests)
FOR_FRAMEWORK(cmocka, a_fixture_that_fails_fails_its_tests)
FOR_FRAMEWORK(boost_included, a_walk_finds_it_and_odd_names_run_alone)
FOR_FRAMEWORK(boost_included, set_up_is_shared_where_it_is_safe)

static void assert_place(const struct run *run, const char *name, const char *file,
                         const char *code)
{
    const char *location = text_of(test_named(run, name), "location");
    assert_contains(location, file);
    assert_contains(shell("sed -n %sp \"$SOURCE\"/suites/fixtures/c_frameworks/%s",
                          strrchr(location, ':') + 1, file)
                        .out,
                    code);
}

Test(boost, verdicts_and_messages)
{
    provide(&boost);
    struct run run = harness("--label mine");
    assert_ending(run, "own/compares", "failed",
                  "[1 + 1 != 3]\nFailure occurred in a following context:\n    with a context");
    assert_place(&run, "own/compares", "boost.cc", "1 + 1 == 3");
    assert_ending(run, "own/throws", "failed", "out of luck");
    assert_ending(run, "own/is_disabled", "skipped", "disabled");
    assert_ending(run, "own/needs_a_gpu", "skipped", "precondition");
    assert_status(run, "own/fails_as_expected", "xfailed");
    assert_status(run, "own/fails_too_often", "failed");
    assert_status(run, "own/takes_too_long", "timeout");
    assert_status(run, "own/data/_0", "passed");
    assert_ending(run, "own/data/_1", "failed", "number = 2");
    assert_status(run, "own/sizes<char>", "passed");
    assert_status(run, "own/sizes<unsigned long>", "failed");
    assert_status(run, "own/depends", "passed");
    assert_ending(run, "own/depends_on_a_failure", "skipped", "own/compares");
    assert_ending(run, "own/depends_on_a_disabled", "skipped", "own/is_disabled");
    cr_expect_eq(test_count(&run), 17);
}

Test(boost, labels_and_its_own_filters_select_what_it_would_run)
{
    static const char *const filters[] = {"@math",
                                          "own/depends",
                                          "own/data/_1,_2:order",
                                          "*rd*/*es",
                                          "own/is_disabled",
                                          "own/*a*:!own/takes*",
                                          "!own:!odd:!broken:+own/is_disabled"};
    provide(&boost);
    cr_expect_str_eq(shell("harness list --label math").out, "suite::own/compares\n");
    assert_lacks(shell("harness list --exclude-label mine").out, "own/");
    for (size_t i = 0; i < ARRAY_SIZE(filters); i++) {
        struct run native = shell("./suite -t '%s' -l test_suite -x no | grep -cE "
                                  "'Entering test case|case .* skipped because (pre|dep)'",
                                  filters[i]);
        struct run run = search("list", "-- -t '%s'", filters[i]);
        cr_expect_eq(test_count(&run), (size_t)atoi(native.out), "%s: %s", filters[i], native.out);
    }
    assert_ending_of(
        test_named((struct run[]){harness("-- --run_test=own/is_disabled")}, "own/is_disabled"),
        "failed", "it ran");
}

Test(boost, a_global_fixture_that_throws_fails_every_test)
{
    provide(&boost);
    setenv("NO_DATABASE", "1", 1);
    struct run run = harness("--filter 'order/*'");
    cr_expect_eq(summary_count(&run, "failed"), 3);
    assert_message(run, "order/victim", "no database");
}

/* It would close the report with a reporter that is gone, which shows in overwritten memory. */
Test(boost, a_child_may_exit)
{
    provide(&boost);
    assert_exit(shell("MALLOC_PERTURB_=165 GLIBC_TUNABLES=glibc.malloc.tcache_count=0 "
                      "harness --test own/has_a_child_that_exits"),
                0);
}

Test(boost, a_program_may_switch_its_report_off)
{
    static const char verdicts[] = "NO_REPORT=1 %s harness --json - --label mine 2>/dev/null | "
                                   "jq -c '[.tests[] | .name, .status]'";
    provide(&boost);
    const char *expected = shell(verdicts, "env -u NO_REPORT").out;
    assert_contains(expected, "\"own/needs_a_gpu\",\"skipped\"");
    cr_expect_str_eq(shell(verdicts, "").out, expected);
}

Test(boost, a_failed_check_in_a_fixture_counts_in_each_mode)
{
    provide(&boost);
    setenv("MILDLY", "1", 1);
    struct run run = harness("--isolate none --filter 'messy/*' --filter '*/compares' --filter "
                             "'order/victim'");
    assert_ending(run, "messy/passes", "failed", "database");
    assert_status(run, "order/victim", "passed");
    assert_exit(harness("--filter 'messy/*'"), 1);
    assert_exit(harness("--filter 'messy/*' --share-setup always"), 1);
}

Test(boost, a_main_that_ignores_its_arguments_runs_whole)
{
    provide(&boost);
    setenv("IGNORES_ARGUMENTS", "1", 1);
    struct run run = harness(" ");
    assert_status(run, "suite", "failed");
    assert_contains(run.out, "it gave no listing), so it runs whole");
}

Test(check, verdicts_and_messages)
{
    provide(&check);
    struct run run = harness("--filter 'first/*' \"$FIXTURES\"/c_frameworks/check.suite");
    assert_ending(run, "first/own/compares", "failed", "1 + 1 == 2, 3 == 3");
    assert_place(&run, "first/own/compares", "check.c", "1 + 1, 3");
    assert_status(run, "first/own/loops[2]", "passed");
    assert_status(run, "first/own/loops[3]", "failed");
    assert_status(run, "first/own/raises", "passed");
    assert_status(run, "first/own/passes", "failed");
    assert_status(run, "first/own/exits_with_two", "passed");
    assert_status(run, "first/own/exits_well", "passed");
    assert_ending(run, "first/own/calls_exit_three", "failed", "return value 3");
    assert_ending(run, "first/limited/loops_forever", "timeout", "Test timeout expired");
    assert_ending(run, "first/checked/passes", "failed", "database");
    assert_lacks(run.out, "note:");
}

Test(check, an_early_exit_is_announced_if_the_source_is_out_of_reach)
{
    provide(&check);
    struct run run = harness("--test first/own/exits_well");
    assert_exit(run, 0);
    assert_contains(run.out, "exits_well exited with status 0 before its end");
}

Test(check, a_limit_holds_in_a_shared_process)
{
    provide(&check);
    setenv("DAWDLES", "1", 1);
    struct run run = harness("--isolate none --filter '*/dawdles' --filter '*/victim'");
    assert_status(run, "first/limited/dawdles", "timeout");
}

Test(check, tags_filters_and_logs)
{
    provide(&check);
    cr_expect_str_eq(shell("harness list --label gpu").out, "suite::first/limited/loops_forever\n");
    struct run run = shell("CK_RUN_CASE=order CK_XML_LOG_FILE_NAME=log.xml CK_FORK=no harness");
    assert_contains(run.out, "3 passed, 0 failed");
    assert_contains(run.out, "Check's log log.xml is not written");
    prepare("test ! -e log.xml");
}

Test(cmocka, verdicts_and_messages)
{
    provide(&cmocka);
    struct run run = harness(" ");
    assert_ending(run, "own/compares", "failed", " != ");
    assert_place(&run, "own/compares", "cmocka.c", "1 + 1, 3");
    assert_status(run, "own/skips", "skipped");
    assert_ending(run, "own/leaks", "failed", "leaked 1 block");
    assert_status(run, "own/leaves_a_mock", "failed");
    assert_ending(run, "own/bad_set_up", "failed", "setup failed");
    assert_ending(run, "own/bad_tear_down", "failed", "teardown failed");
    assert_ending(run, "messy/passes", "failed", "database");
    assert_status(run, "order/passes#2", "passed");
}

Test(cmocka, its_own_filter_applies_and_its_report_is_left_out)
{
    provide(&cmocka);
    struct run run = shell("CMOCKA_MESSAGE_OUTPUT=XML CMOCKA_XML_FILE=log.xml harness -- 't*'");
    assert_contains(run.out, "3 passed, 0 failed");
    assert_contains(run.out, "cmocka's report log.xml is not written");
    prepare("test ! -e log.xml");
}

Test(cmocka, a_group_that_only_follows_a_test_is_announced)
{
    provide(&cmocka);
    assert_contains(shell("GOES_ON=1 harness --filter 'order/*'").out, "goes on to more tests");
    assert_lacks(shell("harness --filter 'order/*'").out, "goes on to more tests");
}

Test(glib, verdicts_and_messages)
{
    provide(&glib);
    struct run run = harness("--filter '/own/*' --test /at_the_root");
    assert_ending(run, "/own/compares", "failed", "(2 == 3)");
    assert_place(&run, "/own/compares", "glib.c", "1 + 1, ==, 3");
    assert_ending(run, "/own/skips", "skipped", "no GPU");
    assert_ending(run, "/own/is_incomplete", "xfailed", "not written yet");
    assert_ending(run, "/own/fails_softly", "failed", "3 is odd");
    assert_ending(run, "/own/fails_after_a_skip", "failed", "\"a\" == \"b\"");
    assert_ending(run, "/own/warns", "failed", "the disk is full");
    assert_contains(run.out, "4 passed, 4 failed, 2 skipped");
}

Test(glib, its_own_options_apply)
{
    provide(&glib);
    assert_contains(shell("harness list -- -m slow").out, "/own/is_slow");
    assert_contains(shell("harness -- -p /order -s /order/victim").out, "2 passed, 0 failed");
}

Test(glib, a_test_whose_name_keeps_changing_is_found_by_its_place)
{
    provide(&glib);
    struct run run = shell("UNSTEADY=1 harness --filter '/own/process*'");
    assert_contains(run.out, "(2 == 3)");
    assert_contains(run.out, "so it was found by its place");
}
