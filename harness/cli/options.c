#include "cli/options.h"

#include "cli/values.h"
#include "driver/options.h"

#include <limits.h>

enum {
    RUN = COMMAND_RUN,
    LIST = COMMAND_LIST,
    MERGE = COMMAND_MERGE,
    HUNT = COMMAND_HUNT,
    BISECT = COMMAND_BISECT,
    REPLAY = COMMAND_REPLAY,
    OP = COMMAND_OP,
    SUITES = SUITE_COMMANDS,
};

static const char *const trial_isolations[] = {"fork", "exec", NULL};

/* The settings that are also options come under this heading. */
static const char running[] = "Running";

#define AT(field) offsetof(struct options, field)

static const struct option_row table[] = {
    {.help = "Searching"},
    {"budget", HUNT, "SECONDS", "end the whole hunt after this long, and say what it did not reach",
     VALUE_SECONDS, AT(budget_us), .rerun = RERUN_NEVER},
    {"test", BISECT, "TEST", "the id or name of the test that fails", VALUE_LIST,
     AT(selection.exact), .rerun = RERUN_IF_SHARED},
    {"from", BISECT, "FILE", "start from the order in a log, JUnit or results; - is standard input",
     VALUE_TEXT, AT(from), .rerun = RERUN_NEVER},
    {"shuffle", BISECT, "SEED", "start from this seed's order", VALUE_CUSTOM, AT(shuffle),
     .parse = parse_shuffle, .implied = "", .rerun = RERUN_NEVER},
    {"once", BISECT, NULL, "only run each --test, in the order given, in one process", VALUE_FLAG,
     AT(once), .rerun = RERUN_NEVER},
    {"hide", BISECT, "PATH", "with --once, run as if this file were not there; repeats", VALUE_LIST,
     AT(hidden), .rerun = RERUN_NEVER},
    {"reset", HUNT | BISECT, "COMMAND",
     "run this before each trial, to undo what tests leave outside memory", VALUE_TEXT, AT(reset),
     .rerun = RERUN_NEVER},

    {.help = "Selecting"},
    {"filter", RUN | LIST | HUNT, "GLOB", "only tests whose id, name or suite matches; repeats",
     VALUE_LIST, AT(selection.filters), .rerun = RERUN_IF_SHARED},
    {"filter", BISECT, "GLOB", "suspect only tests that match; repeats", VALUE_LIST,
     AT(selection.filters), .rerun = RERUN_IF_SHARED},
    {"filter", REPLAY, "GLOB", "time calls whose node or operator matches; repeats", VALUE_LIST,
     AT(selection.filters)},
    {"exclude", SUITES | REPLAY, "GLOB", "leave out what matches; repeats", VALUE_LIST,
     AT(selection.excludes), .rerun = RERUN_IF_SHARED},
    {"test", RUN | LIST | HUNT, "TEST", "only the test with exactly this id or name; repeats",
     VALUE_LIST, AT(selection.exact), .rerun = RERUN_IF_SHARED},
    {"test", REPLAY, "NODE", "time the call with exactly this name; repeats", VALUE_LIST,
     AT(selection.exact)},
    {"label", RUN | LIST | HUNT, "LABEL", "only tests that have this label; repeats", VALUE_LIST,
     AT(selection.labels), .rerun = RERUN_IF_SHARED},
    {"exclude-label", RUN | LIST | HUNT, "LABEL", "leave out tests that have this label; repeats",
     VALUE_LIST, AT(selection.excluded_labels), .rerun = RERUN_IF_SHARED},
    {"keywords", RUN | LIST | HUNT, "EXPR", "only tests with these words, as in 'conv and not 3d'",
     VALUE_TEXT, AT(selection.keywords), .letter = 'k', .rerun = RERUN_IF_SHARED},
    {"marks", RUN | LIST | HUNT, "EXPR", "only tests with these marks or labels, as in 'not slow'",
     VALUE_TEXT, AT(selection.marks), .letter = 'm', .rerun = RERUN_IF_SHARED},
    {"failed", RUN | LIST, NULL, "only the tests that last failed or did not run", VALUE_FLAG,
     AT(only_failed), .rerun = RERUN_NEVER},
    {"changed", RUN | LIST, NULL, "only the tests that have not passed with what they use as it is",
     VALUE_FLAG, AT(only_changed), .rerun = RERUN_NEVER},
    {"shard", RUN | LIST | HUNT, "K/N", "only the Kth of N parts; auto asks the CI system",
     VALUE_CUSTOM, AT(shard), .parse = shard_option_parse, .rerun = RERUN_IF_SHARED},
    {"timings", RUN | LIST, "FILE", "balance the shards by the times in these results", VALUE_TEXT,
     AT(timings), .rerun = RERUN_IF_SHARED},

    {.help = running},
    {"jobs", SUITES, "N", "processes at once (default: the CPUs available)", VALUE_COUNT,
     AT(runner.slots), 1, MAX_SLOTS, .letter = 'j'},
    {"isolate", HUNT | BISECT, "HOW", "fork (default), or exec: a new process for each trial",
     VALUE_CHOICE, AT(settings.isolate), .choices = trial_isolations},
    {"timeout", REPLAY, "SECONDS", "for each call's whole measurement (default 300)", VALUE_SECONDS,
     AT(settings.timeout_us)},
    {"list-timeout", SUITES, "SECONDS", "for starting and listing a suite (default 120)",
     VALUE_SECONDS, AT(runner.list_timeout_us)},
    {"list-timeout", REPLAY | OP, "SECONDS", "for starting PyTorch (default 120)", VALUE_SECONDS,
     AT(runner.list_timeout_us)},
    {"python", REPLAY | OP, "PATH", "the Python whose PyTorch to use", VALUE_TEXT, AT(python)},
    {"source", OP, "FOLDER", "PyTorch's source, in which to find each kernel", VALUE_TEXT,
     AT(source)},
    {"full-exit", SUITES, NULL, "run every exit handler after every test", VALUE_FLAG,
     AT(runner.full_exit)},
    {"shuffle", RUN, "SEED", "run in a random order", VALUE_CUSTOM, AT(shuffle),
     .parse = parse_shuffle, .implied = "", .rerun = RERUN_NEVER},
    {"repeat", RUN, "N", "run each test N times", VALUE_COUNT, AT(repeat), 1, 1000000},
    {"watch", RUN, NULL, "repeat --build --changed whenever something that a test uses changes",
     VALUE_FLAG, AT(watches), .rerun = RERUN_NEVER},
    {"fail-flaky", RUN | MERGE, NULL, "fail if a test passed only on a retry", VALUE_FLAG,
     AT(fail_flaky)},
    {"fail-fast", RUN, "N", "stop at the first failure, or the Nth", VALUE_COUNT, AT(fail_fast), 1,
     MAX_TESTS, .letter = 'x', .implied = "1", .rerun = RERUN_NEVER},
    {"size", REPLAY, "NAME=N", "set a symbolic size, such as s0=8; repeats", VALUE_LIST, AT(sizes)},
    {"seed", REPLAY, "N", "of the inputs (default 0)", VALUE_COUNT, AT(seed), 0, UINT_MAX},
    {"threads", REPLAY, "N", "for each operator (default: PyTorch's own)", VALUE_COUNT, AT(threads),
     1, 1024},

    {.help = "Reporting"},
    {"json", SUITES | MERGE | REPLAY, "FILE", "write JSON; - is standard output", VALUE_TEXT,
     AT(reports.json), .rerun = RERUN_NEVER},
    {"junit", RUN | MERGE | HUNT | BISECT, "FILE", "write JUnit XML", VALUE_TEXT, AT(reports.junit),
     .rerun = RERUN_NEVER},
    {"tap", RUN | MERGE, "FILE", "write TAP", VALUE_TEXT, AT(reports.tap), .rerun = RERUN_NEVER},
    {"html", RUN | MERGE, "FILE", "write a page with search and a timeline", VALUE_TEXT,
     AT(reports.html), .rerun = RERUN_NEVER},
    {"html", HUNT | BISECT, "FILE", "write the findings as a page", VALUE_TEXT, AT(reports.html),
     .rerun = RERUN_NEVER},
    {"html", REPLAY, "FILE", "write a page with a chart", VALUE_TEXT, AT(reports.html)},
    {"events", RUN | MERGE, "FILE", "write JSON Lines as things happen", VALUE_TEXT,
     AT(reports.events), .rerun = RERUN_NEVER},
    {"slowest", RUN | MERGE, "N", "print the N slowest tests", VALUE_COUNT, AT(reports.slowest), 1,
     MAX_TESTS, .rerun = RERUN_NEVER},
    {"verbose", RUN | MERGE, NULL, "print a line for each test", VALUE_FLAG, AT(verbose),
     .letter = 'v', .rerun = RERUN_NEVER},
    {"baseline", REPLAY, "OLD.json", "show what got slower since that --json", VALUE_TEXT,
     AT(baseline)},
    {"emit", REPLAY, "NODE", "print a script for one call, and time nothing", VALUE_TEXT, AT(emit)},

    {.help = "Debugging"},
    {"wrapper", RUN, "COMMAND", "run each test under a tool, such as valgrind", VALUE_CUSTOM,
     AT(runner.wrapper), .parse = parse_wrapper},
    {"debug", RUN, NULL, "open the one selected test in gdb, or pdb", VALUE_FLAG, AT(debug),
     .rerun = RERUN_NEVER},
    {"no-capture", RUN, NULL, "show the tests' output as it comes", VALUE_FLAG, AT(no_capture),
     .rerun = RERUN_NEVER},
    {"memory-limit", RUN, "SIZE", "fail a test that holds more, such as 2G", VALUE_BYTES,
     AT(runner.memory_limit_bytes)},

    {.help = "Finding suites"},
    {"build", SUITES, NULL, "first build each CMake, Meson or Automake folder", VALUE_FLAG,
     AT(builds)},
    {"root", SUITES, "DIR", "the folder that ids start from", VALUE_TEXT, AT(root)},
    {"config", SUITES, "FILE", "read this instead of the nearest harness.json", VALUE_TEXT,
     AT(config)},
    {"python", SUITES, "PATH", "the interpreter that runs Python suites", VALUE_TEXT, AT(python)},
};

struct option_list options_of(enum command command)
{
    struct option_list list = {0};
    for (const struct option_row *row = table; row < table + ARRAY_SIZE(table); row++) {
        if (!row->name || row->commands & command)
            ARRAY_PUSH(&list, *row);
        for (size_t i = 0; row->help == running && i < setting_count; i++) {
            struct option_row setting = setting_rows[i];
            setting.offset += AT(settings);
            if (setting.commands & command)
                ARRAY_PUSH(&list, setting);
        }
    }
    return list;
}
