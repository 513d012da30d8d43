/* The HTML report, in a real browser. */
#include "base/memory.h"
#include "support.h"

#include <unistd.h>

CLI_SUITE(page);

/* What the steps of a test can call. */
static const char driver[] =
    "const all = (selector) => [...document.querySelectorAll(selector)];"
    "const texts = (selector) => all(selector).map((node) => node.textContent).join('|');"
    "const search = (text) => { const box = all('#search')[0]; box.value = text;"
    "  box.dispatchEvent(new Event('input')); };"
    "const point = (kind, shard, x, y) => { const canvas = all('canvas')[shard];"
    "  const box = canvas.getBoundingClientRect();"
    "  canvas.dispatchEvent(new PointerEvent('pointer' + kind,"
    "    {clientX: box.left + x * box.width, clientY: box.top + y * box.height})); };"
    "const seen = {};";

static void require_browser(void)
{
    slow_test();
    require("command -v chromium && command -v jq", "Chromium and jq");
}

/* Runs JavaScript in page.html, and returns what it put into `seen`. */
static json_t *browse(const char *steps)
{
    AUTO_FREE char *script =
        xformat("<script>{ %s try { %s } catch (error) { seen.error = error.stack; }"
                "document.body.dataset.seen = encodeURIComponent(JSON.stringify(seen));"
                "}</script>",
                driver, steps);
    write_file("steps.html", script);
    struct run run =
        shell("cat page.html steps.html >driven.html && HOME=$PWD chromium --headless %s"
              " --disable-gpu --disable-background-networking --user-data-dir=profile"
              " --window-size=1200,900 --enable-logging=stderr --dump-dom driven.html |"
              " perl -ne 'print $1 =~ s/%%(..)/chr hex $1/ger if /^<body data-seen=\"(.*?)\"/'"
              " >seen.json",
              geteuid() == 0 ? "--no-sandbox" : "");
    cr_assert_null(strstr(run.err, ":CONSOLE"), "%s", strstr(run.err, ":CONSOLE"));
    json_t *seen = json_load_file("seen.json", 0, NULL);
    cr_assert_not_null(seen, "%s", run.err);
    cr_assert_str_empty(text_of(seen, "error"));
    return seen;
}

static void expect_seen(const json_t *seen, const char *key, const char *expected)
{
    cr_expect_str_eq(text_of(seen, key), expected, "%s: %s", key, text_of(seen, key));
}

Test(page, shows_markup_as_text)
{
    require_browser();
    write_file("<script>", "#!/bin/sh\necho '</script><!--<script><img src=x>&amp;'\nexit 1\n");
    assert_exit(shell("chmod +x '<script>' && harness --html page.html './<script>'"), 1);
    json_t *seen = browse("seen.id = texts('.row .id'); seen.output = texts('pre:not(.message)');"
                          "seen.elements = `${all('img, main script').length}`;"
                          "seen.verdict = texts('#verdict, h1');");
    expect_seen(seen, "id", "<script>::<script>");
    expect_seen(seen, "output", "</script><!--<script><img src=x>&amp;\n");
    expect_seen(seen, "elements", "0");
    expect_seen(seen, "verdict", "Failed|0 passed, 1 failed, 0 skipped");
}

Test(page, says_when_nothing_ran)
{
    require_browser();
    assert_exit(harness("--html page.html --filter none $FIXTURES/faults/faults_criterion.suite"),
                2);
    expect_seen(browse("seen.verdict = texts('#verdict, #problem');"), "verdict",
                "Not passed|no test ran");
}

/* In ten seconds on one slot: 4 of shared set-up, and a test of 6 with 3 of its own set-up. */
Test(page, draws_set_up_apart_from_tests)
{
    require_browser();
    write_file("run.json",
               "{\"format\": 1, \"kind\": \"results\", \"complete\": true, \"errors\": [],"
               " \"runs\": [{\"jobs\": 1, \"duration_us\": 1e7}],"
               " \"suites\": [{\"suite\": \"s\", \"framework\": \"gtest\", \"listed\": 1}],"
               " \"tests\": [{\"id\": \"s::t\", \"suite\": \"s\", \"name\": \"t\","
               " \"status\": \"passed\", \"start_us\": 4e6, \"duration_us\": 6e6,"
               " \"setup_us\": 3e6, \"shared_setup_us\": 4e6}]}");
    prepare("harness merge --html page.html run.json");
    json_t *seen =
        browse("const canvas = all('canvas')[0];"
               "const row = canvas.getContext('2d').getImageData(0, 2, canvas.width, 1).data;"
               "const colour = (x) => new Uint32Array(row.buffer)[Math.floor(x * canvas.width)];"
               "seen.colours = `${new Set([0.1, 0.38, 0.42, 0.68, 0.72, 0.9].map(colour)).size}`;"
               "seen.shard = texts('.shard .bar > .faint');"
               "point('move', 0, 0.2, 0.5); seen.shared = texts('#tip');"
               "point('move', 0, 0.5, 0.5); seen.own = texts('#tip');");
    expect_seen(seen, "colours", "3");
    expect_seen(seen, "shard",
                "10 s · 1 slot · 30% tests · 30% own set-up · 40% shared set-up · 0% start-up · "
                "0% idle");
    assert_contains(text_of(seen, "shared"), "set-up shared with later tests · 4");
    assert_contains(text_of(seen, "own"), "of it set-up");
}

/* On 4 slots, after a second of start-up, each test takes 1 ms but the last, which takes 24 s.
 * Test 70,000 fails. */
static const char many_tests[] =
    "{format: 1, kind: \"results\", complete: true, errors: [],"
    " runs: [{started: \"2026-01-31T12:00:00Z\", jobs: 4, isolate: \"fork\", duration_us: 5e7}],"
    " suites: [{suite: \"big\", framework: \"gtest\", listed: 100000, startup_us: 1e6}],"
    " tests: [range(100000) | {id: \"big::t\\(.)\", suite: \"big\", name: \"t\\(.)\","
    "  slot: (. % 4), start_us: (1e6 + (. / 4 | floor) * 1000),"
    "  duration_us: (if . == 99999 then 24e6 else 1000 end)} +"
    "  if . == 70000 then {status: \"failed\", output: \"Needle\"} else {status: \"passed\"} end]}";

Test(page, finds_one_of_100000_tests)
{
    require_browser();
    write_file("many.jq", many_tests);
    assert_exit(shell("jq -nf many.jq >many.json && harness merge --html page.html many.json"), 1);
    json_t *seen =
        browse("const first = () => all('.row .id')[0].textContent;"
               "seen.first = first(); seen.rows = `${all('.row').length}`;"
               "seen.shard = texts('.shard .bar > *');"
               "search('t9999'); seen.by_name = texts('#matches');"
               "search('needle BIG'); seen.by_output = texts('.row .id');"
               "search(''); all('#filters .passed')[0].click(); seen.passed = texts('#matches');"
               "point('down', 0, 0.9, 0.9); point('up', 0, 0.9, 0.9); seen.clicked = first();"
               "point('down', 0, 0.7, 0.5); point('move', 0, 0.8, 0.5); point('up', 0, 0.8, 0.5);"
               "seen.axis = texts('#axis span');");
    expect_seen(seen, "first", "big::t70000");
    expect_seen(seen, "rows", "100");
    expect_seen(seen, "shard",
                "Run|50 s · 4 slots · 62% tests · 1% start-up · 38% idle|big::t99999 (24 s)");
    expect_seen(seen, "by_name", "11 of 100,000 shown");
    expect_seen(seen, "by_output", "big::t70000");
    expect_seen(seen, "passed", "99,999 of 100,000 shown");
    expect_seen(seen, "clicked", "big::t99999");
    assert_contains(text_of(seen, "axis"), "35 s|35.5 s|36 s");
}

Test(page, shows_findings_with_their_names_as_text)
{
    require_browser();
    write_file("test_page.py", "import pytest\n"
                               "MODE, SEEN = [], []\n"
                               "@pytest.mark.parametrize('tag', ['</script><img src=x>'])\n"
                               "def test_reads(tag): assert not MODE\n"
                               "def test_sets(): MODE.append(1)\n"
                               "def test_once(): SEEN.append(1); assert len(SEEN) == 1\n");
    assert_exit(shell("harness hunt --python /usr/bin/python3 --html page.html test_page.py"), 1);
    json_t *seen = browse("seen.causes = texts('.cause'); seen.images = '' + all('img').length;"
                          "search('test_reads'); seen.found = texts('.card:not([hidden]) h2');");
    expect_seen(seen, "causes", "MODE (test_page.py:2)|SEEN (test_page.py:2)");
    expect_seen(seen, "images", "0");
    expect_seen(
        seen, "found",
        "test_page.py::test_reads[</script><img src=x>] fails after test_page.py::test_sets");
}
