#include "catch2_checks.h"
#include "skipping_clock.h"

#include "base/memory.h"
#include "base/string_list.h"
#include "base/text.h"

#include <signal.h>
#include <stdlib.h>

static const char *const modes[] = {"fork", "exec", "none"};

const char *catch_fixture(const char *kind, const char *framework)
{
    static char path[100];
    snprintf(path, sizeof path, "\"$FIXTURES\"/catch/%s-%s.suite", kind, framework);
    AUTO_FREE char *command = xformat("test -x %s", path);
    require(command, framework);
    return path;
}

void build_with_current_catch(const char *framework, const char *arguments)
{
    struct run build = shell("set -e; prefix='%s'\n"
                             "test -e main.o || g++ -I\"$prefix\"/include -c "
                             "\"$SOURCE\"/suites/fixtures/catch/main_%s.cc -o main.o\n"
                             "g++ -I\"$prefix\"/include %s main.o -L\"$prefix\"/lib "
                             "-Wl,--as-needed,-rpath,\"$prefix\"/lib -lCatch2",
                             conda_prefix("catch catch2 doctest"), framework, arguments);
    assert_exit(build, 0);
}

const char *catch_current_fixture(const char *kind, const char *framework)
{
    char *path = xformat("./%s.suite", kind);
    build_with_current_catch(
        framework,
        xformat("-s \"$SOURCE\"/suites/fixtures/catch/%s_%s.cc -o %s", kind, framework, path));
    return path;
}

static json_t *test_at(const struct run *run, size_t index)
{
    return json_array_get(json_object_get(run->json, "tests"), index);
}

static const char *field_of(const struct run *run, const char *name, const char *key)
{
    return text_of(test_named(run, name), key);
}

static void check_messages(const struct run *run)
{
    const char *message = field_of(run, "failed: a check", "message");
    assert_contains(message, "answer == 42");
    assert_contains(message, "41 == 42");
    assert_contains(message, "some context");
    const char *location = field_of(run, "failed: a check", "location");
    assert_contains(location, ".cc:");
    assert_contains(message, location);
    struct run line =
        shell("sed -n %sp \"$SOURCE\"/suites/fixtures/catch/%s | grep 'answer == 42'",
              strrchr(location, ':') + 1,
              strstr(location, "doctest.cc") ? "features_doctest.cc" : "features_catch2.cc");
    assert_exit(line, 0);
    assert_contains(field_of(run, "failed: in a section", "message"), "broken");
    assert_contains(field_of(run, "failed: throws", "message"), "out of cheese");
    assert_contains(field_of(run, "failed: explicitly", "message"), "first line\nsecond line");
    assert_contains(field_of(run, "failed: should have failed", "message"), "should");
}

/* The suite's own runner must fail exactly the tests whose names say so. */
static void check_native_verdict(const char *suite, const char *selector, const char *name)
{
    struct run native = shell("%s %s'%s'", suite, selector, name);
    bool failed = native.status != 0 && !strstr(native.out, ": 1 | 1 skipped");
    assert_lacks(native.out, "No tests ran");
    cr_expect_eq(failed, text_starts_with(name, "failed"), "%s: %s", name, native.out);
}

void check_features(const char *suite, const char *selector, size_t count)
{
    for (size_t mode = 0; mode < ARRAY_SIZE(modes); mode++) {
        struct run run = harness("--isolate %s %s", modes[mode], suite);
        assert_exit(run, 1);
        cr_expect_eq(test_count(&run), count, "%s: %zu tests", modes[mode], test_count(&run));
        cr_expect_eq(json_array_size(json_object_get(run.json, "errors")), 0, "%s", run.out);
        json_t *summary = json_array_get(json_object_get(run.json, "suites"), 0);
        cr_expect_str_eq(text_of(summary, "isolate"), modes[mode]);
        for (size_t i = 0; i < test_count(&run); i++) {
            const char *name = text_of(test_at(&run, i), "name");
            AUTO_FREE char *verdict = xstrndup(name, strcspn(name, ":"));
            if (!strchr(name, ':'))
                continue;
            assert_status(run, name, verdict);
            if (mode == 0)
                check_native_verdict(suite, selector, name);
        }
        check_messages(&run);
    }
}

static void check_name_verdicts(const struct run *run)
{
    cr_expect_eq(json_array_size(json_object_get(run->json, "errors")), 0, "%s", run->out);
    for (size_t i = 0; i < test_count(run); i++) {
        const char *name = text_of(test_at(run, i), "name");
        assert_status(*run, name, text_starts_with(name, "bad") ? "failed" : "passed");
    }
}

/* The tests of odd_names.h each print a line. */
static void check_that_each_ran_alone(const struct run *run, bool twins_share)
{
    size_t printing = 0;
    for (size_t i = 0; i < test_count(run); i++) {
        const char *name = text_of(test_at(run, i), "name");
        const char *first = strstr(text_of(test_at(run, i), "output"), "ran ");
        printing += first != NULL;
        cr_expect(!first || !strstr(first + 1, "ran ") ||
                      (twins_share && strcasecmp(name, "bad twin") == 0),
                  "%s did not run alone", name);
    }
    cr_expect_geq(printing, 15);
}

void check_names(const char *suite, size_t count, bool twins_share)
{
    for (size_t mode = 0; mode < ARRAY_SIZE(modes); mode++) {
        struct run run = harness("--isolate %s %s", modes[mode], suite);
        assert_exit(run, 1);
        cr_expect_eq(test_count(&run), count, "%s: %zu tests", modes[mode], test_count(&run));
        check_name_verdicts(&run);
        cr_expect_eq(strstr(run.out, "so those tests share a process") != NULL, twins_share);
        if (strcmp(modes[mode], "none") != 0)
            check_that_each_ran_alone(&run, twins_share);
    }
    /* With holes in it, a shared process has to select by name. */
    struct run some = harness("--isolate none --exclude '*bad' --exclude '*tilde' %s", suite);
    cr_expect_eq(test_count(&some), count - 2);
    check_name_verdicts(&some);
    struct run star = harness("--test '*' %s", suite);
    assert_exit(star, 0);
    cr_expect_eq(test_count(&star), 1);
}

static json_int_t signal_of(const struct run *run, const char *name)
{
    return json_integer_value(json_object_get(test_named(run, name), "signal"));
}

static void check_output_of_a_hang(const char *suite, const char *mode)
{
    prepare("rm -f hanging");
    struct run run = harness_start("--isolate %s --timeout " LONG_LIMIT " --test 'fault: hangs' %s",
                                   mode, suite);
    time_out_at("hanging", &run);
    assert_contains(field_of(&run, "fault: hangs", "output"), "about to hang");
}

void check_faults(const char *suite)
{
    limit_the_faults_that_hang();
    use_skipping_clock();
    for (size_t mode = 0; mode < ARRAY_SIZE(modes); mode++) {
        struct run run = harness("--isolate %s --filter 'fault:*' %s", modes[mode], suite);
        assert_exit(run, 1);
        assert_status(run, "fault: segfaults", "crashed");
        assert_status(run, "fault: aborts", "crashed");
        assert_status(run, "fault: exits", "crashed");
        assert_status(run, "fault: exits raw", "crashed");
        assert_status(run, "fault: prints a false pass", "crashed");
        assert_status(run, "fault: hangs", "timeout");
        assert_status(run, "fault: none", "passed");
        cr_expect_eq(signal_of(&run, "fault: segfaults"), SIGSEGV);
        cr_expect_eq(signal_of(&run, "fault: aborts"), SIGABRT);
        assert_contains(field_of(&run, "fault: segfaults", "message"), "1 == 3");
        assert_lacks(field_of(&run, "fault: segfaults", "message"), "had finished");
        if (strcmp(modes[mode], "none") == 0)
            continue;
        assert_contains(field_of(&run, "fault: segfaults", "output"), "last words\nlast error");
        check_output_of_a_hang(suite, modes[mode]);
    }
}

void check_forked_copies(const char *suite)
{
    for (size_t mode = 0; mode < ARRAY_SIZE(modes); mode++) {
        struct run run = harness("--isolate %s --filter 'copy:*' %s", modes[mode], suite);
        assert_status(run, "copy: returns, and the original fails", "failed");
        assert_status(run, "copy: returns, and the original exits", "crashed");
        assert_status(run, "copy: fails, and the original passes", "passed");
    }
}

void check_shared_process(const char *suite)
{
    struct run isolated = harness("--filter 'order:*' %s", suite);
    assert_exit(isolated, 0);
    struct run shared = harness("--isolate none --filter 'order:*' --exclude '*stander' %s", suite);
    assert_status(shared, "order: victim", "failed");
    use_skipping_clock();
    struct run slow =
        harness("--isolate none --timeout " LONG_LIMIT " --filter 'slow:*' %s", suite);
    assert_exit(slow, 0);
    cr_expect_eq(strtol(shell("wc -c <$SKIPPED_SECONDS").out, NULL, 10), 120);
    bool seen[2] = {false, false};
    for (int seed = 1; seed <= 30 && !(seen[0] && seen[1]); seed++) {
        struct run run = harness("--isolate none --shuffle=%d --filter 'order:*' %s", seed, suite);
        struct run again =
            shell("harness --isolate none --shuffle=%d --filter 'order:*' %s", seed, suite);
        cr_assert(run.status == 0 || run.status == 1, "%s", run.err);
        assert_exit(again, run.status);
        seen[run.status] = true;
    }
    cr_expect(seen[0] && seen[1], "the seed does not change the order");
}

void check_custom_main(const char *suite)
{
    struct run without = harness("--test option %s", suite);
    assert_status(without, "option", "failed");
    setenv("FIXTURE_CHATTY", "1", 1);
    struct run with = harness("--test option %s -- --flavour mint", suite);
    assert_exit(with, 0);
    assert_contains(field_of(&with, "option", "output"), "starting up");
    setenv("FIXTURE_IGNORES_ARGUMENTS", "1", 1);
    struct run deaf = harness("%s", suite);
    assert_exit(deaf, 2);
}

struct run run_busy_main(const char *suite, const char *words, const char *options, unsigned rounds)
{
    setenv("FIXTURE_MAIN", xformat("busy %s", words), 1);
    prepare("rm -rf .harness tear-down.log");
    struct run run = harness("-j1 %s %s", suite, options);
    assert_exit(run, 1);
    cr_expect_geq(test_count(&run), 4);
    for (size_t i = 0; i < test_count(&run); i++) {
        const char *name = text_of(test_at(&run, i), "name");
        const char *output = text_of(test_at(&run, i), "output");
        AUTO_FREE char *verdict = xstrndup(name, strcspn(name, ":"));
        AUTO_FREE char *line = xformat("ran %s after", name);
        unsigned runs = 0;
        assert_status(run, name, verdict);
        for (; (output = strstr(output, "ran ")); output++, runs++)
            cr_expect(text_starts_with(output, line), "%s: %s", name, output);
        cr_expect_eq(runs, *name == 's' ? 0 : *name == 'c' ? 1 : rounds, "%s, %s", words, name);
    }
    return run;
}

size_t count_mains(const struct run *run)
{
    AUTO_STRING_LIST mains = {0};
    for (size_t i = 0; i < test_count(run); i++) {
        const char *main = strstr(text_of(test_at(run, i), "output"), "after main ");
        AUTO_FREE char *line = main ? xstrndup(main, strcspn(main, "\n")) : NULL;
        if (line && !string_list_has(&mains, line))
            string_list_add(&mains, line);
    }
    return mains.count;
}

static size_t count_tear_downs(void)
{
    return strtoul(shell("wc -l <tear-down.log").out, NULL, 10);
}

void check_shared_main(const char *suite)
{
    struct run shared = run_busy_main(suite, "", "", 1);
    cr_expect_eq(count_mains(&shared), 1);
    cr_expect_eq(count_tear_downs(), test_count(&shared) - 1, "all but the crash finish main");
    struct run never = run_busy_main(suite, "", "--share-setup never", 1);
    cr_expect_eq(count_mains(&never), 5);
    struct run threaded = run_busy_main(suite, "thread slow", "", 1);
    cr_expect_eq(count_mains(&threaded), 5);
    assert_contains(xformat("%s%s", threaded.out, threaded.err), "main ran");
    cr_expect_geq(json_integer_value(json_object_get(test_at(&threaded, 0), "setup_us")), 100000);
    setenv("FIXTURE_MAIN", "busy spoils", 1);
    struct run spoiled = harness("-j1 --filter 'passed*' %s", suite);
    cr_expect_eq(summary_count(&spoiled, "passed"), 0, "the rest of main can fail a test");
}

void check_kept_main(const char *suite)
{
    struct run kept = run_busy_main(suite, "thread", "--share-setup always", 1);
    cr_expect_eq(count_mains(&kept), 1);
    cr_expect_eq(count_tear_downs(), 1);
    cr_expect_eq(json_array_size(json_object_get(kept.json, "errors")), 0, "%s", kept.out);
    cr_expect_eq(signal_of(&kept, "crashed: fourth"), SIGABRT);
    struct run spoiled = run_busy_main(suite, "spoils", "--share-setup always", 1);
    assert_contains(spoiled.out, "the tear-down of main exited with status 7");
    const json_t *error = json_array_get(json_object_get(spoiled.json, "errors"), 0);
    assert_lacks(text_of(error, "message"), "ran ");
}

void check_wayward_mains(const char *suite)
{
    static const char *const options[] = {"", "--share-setup never", "--isolate exec"};
    for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
        struct run filtered = run_busy_main(suite, "filter", options[i], 1);
        cr_expect_eq(test_count(&filtered), 5);
        assert_lacks(read_file("results.json"), "unwanted");
        run_busy_main(suite, "twice", options[i], 2);
        run_busy_main(suite, "twice anew", options[i], 2);
    }
    struct run kept = run_busy_main(suite, "twice anew", "--share-setup always", 1);
    cr_expect_eq(json_array_size(json_object_get(kept.json, "errors")), 0, "%s", kept.out);
    setenv("FIXTURE_MAIN", "busy deaf", 1);
    struct run deaf = harness("%s", suite);
    assert_exit(deaf, 2);
    assert_contains(read_file("results.json"), "must hand its arguments to each run");
}

void check_a_crowd(const char *names, const char *busy)
{
    unsetenv("FIXTURE_MAIN");
    setenv("FIXTURE_CROWD", "1", 1);
    struct run run = harness("%s", names);
    assert_status(run, "crowd 69", "passed");
    check_name_verdicts(&run);
    check_that_each_ran_alone(&run, true);
    run = run_busy_main(busy, "", "--exclude 'crowd *'", 1);
    cr_expect_eq(count_mains(&run), 1);
    run_busy_main(busy, "twice", "--exclude 'crowd *'", 2);
    run_busy_main(busy, "thread", "--exclude 'crowd *' --share-setup always", 1);
}
