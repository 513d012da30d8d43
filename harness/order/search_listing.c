#include "order/search.h"

#include <stdlib.h>

struct listing {
    struct source source;
    struct search *search;
    const char *wanted;
    size_t started, listed;
    struct program_list to_close;
};

static struct job *next_job(struct source *source, const struct capacity *free)
{
    struct listing *listing = (struct listing *)source;
    const struct program_list *programs = &listing->search->workspace.programs;
    if (listing->to_close.count > 0)
        return job_new(JOB_CLOSE, listing->to_close.items[--listing->to_close.count]);
    if (listing->started == programs->count || search_is_stopped(listing->search) ||
        free->slots == 0 || free->servers == 0)
        return NULL;
    struct job *job = job_new(JOB_LIST, programs->items[listing->started++]);
    job->new_process = job->program->settings.isolate != ISOLATE_FORK;
    return job;
}

static void add_error(struct search *search, const char *suite, const char *message)
{
    suite_error_list_add(&search->findings.errors, suite, message);
    search_fail(search, "%s: %s", suite, message);
}

static bool stays_open(const struct listing *listing, const struct program *program)
{
    bool holds_wanted =
        listing->wanted && any_test_is_called(&program->listed.tests, listing->wanted);
    return listing->search->open.count == 0 &&
           (holds_wanted || listing->search->workspace.programs.count == 1);
}

static bool job_finished(struct source *source, struct job *job)
{
    struct listing *listing = (struct listing *)source;
    struct program *program = job->program;
    if (job->kind == JOB_LIST && !job->cancelled) {
        listing->listed++;
        if (job->error)
            add_error(listing->search, program->id, job->error);
        for (size_t i = 0; i < program->listed.errors.count; i++)
            add_error(listing->search, program->listed.errors.items[i].suite,
                      program->listed.errors.items[i].message);
        struct program_list *list =
            stays_open(listing, program) ? &listing->search->open : &listing->to_close;
        ARRAY_PUSH(list, program);
    }
    job_free(job);
    return true;
}

static void end_if_late(struct source *source)
{
    struct search *search = ((struct listing *)source)->search;
    if (search_is_stopped(search) && !search_is_interrupted(search))
        runner_cancel(search->runner);
}

static void add_tests(struct search *search, struct program *program)
{
    struct test_list tests = {0};
    if (program->declared.is_linked) {
        search_say(search, "%s is left out: its build system ties it to other tests", program->id);
        return;
    }
    rules_apply_to_tests(&search->workspace.rules, program, &tests);
    for (size_t i = 0; i < tests.count; i++)
        if (!tests.items[i]->settings->skip)
            ARRAY_PUSH(&search->tests, tests.items[i]);
    free(tests.items);
}

bool search_list(struct search *search, const char *wanted, struct error *error)
{
    struct workspace *workspace = &search->workspace;
    struct listing listing = {
        {next_job, job_finished, end_if_late}, .search = search, .wanted = wanted};
    struct runner_options options = search->options->runner;
    options.trace_reader = &search->atlas.reader;
    search->runner = workspace_new_runner(workspace, options, error);
    if (!search->runner)
        return false;
    for (size_t i = 0; i < workspace->notices.count; i++)
        search_say(search, "%s", workspace->notices.items[i]);
    runner_run(search->runner, &listing.source);
    free(listing.to_close.items);
    for (size_t i = 0; i < workspace->programs.count; i++)
        add_tests(search, workspace->programs.items[i]);
    if (listing.listed < workspace->programs.count && !search_is_interrupted(search))
        search_fail(search, "--budget ran out while the suites were being listed");
    findings_console_shorten(&search->console, &search->tests);
    return search->tests.count <= MAX_TESTS || error_set(error, TOO_MANY_TESTS);
}
