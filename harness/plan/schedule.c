#include "plan/schedule.h"

#include "plan/caveats.h"
#include "plan/dependencies.h"
#include "plan/dispatch.h"
#include "plan/repeated_steps.h"

#include <stdlib.h>
#include <string.h>

struct schedule {
    struct source source;
    struct schedule_options options;
    struct program_runs set;
    size_t first_unstarted;
    struct dispatch dispatch;
    struct repeated_steps repeated;
    unsigned listings_out, jobs_out, failures;
    size_t listed;
    enum {
        TESTING,
        CLEANING_UP,
        CLOSING
    } phase;
    struct schedule_outcome outcome;
};

static void report(const struct schedule *schedule, struct event event)
{
    schedule->options.reporter->report(schedule->options.reporter, &event);
}

static struct program_run *next_unstarted(struct schedule *schedule)
{
    struct program_runs *set = &schedule->set;
    while (schedule->first_unstarted < set->count &&
           set->items[schedule->first_unstarted].state != PROGRAM_UNSTARTED)
        schedule->first_unstarted++;
    for (size_t i = schedule->first_unstarted; i < set->count; i++) {
        struct program_run *run = &set->items[i];
        if (run->state == PROGRAM_UNSTARTED && !run->is_given_up &&
            dependencies_allow_start(set, run))
            return run;
    }
    return NULL;
}

static struct job *make_list_job(struct schedule *schedule, struct program_run *run)
{
    struct job *job = job_new(JOB_LIST, run->program);
    job->new_process = run->program->settings.isolate != ISOLATE_FORK;
    job->owner = run;
    run->state = PROGRAM_LISTING;
    ARRAY_PUSH(&schedule->dispatch.open, run);
    schedule->listings_out++;
    return job;
}

static struct job *make_close_job(const struct schedule *schedule)
{
    for (size_t i = 0; i < schedule->dispatch.open.count; i++) {
        struct program_run *run = schedule->dispatch.open.items[i];
        if (run->state != PROGRAM_OPEN || run->unfinished > 0 || run->jobs_out > 0 ||
            (schedule->phase != CLOSING && !dependencies_allow_close(&schedule->set, run)))
            continue;
        struct job *job = job_new(JOB_CLOSE, run->program);
        job->owner = run;
        run->state = PROGRAM_CLOSING;
        return job;
    }
    return NULL;
}

static bool is_more_urgent(const struct schedule *schedule, const struct program_run *unstarted,
                           struct choice choice)
{
    return schedule->options.urgent_first &&
           history_program_priority(schedule->options.history, unstarted->program) >
               choice.test_run->priority;
}

static void fail_for_set_up(struct schedule *schedule, struct program_run *run)
{
    const struct program *set_up = dependencies_failed_set_up(&schedule->set, run);
    if (!set_up)
        return;
    AUTO_FREE char *message = xformat("not run: its set-up %s failed", set_up->declared.name);
    for (struct test_run *test_run; (test_run = queue_pop(&run->queue));) {
        test_run_decide(test_run, STATUS_FAILED, message);
        schedule->failures += program_run_update(run, test_run);
    }
}

static void listing_finished(struct schedule *schedule, struct program_run *run,
                             const struct job *job)
{
    struct program *program = run->program;
    run->state = PROGRAM_OPEN;
    schedule->listed += program->listed.tests.count;
    if (schedule->listed > MAX_TESTS) {
        schedule->outcome.too_many_tests = true;
    } else if (job->cancelled) {
        schedule->outcome.stopped_early = true;
    } else if (!job->error) {
        schedule->outcome.selected += program_run_fill(run, job);
        fail_for_set_up(schedule, run);
    }
    for (size_t i = 0; i < program->listed.errors.count; i++)
        program_run_report_error(run, program->listed.errors.items[i].suite,
                                 program->listed.errors.items[i].message);
    schedule->outcome.listing_failed |= job->error || program->listed.errors.count > 0;
    report(schedule, (struct event){.kind = EVENT_PROGRAM_LISTED});
}

/* Reports the programs that --changed need not start, and returns the next one that it must. */
static struct program_run *next_to_list(struct schedule *schedule)
{
    struct program_run *run;
    while ((run = next_unstarted(schedule)) && program_run_is_spared(run)) {
        schedule->options.sparing->recall_listing(schedule->options.sparing, run->program);
        listing_finished(schedule, run, &(struct job){.kind = JOB_LIST});
        program_run_finish(run, NULL);
    }
    return run;
}

static struct job *choose_job(struct schedule *schedule, const struct capacity *free)
{
    struct job *job = make_close_job(schedule);
    if (job || schedule->phase == CLOSING || free->slots == 0)
        return job;
    struct choice choice = dispatch_choose(&schedule->dispatch, free);
    /* Set-ups may hold every server, and then only their users can free one. */
    bool may_list = free->servers > 0 || (schedule->jobs_out == 0 && !choice.run);
    struct program_run *run = may_list ? next_to_list(schedule) : NULL;
    if (run && (!choice.run || schedule->listings_out < free->total_slots / 2 ||
                is_more_urgent(schedule, run, choice)))
        return make_list_job(schedule, run);
    return choice.run ? dispatch_make_job(&schedule->dispatch, choice, free) : NULL;
}

static struct job *next_job(struct source *source, const struct capacity *free)
{
    struct schedule *schedule = (struct schedule *)source;
    struct job *job = choose_job(schedule, free);
    if (job) {
        ((struct program_run *)job->owner)->jobs_out++;
        schedule->jobs_out++;
    }
    return job;
}

static void tests_finished(struct schedule *schedule, struct program_run *run, struct job *job)
{
    dispatch_job_ended(&schedule->dispatch, job);
    schedule->failures += program_run_take_attempts(run, job);
}

static void close_finished(struct schedule *schedule, struct program_run *run,
                           const struct job *job)
{
    dispatch_program_closed(&schedule->dispatch, run);
    if (job->leftovers) {
        AUTO_FREE char *text =
            xformat("%s: ended processes left behind: %s", run->program->id, job->leftovers);
        report(schedule, (struct event){EVENT_NOTICE, .text = text});
    }

    repeated_steps_add(&schedule->repeated, run);
    program_run_finish(run, job->output);
}

static bool job_finished(struct source *source, struct job *job)
{
    struct schedule *schedule = (struct schedule *)source;
    struct program_run *run = job->owner;
    run->jobs_out--;
    schedule->jobs_out--;
    schedule->listings_out -= job->kind == JOB_LIST;
    run->has_job_error |= job->error != NULL;
    /* A suite that could not be listed has had its error, and tends to fail again at exit. */
    if (job->error && (job->kind != JOB_CLOSE || run->suite_count > 0)) {
        program_run_report_error(run, run->program->id, job->error);
        schedule->failures++;
    }
    if (job->kind == JOB_LIST)
        listing_finished(schedule, run, job);
    else if (job->kind == JOB_TESTS)
        tests_finished(schedule, run, job);
    else
        close_finished(schedule, run, job);
    job_free(job);
    unsigned limit = schedule->options.fail_fast;
    return schedule->phase != TESTING ||
           !(schedule->outcome.too_many_tests || (limit > 0 && schedule->failures >= limit));
}

static void job_started(struct source *source, const struct job *job)
{
    if (job->kind != JOB_TESTS || program_run_recheck_of(job->owner, job))
        return;
    ((struct program_run *)job->owner)->has_started_test = true;
    report((struct schedule *)source,
           (struct event){EVENT_TEST_STARTED, .test = job->tests.items[0]});
}

static void tick(struct source *source)
{
    report((struct schedule *)source, (struct event){.kind = EVENT_TICK});
}

struct schedule *schedule_new(const struct schedule_options *options,
                              const struct program_list *programs)
{
    struct schedule *schedule = xcalloc(1, sizeof *schedule);
    schedule->source = (struct source){next_job, job_finished, tick, job_started};
    schedule->options = *options;
    schedule->set.count = programs->count;
    schedule->set.items = xcalloc(programs->count, sizeof *schedule->set.items);
    for (size_t i = 0; i < programs->count; i++)
        schedule->set.items[i] =
            (struct program_run){.program = programs->items[i], .options = &schedule->options};
    dependencies_mark_required(&schedule->set);
    return schedule;
}

struct source *schedule_source(struct schedule *schedule)
{
    return &schedule->source;
}

static void give_up(struct schedule *schedule, struct program_run *run)
{
    schedule->outcome.stopped_early |= run->state == PROGRAM_UNSTARTED || run->unfinished > 0;
    run->is_given_up = true;
    program_run_report_rest(run);
}

/* Shared fixtures and kept steps are torn down only when their program is closed. */
static bool has_set_up_to_tear_down(const struct schedule *schedule)
{
    for (size_t i = 0; i < schedule->dispatch.open.count; i++)
        if (schedule->dispatch.open.items[i]->program->settings.shared_fixtures.count > 0)
            return true;
    return dispatch_holds_kept_step(&schedule->dispatch);
}

bool schedule_keep_only_clean_ups(struct schedule *schedule)
{
    AUTO_FREE bool *is_owed = xcalloc(schedule->set.count, sizeof *is_owed);
    if (!dependencies_find_owed_clean_ups(&schedule->set, is_owed) &&
        !has_set_up_to_tear_down(schedule))
        return false;
    schedule->phase = CLEANING_UP;
    for (size_t i = 0; i < schedule->set.count; i++)
        if (!is_owed[i])
            give_up(schedule, &schedule->set.items[i]);
    return true;
}

void schedule_wind_up(struct schedule *schedule)
{
    schedule->phase = CLOSING;
    for (size_t i = 0; i < schedule->set.count; i++)
        give_up(schedule, &schedule->set.items[i]);
}

struct schedule_outcome schedule_finish(struct schedule *schedule)
{
    struct schedule_outcome outcome = schedule->outcome;
    for (size_t i = 0; i < schedule->dispatch.open.count; i++)
        program_run_finish(schedule->dispatch.open.items[i], NULL);
    AUTO_STRING_LIST notices = {0};
    repeated_steps_explain(&schedule->repeated, &notices);
    caveats_explain(&schedule->set, &notices);
    for (size_t i = 0; i < notices.count; i++)
        report(schedule, (struct event){EVENT_NOTICE, .text = notices.items[i]});
    repeated_steps_release(&schedule->repeated);
    dispatch_release(&schedule->dispatch);
    free(schedule->set.items);
    free(schedule->set.by_address);
    free(schedule);
    return outcome;
}
