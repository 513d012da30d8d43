/* Follows GoogleTest's run from event to event. A test has up to three steps of set-up, and each
 * starts where the one before it ends:
 *
 *   main                      until the first iteration starts
 *   the global environments   until they are set up, if there are any
 *   SetUpTestSuite            until it returns, if the test's fixture has one */
#include "agent/gtest/gtest.h"

#include "agent/effects_notes.h"
#include "agent/fast_exit.h"
#include "agent/gtest/events.h"
#include "agent/gtest/filter_flag.h"
#include "agent/gtest/layout.h"
#include "agent/gtest/listing.h"
#include "agent/gtest/mocks.h"
#include "agent/gtest/protocol.h"
#include "agent/gtest/selection.h"
#include "agent/gtest/verdicts.h"
#include "agent/state/state.h"
#include "agent/steps.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum step {
    NO_STEP,
    MAIN_STEP,
    ENVIRONMENTS_STEP,
    SUITE_STEP
};

static struct {
    bool is_intercepted;
    const struct agent_job *job; /* NULL in the server, and in a process that keeps a step. */
    pid_t first_pid;
    bool is_silent; /* No test runs and no listener hears of it, as with --gtest_list_tests. */
    unsigned starts;
    void *repeater; /* The one that the run goes through. A test may make others. */
    bool has_environments;
    enum step step; /* The one that is under way. */

    void *suite; /* The one that is running, and its own functions. */
    void (*set_up)(void), (*tear_down)(void);
    bool was_hidden_before_test;
    struct pointer_vector environments; /* While GoogleTest must not see them. */
    bool holds_environments;
} run;

static void give_up(void)
{
    if (!run.is_silent)
        fputs("harness: cannot reach inside this program's GoogleTest\n", stderr);
    _exit(run.is_silent ? 0 : 1);
}

static void forward(const struct gtest_call *call)
{
    if (run.is_silent)
        return;
    bool was_hidden = repeater_has_other_listeners(call->repeater) && selection_show_others();
    events_forward(call);
    if (was_hidden)
        selection_hide_others();
}

static void begin_step(enum step step)
{
    run.step = step;
    steps_begin();
}

static enum step step_after(enum step step)
{
    if (!selection.runs_any || step == SUITE_STEP)
        return NO_STEP;
    if (step == MAIN_STEP && run.has_environments)
        return ENVIRONMENTS_STEP;
    return suite_fields(selection.choices[0].listed.suite)->set_up ? SUITE_STEP : NO_STEP;
}

/* Without the symbols, gMock's check runs only as part of a full exit. */
static void excuse_shared_mocks(void)
{
    static const char caveat[] =
        "gMock may take the mocks of its shared set-up for leaks of each test, because the program "
        "is stripped or gMock is a shared library. Pass them to testing::Mock::AllowLeak.";
    if (!mocks_allow_leaks_so_far() && run.job && run.job->header->flags & WIRE_FULL_EXIT)
        agent_job_record(run.job, RECORD_CAVEAT, WIRE_NO_POSITION, 0, caveat, sizeof caveat - 1);
}

/* Does nothing unless that step is under way. Afterwards the job may be another one. */
static void end_step(enum step step, unsigned flags)
{
    if (run.step != step)
        return;
    unsigned kept = steps_kept();
    run.step = NO_STEP;
    run.job = steps_end(NULL, flags | (verdicts_stopped_outside() ? STEP_FAILED : 0));
    if (steps_kept() > kept)
        excuse_shared_mocks();
    selection_choose(run.job);
    if (step_after(step) != NO_STEP)
        begin_step(step_after(step));
}

/* A main may fork, and leave the tests to its child. The first child to get here takes the job. */
static void take_job_from_parent(void)
{
    if (!run.job || agent_job_is_mine(run.job))
        return;
    if (run.step == MAIN_STEP)
        steps_end(NULL, STEP_FAILED);
    run.step = NO_STEP;
    __atomic_compare_exchange_n(&run.job->header->pid, &run.first_pid, getpid(), false,
                                __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
}

/* This asks for the process id, which must not count as something that main did. */
static void get_bearings(const struct gtest_call *call)
{
    bool were_watched = effects_are_watched;
    effects_are_watched = false;
    if (run.starts++ == 0)
        take_job_from_parent();
    if (!layout_learn(call->subject, call->repeater)) {
        if (run.is_silent && run.job && run.starts == 1 &&
            layout_has_no_tests(call->subject, call->repeater))
            agent_job_record(run.job, RECORD_LIST_END, 0, 0, NULL, 0);
        give_up();
    }
    effects_are_watched = were_watched && run.step != NO_STEP;
}

static void start_program(const struct gtest_call *call)
{
    run.repeater = call->repeater;
    filter_flag_remember();
    selection_end_hiding();
    get_bearings(call);
    selection_take_over();
    run.has_environments = pointer_count(unit_test.environments) > 0;
    if (run.is_silent && run.job && run.starts == 1)
        listing_write(run.job);
    else if (run.is_silent && run.job)
        agent_job_record(run.job, GTEST_RECORD_SECOND_RUN, 0, 0, NULL, 0);
    selection_choose(run.job);
    forward(call);
}

/* A later call of RUN_ALL_TESTS, such as a retry, may leave out a test that has its verdict. */
static void end_unstarted_tests(void)
{
    if (run.starts == 1)
        verdicts_end_unstarted(run.job);
}

static void start_iteration(const struct gtest_call *call)
{
    if (run.step == MAIN_STEP) {
        selection_allow_hiding();
        end_step(MAIN_STEP, STEP_IS_MAIN);
    }
    if (!selection.runs_any)
        end_unstarted_tests();
    selection_hide_others();
    forward(call);
}

/* Starts the set-up or the tear-down of the environments, or has GoogleTest pass over them. */
static void enter_environments(const struct gtest_call *call, bool is_wanted)
{
    selection_show_others();
    run.holds_environments = !is_wanted;
    if (is_wanted) {
        forward(call);
        return;
    }
    run.environments = *unit_test.environments;
    unit_test.environments->end = unit_test.environments->begin;
}

static void leave_environments(const struct gtest_call *call)
{
    if (run.holds_environments)
        *unit_test.environments = run.environments;
    else
        forward(call);
}

/* What a suite's set-up made is then what its tests must leave as they found it. */
static bool stays_in_one_suite(void)
{
    for (size_t i = 1; i < run.job->test_count; i++)
        if (selection.choices[i].listed.suite != selection.choices[0].listed.suite)
            return false;
    return run.job->header->rounds == 1;
}

static void end_environments_set_up(const struct gtest_call *call)
{
    leave_environments(call);
    end_step(ENVIRONMENTS_STEP, 0);
    if (run.job && run.job->header->flags & WIRE_NOTE_STATE && !stays_in_one_suite())
        state_begin(run.job, false);
    selection_hide_others();
}

static unsigned depth_of_environments(void)
{
    return run.has_environments ? 2 : 1;
}

static void start_environments_tear_down(const struct gtest_call *call)
{
    bool were_set_up = !run.holds_environments;
    bool are_kept = run.has_environments && steps_kept() >= depth_of_environments();
    selection_show_others();
    enter_environments(call, were_set_up && !are_kept);
}

static void set_up_suite(void)
{
    bool was_hidden = selection_show_others();
    run.set_up();
    end_step(SUITE_STEP, 0);
    if (was_hidden)
        selection_hide_others();
}

static void tear_down_suite(void)
{
    selection_show_others();
    if (steps_kept() <= depth_of_environments())
        run.tear_down();
}

/* No event comes between a suite's set-up and its loop over the tests, so both of its functions
 * are wrapped while it runs. */
static void start_suite(const struct gtest_call *call)
{
    struct suite_fields *fields = suite_fields(call->subject);
    state_between_tests();
    run.suite = call->subject;
    run.set_up = fields->set_up;
    run.tear_down = fields->tear_down;
    if (run.set_up)
        fields->set_up = set_up_suite;
    if (run.tear_down)
        fields->tear_down = tear_down_suite;
    forward(call);
}

static void end_suite(const struct gtest_call *call)
{
    struct suite_fields *fields = suite_fields(call->subject);
    if (run.set_up || run.tear_down) {
        fields->set_up = run.set_up;
        fields->tear_down = run.tear_down;
    }
    selection_hide_others();
    forward(call);
    run.suite = NULL;
}

static void start_test(const struct gtest_call *call)
{
    end_step(SUITE_STEP, STEP_FAILED); /* It is only still under way if it threw an exception. */
    if (run.job->test_count == 1 && !(run.job->header->flags & WIRE_NOTE_STATE))
        filter_flag_set(suite_name(run.suite), test_name(call->subject));
    state_begin(run.job, false);
    state_between_tests();
    verdicts_begin_test(run.job, call->subject);
    forward(call);
    run.was_hidden_before_test = selection_show_others();
}

static void end_test(const struct gtest_call *call)
{
    if (run.was_hidden_before_test)
        selection_hide_others();
    forward(call);
    verdicts_end_test(run.job);
    state_count_test();
}

/* A check that trusts the flag would expect the other tests to have run too. */
static void note_stale_filter(const struct gtest_call *call)
{
    static const char caveat[] =
        "GTEST_FLAG(filter) kept main's value in each test, because the program is stripped or "
        "does not use libstdc++. That matters only if a check that failed reads the flag.";
    if (run.job && run.job->test_count == 1 && !filter_flag_is_found() &&
        part_read(call->subject).is_failure)
        agent_job_record(run.job, RECORD_CAVEAT, WIRE_NO_POSITION, 0, caveat, sizeof caveat - 1);
}

/* A failure can come before the run starts, when nothing is known about the layout. The program
 * then fails by its exit status. */
static void add_part(const struct gtest_call *call)
{
    if (run.starts > 0) {
        verdicts_add_part(run.job, call->subject, run.suite);
        note_stale_filter(call);
    }
    events_forward(call);
}

static void end_program(const struct gtest_call *call)
{
    filter_flag_restore();
    selection_end_hiding();
    if (steps_kept() == 0) {
        forward(call);
        return;
    }
    /* The rest of main belongs to the process that keeps that step, and so do the environments.
     * They must not be deleted here, and a leak checker must still find them. */
    *(volatile struct pointer_vector *)&run.environments = *unit_test.environments;
    *unit_test.environments = (struct pointer_vector){0};
    exit(verdicts_failed_outside());
}

static void handle(const struct gtest_call *call)
{
    if (run.repeater && call->repeater != run.repeater) {
        events_forward(call);
        return;
    }
    switch (call->event) {
    case PROGRAM_START:
        start_program(call);
        break;
    case ITERATION_START:
        start_iteration(call);
        break;
    case ENVIRONMENTS_SET_UP_START:
        enter_environments(call, selection.runs_any);
        break;
    case ENVIRONMENTS_SET_UP_END:
        end_environments_set_up(call);
        break;
    case SUITE_START:
        start_suite(call);
        break;
    case TEST_START:
        start_test(call);
        break;
    case TEST_PART_RESULT:
        add_part(call);
        break;
    case TEST_END:
        end_test(call);
        break;
    case SUITE_END:
        end_suite(call);
        break;
    case ENVIRONMENTS_TEAR_DOWN_START:
        start_environments_tear_down(call);
        break;
    case ENVIRONMENTS_TEAR_DOWN_END:
        leave_environments(call);
        selection_hide_others();
        break;
    case ITERATION_END:
        end_unstarted_tests();
        forward(call);
        break;
    case PROGRAM_END:
        end_program(call);
        break;
    default:
        forward(call);
    }
}

void gtest_prepare(void)
{
    run.is_intercepted = events_intercept(handle);
    filter_flag_find();
    fast_exit_lighten(selection_drop_others);
}

int gtest_enter(const struct agent_job *job, int argc, char **argv)
{
    run.job = job;
    run.is_silent = !job || job->header->flags & WIRE_LISTING;
    if (!job)
        return argc;
    if (!run.is_intercepted)
        give_up();
    run.first_pid = job->header->pid;
    if (job->test_count == 1 && job->header->rounds == 1 && !(job->header->flags & WIRE_NOTE_STATE))
        begin_step(MAIN_STEP);
    argc -= argc > GTEST_OUTSIDE_FLAGS ? GTEST_OUTSIDE_FLAGS : 0;
    argv[argc] = NULL;
    return argc;
}
