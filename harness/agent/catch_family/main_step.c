#include "agent/catch_family/main_step.h"

#include "agent/catch_family/framework.h"
#include "agent/interposers.h"
#include "agent/serving.h"
#include "agent/state/state.h"
#include "agent/steps.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static const char not_found[] = "harness cannot find where its framework keeps the selected test";

static struct {
    const struct framework *framework;
    const char *parsed_report; /* The path that the framework got. */
    const char *report;        /* The path to open for it. */
    char *const *first_argv;   /* What main got. */
    char *const *argv;         /* What this process is to run. NULL for no test. */
    bool is_listing, in_step;
    bool is_copy; /* It was forked from the process that parsed the arguments, or keeps the step. */
    bool ends_with_report, may_hide_tests;
} run;

static const struct framework *framework_of(char *const *argv)
{
    static const struct framework *const frameworks[] = {&doctest_framework, &catch2_v3_framework,
                                                         &catch2_v2_framework, NULL};
    const struct framework *const *framework = frameworks;
    while (*framework && !argument_after(argv, (*framework)->mark))
        framework++;
    return *framework;
}

static const char *report_of(char *const *argv)
{
    const char *path = argument_after(argv, "--dt-out=");
    for (; *argv; argv++)
        if (strcmp(*argv, "--out") == 0)
            path = argv[1];
    return path;
}

static void record_earlier_report(void)
{
    struct stat status;
    int fd = open(run.report, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    size_t size = fstat(fd, &status) == 0 ? (size_t)status.st_size : 0;
    char *text = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    close(fd);
    if (text == MAP_FAILED) /* It is empty. */
        return;
    agent_job_record(&serving_job, RECORD_CATCH_EARLIER_REPORT, 0, (int64_t)size, text, size);
    munmap(text, size);
}

static void probe(const char *path)
{
    unsigned findings = 0;
    const void *selection = run.framework->find(path);
    const char *obstacle = selection ? run.framework->probe(selection, &findings) : not_found;
    agent_job_record(&serving_job, RECORD_CATCH_PROBE, 0, findings, obstacle,
                     obstacle ? strlen(obstacle) : 0);
    record_earlier_report();
}

static void end_step(bool can_select)
{
    const char *first_request = serving_job.request;
    run.in_step = false;
    if (!can_select)
        steps_refuse(not_found);
    const struct agent_job *job = steps_end(NULL, STEP_IS_MAIN);
    if (job && job->request == first_request)
        return;
    run.is_copy = true;
    run.argv = job ? job->argv : NULL;
    run.report = job ? report_of(job->argv) : "/dev/null";
    run.ends_with_report = steps_kept() > 0;
}

/* A main that runs the framework again comes here again, and may have parsed its arguments anew. */
static void select_tests(const char *path)
{
    const struct framework *framework = run.framework;
    bool may_share = run.in_step && serving_is_offered();
    bool is_needed = may_share || run.is_copy || framework->always_selects;
    bool may_select = !framework->may_select || framework->may_select(run.first_argv);
    void *selection = is_needed && may_select ? framework->find(path) : NULL;
    if (selection && may_share && framework->registry)
        framework->registry->find();
    if (run.in_step)
        end_step(selection || !may_share);
    if (selection) {
        if (run.is_copy || framework->always_selects)
            framework->select(selection, run.argv);
        run.may_hide_tests = run.is_copy && run.argv && may_share && framework->registry;
        if (run.may_hide_tests)
            framework->registry->hide_others(selection, serving_job.tests[0].key);
    } else if (run.is_copy) {
        dprintf(STDERR_FILENO, "main runs its tests again, but %s\n", not_found);
        _exit(1);
    }
}

static const char *opening(const char *path)
{
    if (!run.parsed_report || !path || strcmp(path, run.parsed_report) != 0)
        return path;
    if (run.is_listing)
        probe(path);
    else
        select_tests(path);
    return run.report;
}

static bool is_report(int fd)
{
    struct stat file, report;
    return fstat(fd, &file) == 0 && stat(run.report, &report) == 0 &&
           file.st_dev == report.st_dev && file.st_ino == report.st_ino;
}

/* A test must not run the rest of a main that another process keeps. */
static bool ends_at_close(FILE *stream)
{
    return run.ends_with_report && !run.framework->is_last_write && is_report(fileno(stream));
}

/* Catch2 3 writes a tag in several pieces, so a match lasts from one write to the next. */
static bool completes_tag(const char *tag, size_t *matched, char next)
{
    *matched = next == tag[*matched] ? *matched + 1 : next == '<';
    if (tag[*matched] != '\0')
        return false;
    *matched = 0;
    return true;
}

/* Each framework writes out a test's opening tag just before the test. */
static void follow_tests(const char *text, size_t length)
{
    static size_t of_opening, of_closing;
    for (size_t i = 0; i < length; i++) {
        if (completes_tag("</TestCase>", &of_closing, text[i]))
            state_count_test();
        if (completes_tag("<TestCase ", &of_opening, text[i])) {
            state_begin(&serving_job, false);
            state_between_tests();
        }
    }
}

static bool ends_at_write(int fd, const char *text, size_t length)
{
    if (serving_job.header && serving_job.header->flags & WIRE_NOTE_STATE && is_report(fd))
        follow_tests(text, length);
    if (run.may_hide_tests && is_report(fd)) {
        run.may_hide_tests = false;
        run.framework->registry->show_others();
    }
    return run.ends_with_report && run.framework->is_last_write && is_report(fd) &&
           run.framework->is_last_write(text, length);
}

/* main may rearrange the array that it gets. */
static char *const *copy_of_arguments(const struct agent_job *job)
{
    size_t size = ((size_t)job->argc + 1) * sizeof *job->argv;
    char **copy = malloc(size);
    return copy ? memcpy(copy, job->argv, size) : job->argv;
}

void catch_family_enter(const struct agent_job *job, char **argv)
{
    static const struct call_watch watch = {
        .opening = opening, .ends_at_close = ends_at_close, .ends_at_write = ends_at_write};
    run.framework = framework_of(argv);
    if (!run.framework)
        return;
    run.parsed_report = run.report = report_of(job->argv);
    run.argv = run.first_argv = copy_of_arguments(job);
    run.is_listing = job->header->flags & WIRE_LISTING;
    run.in_step = !run.is_listing && job->test_count == 1 && job->header->rounds == 1;
    interposers_watch(&watch);
    if (run.in_step)
        steps_begin();
}
