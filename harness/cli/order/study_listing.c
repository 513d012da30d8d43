#include "cli/order/study.h"

#include <stdlib.h>

struct listing {
    struct source source;
    struct study *study;
    const char *wanted;
    size_t started;
    struct program_list to_close;
};

static struct job *next_job(struct source *source, const struct capacity *free)
{
    struct listing *listing = (struct listing *)source;
    const struct program_list *programs = &listing->study->workspace.programs;
    if (listing->to_close.count > 0)
        return job_new(JOB_CLOSE, listing->to_close.items[--listing->to_close.count]);
    if (listing->started == programs->count || free->slots == 0 || free->servers == 0)
        return NULL;
    struct job *job = job_new(JOB_LIST, programs->items[listing->started++]);
    job->new_process = job->program->settings.isolate != ISOLATE_FORK;
    return job;
}

static void add_error(struct study *study, const char *suite, const char *message)
{
    suite_error_list_add(&study->findings.errors, suite, message);
    study_fail(study, "%s: %s", suite, message);
}

static bool stays_open(const struct listing *listing, const struct program *program)
{
    bool holds_wanted = false;
    for (size_t i = 0; listing->wanted && !holds_wanted && i < program->tests.count; i++)
        holds_wanted = test_is_called(program->tests.items[i], listing->wanted);
    return listing->study->open.count == 0 &&
           (holds_wanted || listing->study->workspace.programs.count == 1);
}

static bool job_finished(struct source *source, struct job *job)
{
    struct listing *listing = (struct listing *)source;
    struct program *program = job->program;
    if (job->kind == JOB_LIST) {
        if (job->error)
            add_error(listing->study, program->id, job->error);
        for (size_t i = 0; i < program->errors.count; i++)
            add_error(listing->study, program->errors.items[i].suite,
                      program->errors.items[i].message);
        struct program_list *list =
            stays_open(listing, program) ? &listing->study->open : &listing->to_close;
        ARRAY_PUSH(list, program);
    }
    job_free(job);
    return true;
}

static void add_tests(struct study *study, struct program *program)
{
    struct test_list tests = {0};
    if (program->declared.is_linked) {
        study_say(study, "%s is left out: its build system ties it to other tests", program->id);
        return;
    }
    rules_apply_to_tests(&study->workspace.rules, program, &tests);
    for (size_t i = 0; i < tests.count; i++)
        if (!tests.items[i]->settings->skip)
            ARRAY_PUSH(&study->tests, tests.items[i]);
    free(tests.items);
}

bool study_list(struct study *study, const char *wanted, struct error *error)
{
    struct workspace *workspace = &study->workspace;
    struct listing listing = {{next_job, job_finished, NULL}, .study = study, .wanted = wanted};
    study->runner = workspace_new_runner(workspace, error);
    if (!study->runner)
        return false;
    for (size_t i = 0; i < workspace->notices.count; i++)
        study_say(study, "%s", workspace->notices.items[i]);
    runner_run(study->runner, &listing.source);
    free(listing.to_close.items);
    for (size_t i = 0; i < workspace->programs.count; i++)
        add_tests(study, workspace->programs.items[i]);
    for (size_t i = 1; i < study->tests.count; i++)
        study->console.shows_ids |= study->tests.items[i]->suite != study->tests.items[0]->suite;
    return study->tests.count <= MAX_TESTS ||
           error_set(error, "there are more tests than the limit of 2,000,000 in a run");
}
