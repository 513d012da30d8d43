/* The reports, as the tools that people use read them. */
#include "base/memory.h"
#include "scripts.h"
#include "skipping_clock.h"
#include "steered.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

CLI_SUITE(reports);

#define ALL_FORMS "--junit junit.xml --tap results.tap --html page.html --events events.jsonl"
#define FAULTS "$FIXTURES/faults/faults_criterion.suite"
#define ON_GITHUB "GITHUB_ACTIONS=true GITHUB_STEP_SUMMARY=summary.md GITHUB_WORKSPACE=$SOURCE"

/* Counts what the schema of Jenkins's xUnit plugin does not allow, apart from `file`. */
static const char junit_misfits[] =
    "count(/*[not(self::testsuites)] | /*/*[not(self::testsuite)]"
    " | /*/*/*[not(self::testcase or self::system-out)]"
    " | //testcase/*[not(contains(' failure error skipped system-out flakyFailure flakyError"
    " rerunFailure rerunError ', concat(' ', name(), ' ')))]"
    " | /*/@*[not(contains(' name tests failures errors time ', concat(' ', name(), ' ')))]"
    " | //testsuite[not(@name and @tests and @failures and @errors)]"
    " | //testcase[count(@*) - count(@file) != 3 or not(@name and @classname and @time)])";

static void expect_number(struct run run, json_int_t expected)
{
    cr_expect(run.status == 0 && *run.out && atoll(run.out) == expected, "not %lld: %s%s", expected,
              run.out, run.err);
}

static void expect_readers_agree(const struct run *run)
{
    require("command -v xmllint && command -v jq && command -v prove", "xmllint, jq and prove");
    require("/usr/bin/python3 -c 'import jsonschema'", "python3-jsonschema");
    json_int_t tests = (json_int_t)test_count(run);
    json_int_t failed = summary_count(run, "failed") + summary_count(run, "crashed") +
                        summary_count(run, "timeout");
    cr_assert(failed > 0 && tests > failed);
    expect_number(shell("xmllint --xpath \"%s\" junit.xml", junit_misfits), 0);
    expect_number(shell("xmllint --xpath 'count(//testcase)' junit.xml"), tests);
    expect_number(shell("xmllint --xpath 'count(//failure | //error)' junit.xml"), failed);
    struct run prove = shell("prove --exec cat results.tap");
    AUTO_FREE char *counts = xformat("Tests: %lld Failed: %lld)", tests, failed);
    assert_contains(prove.out, counts);
    assert_lacks(prove.out, "Parse errors");
    assert_exit(shell("jq -es --slurpfile all results.json '(map(.test // empty) | sort_by(.id)) =="
                      " ($all[0].tests | sort_by(.id)) and .[-1].summary == $all[0].summary and"
                      " .[-1].exit_status == 1 and .[0].format == 1' events.jsonl"),
                0);
    assert_exit(shell("/usr/bin/python3 -m jsonschema -i results.json "
                      "$SOURCE/docs/schemas/results.schema.json"),
                0);
}

ExtendedTest(reports, of_faults_are_read_by_other_tools)
{
    limit_the_faults_that_hang();
    struct run run = harness(ALL_FORMS " -j 8 --exclude '*floods*' " FAULTS);
    assert_exit(run, 1);
    expect_readers_agree(&run);
}

ExtendedTest(reports, of_odd_names_are_read_by_other_tools)
{
    require("ls $FIXTURES/catch/names-catch2.suite $FIXTURES/catch/names-doctest.suite",
            "Catch2 and doctest");
    struct run run = harness(ALL_FORMS " $FIXTURES/catch/names-*.suite");
    assert_exit(run, 1);
    expect_readers_agree(&run);
}

ExtendedTest(reports, the_schema_describes_every_field_and_refuses_wrong_ones)
{
    require("command -v jq && /usr/bin/python3 -c 'import jsonschema'", "jq and jsonschema");
    const char *validate =
        "/usr/bin/python3 -m jsonschema $SOURCE/docs/schemas/results.schema.json";
    assert_exit(harness("--repeat 2 --shuffle --shard 1/1 --fail-flaky --filter '*fail*' --filter "
                        "'*segfaults' " FAULTS),
                1);
    assert_exit(shell("harness list --json - " FAULTS " | %s", validate), 0);
    assert_exit(shell("%s <results.json", validate), 0);
    assert_exit(shell("jq '.tests[0].status = \"fine\"' results.json | %s", validate), 1);
    assert_exit(shell("jq 'del(.summary)' results.json | %s", validate), 1);
    struct run unknown = shell("jq -c --slurpfile schema $SOURCE/docs/schemas/results.schema.json"
                               " '([del(.summary) | .. | objects | keys[]] | unique) -"
                               " [$schema | .. | .properties? // empty | keys[]]' results.json");
    cr_expect_str_eq(unknown.out, "[]\n");
}

Test(reports, a_run_that_matched_nothing_is_not_green)
{
    assert_exit(harness(ALL_FORMS " --filter nothing " FAULTS), 2);
    assert_contains(read_file("junit.xml"), "message=\"no test ran\"");
    assert_contains(read_file("results.tap"), "\nnot ok 1 ");
    assert_contains(read_file("events.jsonl"), "\"exit_status\":2}");
}

Test(reports, a_merge_without_one_shard_is_not_green_and_names_it)
{
    assert_exit(harness("--shard 1/2 --filter 'faults/*_cwd' " FAULTS), 0);
    assert_exit(shell(ON_GITHUB " harness merge " ALL_FORMS " results.json"), 2);
    const char *files[] = {"junit.xml", "results.tap", "page.html", "summary.md"};
    for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
        assert_contains(read_file(files[i]), "the run is incomplete");
        assert_contains(read_file(files[i]), "2/2");
    }
    assert_contains(read_file("events.jsonl"), "\"complete\":false");
}

Test(reports, notes_reach_each_report_and_survive_merges)
{
    static const char note[] = "changes the variable left_behind";
    static const char *const files[] = {"all.json",  "junit.xml",    "results.tap",
                                        "page.html", "events.jsonl", "summary.md"};
    prepare("for k in 1 2; do INHERIT=main harness --shard $k/2 --json $k.json --junit $k.xml "
            "$FIXTURES/criterion/inheriting.suite; done; harness merge --json both.json ?.json");
    assert_contains(read_file("1.xml"), note);
    struct run run = shell(ON_GITHUB " harness merge --json all.json " ALL_FORMS " both.json");
    assert_exit(run, 0);
    assert_contains(run.out, note);
    assert_lacks(run.out, "this was shard");
    for (size_t i = 0; i < ARRAY_SIZE(files); i++)
        assert_contains(read_file(files[i]), note);
    cr_assert_eq(json_array_size(json_object_get(read_json("all.json"), "notes")), 1);
    assert_contains(shell("harness merge .harness/latest.jsonl").out, note);
}

Test(reports, flaky_tests_fail_the_reports_when_they_fail_the_run)
{
    char *script = xformat("mkdir '%s/seen' || exit 0\nexit 1\n", getcwd(NULL, 0));
    write_script("varies", script);
    assert_exit(harness(ALL_FORMS " --retries 1 ./varies"), 0);
    assert_contains(read_file("junit.xml"), "<flakyFailure ");
    assert_lacks(read_file("results.tap"), "not ok");
    assert_exit(shell("rmdir seen && harness " ALL_FORMS " --retries 1 --fail-flaky ./varies"), 1);
    assert_contains(read_file("junit.xml"), "flaky tests fail this run");
    assert_contains(read_file("results.tap"), "\nnot ok 2 ");
}

Test(reports, events_are_live_and_end_with_the_signal)
{
    struct run run = shell_start("exec harness " ALL_FORMS " --test faults/loops_forever " FAULTS);
    wait_until("grep -qs test_started events.jsonl");
    kill(run.pid, SIGTERM);
    shell_wait(&run);
    assert_contains(read_file("events.jsonl"), "\"exit_status\":143}");
    assert_contains(read_file("junit.xml"), "the run was stopped by SIGTERM");
}

Test(reports, standard_output_holds_the_report_alone)
{
    struct run run = shell("harness --events - --slowest 1 --test faults/passes " FAULTS);
    assert_exit(run, 0);
    assert_contains(run.out, "run_finished");
    for (char *line = strtok(run.out, "\n"); line; line = strtok(NULL, "\n"))
        cr_expect(*text_of(json_loads(line, 0, NULL), "event"), "%s", line);
    assert_contains(run.err, "1 passed, 0 failed, 0 skipped\n");
}

Test(reports, bad_paths_are_refused_before_any_test)
{
    static const char *const cases[][2] = {
        {"--junit a --tap ./a", "two reports cannot both be written to a"},
        {"--events - --html /dev/stdout", "two reports cannot both"},
        {"--events missing/a", "cannot write missing/a"},
        {"--events /dev/full", "No space left"},
        {"--html .", "it is a folder"},
        {"--tap ''", "file name is empty"}};
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        struct run run = shell("harness %s --test faults/passes " FAULTS, cases[i][0]);
        assert_exit(run, 2);
        assert_contains(run.err, cases[i][1]);
        cr_expect_str_empty(run.out);
    }
}

Test(reports, one_that_is_lost_fails_the_run_but_not_the_others)
{
    struct run run =
        harness("--junit /dev/full --events events.jsonl --test faults/passes " FAULTS);
    assert_exit(run, 2);
    cr_expect_str_eq(run.err, "harness: cannot write /dev/full: No space left on device\n");
    assert_status(run, "faults/passes", "passed");
    assert_contains(read_file("events.jsonl"), "\"exit_status\":2}");
}

Test(reports, slowest_names_the_test_that_timed_out)
{
    use_skipping_clock();
    write_file("c.hang", "");
    struct run run = harness_start("-j1 --slowest 1 --timeout " LONG_LIMIT " " STEERED " >console");
    time_out_at("c.hanging", &run);
    cr_expect_str_eq(shell("sed -n '/^slowest:/,/^$/p' console | grep -o '::.*'").out, "::t/c\n");
}

Test(reports, github_gets_annotations_and_a_summary)
{
    write_file("summary.md", "earlier");
    struct run run = shell(ON_GITHUB " harness --test faults/fails " FAULTS);
    assert_exit(run, 1);
    assert_contains(run.out, "faults/fails,file=suites/fixtures/faults/faults_criterion.c,line=");
    cr_expect_str_eq(strrchr(run.out, ','), ", 0 skipped\n");
    assert_contains(read_file("summary.md"), "earlier\n### ❌ harness: 0 passed, 1 failed");
    assert_lacks(shell("harness --test faults/fails " FAULTS).out, "::error");
}

Test(reports, github_takes_no_command_from_a_test)
{
    write_script("shouts", "echo '::error::forged'\necho 'a ##[error]forged'\nexit 1\n");
    for (int live = 0; live < 2; live++) {
        struct run run = shell(ON_GITHUB " harness %s ./shouts", live ? "--no-capture" : "");
        char token[64];
        cr_assert_eq(sscanf(run.out, "::stop-commands::%63s", token), 1, "%s", run.out);
        AUTO_FREE char *resume = xformat("\n::%s::\n::error title=shouts", token);
        assert_contains(run.out, "##[error]forged");
        assert_contains(run.out, resume);
        assert_lacks(strstr(run.out, resume), "forged\n");
    }
}
