/* The files that hunt and bisect write, and the merge of sharded hunts. */
#include "base/memory.h"
#include "order_support.h"

/* Five tests, with one victim and one test that fails when it runs twice. */
#define FIVE_TESTS                                                                             \
    "--filter 'plain/*' --exclude '*/b_*' --exclude '*/e_*' --exclude '*/h_*' " ORDER_FIXTURE( \
        "order_criterion")

CLI_SUITE(order_reports);

static void hunt_in_three_shards(void)
{
    prepare("for k in 1 2 3; do harness hunt " ANY_BUDGET "--shard $k/3 --json $k.json " FIVE_TESTS
            "; test $? -le 1 || exit; done");
}

Test(order_reports, merge_joins_the_findings_and_pairs_of_shards)
{
    hunt_in_three_shards();
    struct run run = search("merge", "3.json 1.json 2.json");
    assert_exit(run, 1);
    cr_assert(search_is_complete(&run) && finding_count(&run) == 2, "%s", run.out);
    assert_cause(
        assert_finding(&run, "plain/a_assumes_precision", "victim", "plain/c_halves_precision"),
        "precision");
    assert_contains(run.out, "20 of 20 ordered pairs");
    assert_exit(shell("harness merge --json part.json 1.json 2.json"), 2);
    run = search("merge", "part.json 3.json");
    cr_assert(search_is_complete(&run) && pair_count(&run, "covered") == 20, "%s", run.err);
}

static void assert_merge_refuses(const char *files, const char *cause)
{
    struct run run = shell("harness merge %s", files);
    assert_exit(run, 2);
    assert_contains(run.err, cause);
}

Test(order_reports, merge_says_why_hunts_are_not_whole)
{
    hunt_in_three_shards();
    assert_exit(shell("harness hunt --shard 2/3 --json other.json --exclude '*/a_*' --exclude "
                      "'*/f_*' " FIVE_TESTS),
                0);
    assert_exit(shell("harness --json run.json " FIVE_TESTS), 0);
    prepare("sed 's/\"complete\": true/\"complete\": false/' 2.json >stopped.json");
    assert_merge_refuses("1.json 3.json", "shard 2/3 is missing");
    assert_merge_refuses("1.json 2.json 3.json 1.json", "shard 1/3 is in both");
    assert_merge_refuses("1.json other.json 3.json", "did not hunt among the same tests");
    assert_merge_refuses("1.json stopped.json 3.json", "shard 2/3 is not complete");
    assert_merge_refuses("1.json run.json", "run.json");
}

ExtendedTest(order_reports, the_schema_describes_hunts_and_their_merge)
{
    require("/usr/bin/python3 -c 'import jsonschema'", "python3-jsonschema");
    hunt_in_three_shards();
    assert_exit(search("merge", "1.json 2.json 3.json"), 1);
    prepare("sed 's/^\\( *\\)\"properties\":/\\1\"additionalProperties\": false, &/' "
            "\"$SOURCE\"/docs/schemas/findings.schema.json >strict.json");
    prepare("/usr/bin/python3 -m jsonschema -i 1.json -i 2.json -i results.json strict.json");
}

Test(order_reports, junit_has_a_failed_case_for_each_finding)
{
    assert_exit(search("hunt", "--junit hunt.xml " FIVE_TESTS), 1);
    assert_contains(read_file("hunt.xml"), "failures=\"2\"");
    assert_exit(search("bisect", "--test plain/a_assumes_precision --junit bisect.xml " FIVE_TESTS),
                1);
    const char *report = read_file("bisect.xml");
    assert_contains(report, "failures=\"1\"");
    assert_contains(report, "name=\"plain/a_assumes_precision\"");
    assert_contains(report, "caused by:    precision");
}
