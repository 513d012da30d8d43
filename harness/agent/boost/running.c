/* Boost.Test selects a test by its arguments and writes a report, with or without the agent. The
 * agent only adds the steps of set-up:
 *
 *   main                  until the run starts
 *   the global fixtures   if there are any
 *   a suite's fixtures    for each suite around the test that has some, unless the test depends on
 *                         others */
#include "agent/boost/boost.h"

#include "agent/boost/layout.h"
#include "agent/boost/protocol.h"
#include "agent/crash.h"
#include "agent/interposers.h"
#include "agent/report_guard.h"
#include "agent/state/state.h"
#include "agent/steps.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAIN_DEPTH = 1,
    MOST_SEARCHED_BYTES = 64 * 1024
};

static struct {
    const struct agent_job *job; /* NULL in a process that keeps a step. */
    const char *report;
    FILE *report_stream;
    bool is_listing, has_steps, has_opened, has_started, has_global_fixtures;
    struct unit *master;
    struct unit *suites[WIRE_MOST_STEPS + 1]; /* By the depth of their steps. */
    unsigned depth;
} run;

static const char *report_of(const struct agent_job *job)
{
    for (char **word = job->argv; *word; word++)
        if (strncmp(*word, BOOST_REPORT_FLAG, strlen(BOOST_REPORT_FLAG)) == 0)
            return *word + strlen(BOOST_REPORT_FLAG);
    return "/dev/null";
}

/* The time that a layer waits would count against the limit of a suite around it. */
static bool is_step(const struct unit *suite)
{
    for (const struct unit *outer = suite; (outer = layout_parent(outer));)
        if (outer->limit_seconds > 0)
            return false;
    return suite->fixtures.begin != suite->fixtures.end ||
           (suite == run.master && run.has_global_fixtures);
}

static void list_step(struct unit *unit, void *unused)
{
    (void)unused;
    if (unit->type == run.master->type && is_step(unit))
        agent_job_record(run.job, RECORD_BOOST_SUITE_STEP, 0, (int64_t)unit->id, NULL, 0);
}

static void list_steps(void)
{
    if (!layout_find_state() || !(run.master = layout_read_tree()))
        return;
    agent_job_record(run.job, RECORD_BOOST_MAIN_STEP, 0, 0, NULL, 0);
    layout_each_unit(list_step, NULL);
}

static void disable(struct unit *unit, void *unused)
{
    (void)unused;
    if (unit->run_status != DISABLED) /* A write would copy the page. */
        unit->run_status = DISABLED;
}

static void enable_if_inside(struct unit *unit, void *suite)
{
    for (const struct unit *outer = unit; (outer = layout_parent(outer));)
        if (outer == suite)
            unit->run_status = ENABLED;
}

static void select_tests(void)
{
    layout_each_unit(disable, NULL);
    /* The report leaves out a suite that is disabled, with the errors of its tear-down. */
    for (struct unit *unit = run.suites[run.depth]; unit; unit = layout_parent(unit))
        unit->run_status = ENABLED;
    for (const char *path = run.job ? run.job->tests[0].key : ""; *path; path += *path == ':') {
        size_t length = strcspn(path, ":");
        struct unit *unit = layout_unit_at(path, length);
        if (unit && unit->type == run.master->type)
            layout_each_unit(enable_if_inside, unit);
        for (; unit; unit = layout_parent(unit))
            unit->run_status = ENABLED;
        path += length;
    }
}

/* The outermost suite around the job's test that is a step and has not been entered. */
static struct unit *next_suite(void)
{
    const char *key = run.job->tests[0].key;
    struct unit *next = NULL, *unit = strchr(key, ':') ? NULL : layout_unit_at(key, strlen(key));
    for (unit = unit ? layout_parent(unit) : run.master; unit && unit != run.suites[run.depth];
         unit = layout_parent(unit))
        if (is_step(unit))
            next = unit;
    return run.depth < WIRE_MOST_STEPS ? next : NULL;
}

static void reopen_report(const char *path, int flags)
{
    int fd = open(path, flags | O_CREAT | O_TRUNC, 0666);
    if (fd == fileno(run.report_stream))
        return;
    dup2(fd, fileno(run.report_stream));
    close(fd);
}

static void end_step(unsigned flags);

static void after_fixtures(void)
{
    end_step(0);
}

static void before_tear_down(void)
{
    for (unsigned depth = MAIN_DEPTH + 1; depth <= steps_kept(); depth++) {
        if (!layout_is_current(run.suites[depth]))
            continue;
        layout_drop_fixtures(run.suites[depth]);
        if (run.suites[depth] == run.master)
            layout_drop_other_observers();
    }
}

static void end_step(unsigned flags)
{
    const char *first_request = run.job->request;
    run.depth++;
    reopen_report("/dev/null", O_WRONLY);
    run.job = steps_end(NULL, flags);
    bool is_other_job = !run.job || run.job->request != first_request;
    if (run.job && is_other_job)
        run.report = report_of(run.job);
    reopen_report(run.report, O_RDWR);
    if (is_other_job)
        select_tests();
    if (!run.job && run.depth == MAIN_DEPTH)
        layout_drop_other_observers();
    struct unit *suite = run.job ? next_suite() : NULL;
    if (!suite)
        return;
    run.suites[run.depth + 1] = suite;
    layout_add_fixture(suite, after_fixtures, before_tear_down);
    steps_begin();
}

static void begin_noting_state(void)
{
    state_begin(run.job, false);
}

static void start_run(void)
{
    if (run.has_started) /* A test may run others. */
        return;
    run.has_started = true;
    atexit(layout_keep_report_open);
    run.master = layout_read_tree();
    if (!run.master)
        begin_noting_state();
    else if (run.job->header->flags & WIRE_NOTE_STATE)
        layout_add_fixture(run.master, begin_noting_state, state_end);
    else if (run.has_steps && run.report_stream && agent_job_is_mine(run.job))
        end_step(STEP_IS_MAIN);
}

static bool is_report(FILE *stream)
{
    struct stat file, report;
    return fstat(fileno(stream), &file) == 0 && stat(run.report, &report) == 0 &&
           file.st_dev == report.st_dev && file.st_ino == report.st_ino;
}

static bool runs_one_test(void)
{
    return run.master && run.job && run.job->test_count == 1;
}

static void end_unit(const void *observer, const struct unit *unit)
{
    (void)observer;
    /* A test may have closed all descriptors. */
    if (run.report_stream && run.job && agent_job_is_mine(run.job) && !is_report(run.report_stream))
        reopen_report(run.report, O_RDWR);
    if (run.master && unit->type != run.master->type)
        state_count_test();
    state_between_tests();
    if (!runs_one_test() || unit->type == run.master->type)
        return;
    const char *key = run.job->tests[0].key;
    if (unit == layout_unit_at(key, strcspn(key, ":")))
        agent_job_record(run.job, RECORD_BOOST_TEST_ENDED, 0, 0, NULL, 0);
}

static void skip_unit(const void *observer, const struct unit *unit)
{
    (void)observer;
    if (runs_one_test() && unit->run_status == ENABLED)
        agent_job_record(run.job, RECORD_BOOST_UNIT_SKIPPED, 0, 0, NULL, 0);
}

static const char *opening(const char *path)
{
    if (run.has_opened || !path || strcmp(path, run.report) != 0)
        return path;
    run.has_opened = true;
    if (!layout_find_state()) {
        begin_noting_state();
        return path;
    }
    run.has_global_fixtures = layout_has_global_fixtures();
    if (!run.is_listing)
        layout_observe(start_run, end_unit, skip_unit);
    return path;
}

static bool is_own_file(const char *path, FILE *stream)
{
    if (strcmp(path, run.report) != 0)
        return false;
    run.report_stream = stream;
    return true;
}

/* No test has run here, so any failure is the tear-down's. */
static bool report_has_failure(void)
{
    static char text[MOST_SEARCHED_BYTES];
    return pread(fileno(run.report_stream), text, sizeof text - 1, 0) > 0 &&
           (strstr(text, " result=\"failed\"") || strstr(text, " result=\"aborted\"") ||
            fnmatch("* assertions_failed=\"[1-9]*", text, 0) == 0);
}

/* The rest of main belongs to the process that keeps that step. */
static bool ends_at_close(FILE *stream)
{
    if (run.is_listing && is_report(stream))
        list_steps();
    if (stream != run.report_stream || steps_kept() == 0)
        return false;
    if (!run.job && report_has_failure())
        exit(1);
    return true;
}

static bool catches_signals(const struct agent_job *job)
{
    for (char **word = job->argv; *word; word++)
        if (strcmp(*word, "--catch_system_errors=no") == 0)
            return false;
    return true;
}

void boost_prepare(void)
{
    layout_find_state();
}

void boost_enter(const struct agent_job *job)
{
    static const struct call_watch watch = {
        .opening = opening, .is_own_file = is_own_file, .ends_at_close = ends_at_close};
    uint32_t flags = job->header->flags;
    run.job = job;
    run.report = report_of(job);
    run.is_listing = flags & WIRE_LISTING;
    run.has_steps = job->test_count == 1 && !(flags & WIRE_NOTE_STATE);
    report_guard_install(job);
    interposers_watch(&watch);
    if (catches_signals(job))
        crash_stop_watching();
    if (flags & WIRE_NOTE_STATE)
        atexit(state_end);
    if (run.has_steps)
        steps_begin();
}
