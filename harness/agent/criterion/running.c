#include "agent/criterion/running.h"

#include "agent/criterion/hooks.h"
#include "agent/criterion/protocol.h"
#include "agent/criterion/redirect.h"
#include "agent/criterion/table.h"
#include "agent/state/state.h"

#include <errno.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static struct {
    const struct agent_job *job;
    const struct listed_test *listed; /* NULL outside a test. */
    size_t position;
    pthread_t thread;
    bool failed;
    enum wire_outcome outcome; /* This counts only if the test has not failed. */
    int64_t passed_assertions;
    jmp_buf *end_of_phase;
    jmp_buf end_of_test;
} current;

static void record(uint32_t kind, int64_t value, const char *text)
{
    agent_job_record(current.job, kind, current.position, value, text, text ? strlen(text) : 0);
}

void running_report(uint32_t kind, int64_t value, const char *text, size_t length)
{
    if (hooks_exist() && current.listed)
        agent_job_record(current.job, kind, current.position, value, text, length);
}

void running_fail_suite(const char *reason)
{
    static bool has_failed;
    if (current.listed && !has_failed)
        agent_job_record(current.job, RECORD_ERROR, current.position, 0, reason, strlen(reason));
    has_failed = true;
}

/* Criterion's runner refuses a message from such a process, and the test then never ends. */
static void fail_from_child(const char *text)
{
    char *message = format_text("in a child of the test: %s", text);
    dprintf(redirect_original_stderr(), "%s\n", message);
    agent_job_fail_from_copy(current.job, current.position, message);
    free(message);
}

void running_fail(const char *file, size_t line, const char *message)
{
    char *location = file ? format_text("%s:%zu", file, line) : NULL;
    char *text = format_text("%s%s%s", file ? location : "", file ? ": " : "", message);
    if (!current.listed)
        give_up(format_text("an assertion failed outside any test: %s", text));
    if (!agent_job_is_mine(current.job))
        fail_from_child(text);
    if (location && !current.failed)
        record(RECORD_LOCATION, 0, location);
    current.failed = true;
    record(RECORD_FAILURE, 0, text);
    free(text);
    free(location);
}

static void fail_at_declaration(char *owned_message)
{
    const struct criterion_test_extra_data *data = current.listed->test->data;
    running_fail(data->file_, data->line_, owned_message);
    free(owned_message);
}

static void record_end(void)
{
    current.failed |= agent_job_take_failure_of_copy(current.job);
    record(RECORD_END, current.failed ? WIRE_FAILED : current.outcome, NULL);
}

static bool shares_process(void)
{
    return current.job->test_count > 1 || current.job->header->rounds > 1;
}

/* Whether the process has more to do after a test. */
static bool outlives_tests(void)
{
    return shares_process() || !agent_is_serving() || current.job->header->flags & WIRE_NOTE_STATE;
}

static bool is_test_thread(void)
{
    return pthread_equal(pthread_self(), current.thread);
}

/* Ends the test here, without its teardown. */
static _Noreturn void leave_test(void)
{
    if (is_test_thread() && outlives_tests())
        longjmp(current.end_of_test, 1);
    record_end();
    exit(0);
}

bool running_try(void (*function)(void *), void *argument)
{
    jmp_buf here;
    jmp_buf *outer = current.end_of_phase;
    current.end_of_phase = &here;
    if (setjmp(here) != 0) {
        current.end_of_phase = outer;
        return false;
    }
    function(argument);
    current.end_of_phase = outer;
    return true;
}

static void call_fixtures(void (*first)(void), void (*second)(void))
{
    if (first)
        first();
    if (second)
        second();
}

static void set_up(void *unused)
{
    const struct criterion_test_extra_data *suite = current.listed->suite->suite.data;
    (void)unused;
    call_fixtures(suite ? suite->init : NULL, current.listed->test->data->init);
}

static void tear_down(void *unused)
{
    const struct criterion_test_extra_data *suite = current.listed->suite->suite.data;
    (void)unused;
    call_fixtures(current.listed->test->data->fini, suite ? suite->fini : NULL);
}

static void call_body(void *body)
{
    if (current.listed->parameter)
        ((void (*)(void *))body)(current.listed->parameter);
    else
        ((void (*)(void))body)();
}

AGENT_EXPORT void criterion_internal_test_setup(void)
{
    if (!library()->replaced)
        REAL(criterion_internal_test_setup)();
    else if (current.listed && !running_try(set_up, NULL))
        leave_test();
}

/* Fails a test that declared how its process would end, and has not ended so. */
static void fail_if_end_was_declared(void)
{
    const struct criterion_test_extra_data *data = current.listed->test->data;
    const char *signal_name = sigabbrev_np(data->signal);
    if (!agent_job_is_mine(current.job))
        return;
    if (data->signal && signal_name)
        fail_at_declaration(format_text("the test was to end with SIG%s", signal_name));
    else if (data->signal)
        fail_at_declaration(format_text("the test was to end with signal %d", data->signal));
    else if (data->exit_code)
        fail_at_declaration(format_text("the test was to exit with status %d", data->exit_code));
}

AGENT_EXPORT void criterion_internal_test_main(void (*fn)(void))
{
    if (!library()->replaced) {
        REAL(criterion_internal_test_main)(fn);
        return;
    }
    if (!current.listed)
        return;
    const struct criterion_test_extra_data *data = current.listed->test->data;
    running_report(RECORD_BODY_BEGUN, 0, NULL, 0);
    if (data->signal && !data->exit_code)
        record(RECORD_EXPECT_SIGNAL, data->signal, NULL);
    if (data->exit_code && !data->signal)
        record(RECORD_EXPECT_EXIT, data->exit_code, NULL);
    running_try(call_body, (void *)fn);
    fail_if_end_was_declared();
    running_report(RECORD_BODY_ENDED, current.passed_assertions, NULL, 0);
}

AGENT_EXPORT void criterion_internal_test_teardown(void)
{
    if (!library()->replaced)
        REAL(criterion_internal_test_teardown)();
    else if (current.listed)
        running_try(tear_down, NULL);
}

AGENT_EXPORT void cri_asserts_passed_incr(void)
{
    if (library()->replaced)
        __atomic_fetch_add(&current.passed_assertions, 1, __ATOMIC_RELAXED);
    else
        REAL(cri_asserts_passed_incr)();
}

AGENT_EXPORT void criterion_abort_test(void)
{
    if (!library()->replaced)
        REAL(criterion_abort_test)();
    if (!current.failed)
        running_fail(NULL, 0, "the test called criterion_abort_test");
    if (library()->options->crash)
        raise(SIGTRAP);
    if (!current.end_of_phase || !is_test_thread())
        leave_test();
    longjmp(*current.end_of_phase, 1);
}

AGENT_EXPORT void criterion_skip_test(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *reason = format_text_list(format, arguments);
    va_end(arguments);
    if (!library()->replaced)
        REAL(criterion_skip_test)(reason[0] ? "%s" : "", reason);
    if (!current.listed)
        give_up(format_text("a skip outside any test: %s", reason));
    bool is_expected_failure = strncmp(reason, WIRE_XFAIL_LEAD, strlen(WIRE_XFAIL_LEAD)) == 0;
    if (reason[0])
        record(RECORD_MESSAGE, 0, reason + (is_expected_failure ? strlen(WIRE_XFAIL_LEAD) : 0));
    free(reason);
    fail_if_end_was_declared(); /* Criterion's runner also fails such a skip. */
    current.outcome = is_expected_failure ? WIRE_XFAILED : WIRE_SKIPPED;
    leave_test();
}

AGENT_EXPORT void criterion_test_die(const char *msg, ...)
{
    va_list arguments;
    va_start(arguments, msg);
    char *reason = format_text_list(msg, arguments);
    va_end(arguments);
    if (!library()->replaced)
        REAL(criterion_test_die)("%s", reason);
    if (!current.listed)
        give_up(reason);
    fail_at_declaration(reason);
    leave_test();
}

static void run_here(void)
{
    *library()->current_test = current.listed->test;
    *library()->current_suite = &current.listed->suite->suite;
    if (setjmp(current.end_of_test) == 0 && current.listed->test->test)
        current.listed->test->test();
    if (!agent_job_is_mine(current.job)) /* The test forked, and this is the copy. */
        exit(0);
    record_end();
}

/* Whether a record of this kind has been written since `offset`. */
static bool has_recorded(uint32_t kind, size_t offset)
{
    for (const struct wire_record *next; (next = agent_job_next_record(current.job, &offset));)
        if (next->kind == kind)
            return true;
    return false;
}

static bool ended_as_declared(int status, size_t offset)
{
    const struct criterion_test_extra_data *data = current.listed->test->data;
    if (WIFSIGNALED(status))
        return WTERMSIG(status) == data->signal && has_recorded(RECORD_EXPECT_SIGNAL, offset);
    return WEXITSTATUS(status) == data->exit_code && has_recorded(RECORD_EXPECT_EXIT, offset);
}

/* A test that is meant to end its process gets a fork, so that those after it still run. */
static void run_in_fork(void)
{
    struct wire_job_header *header = current.job->header;
    size_t offset = header->record_bytes;
    int status = 0;
    record(RECORD_APART, 0, NULL);
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        header->pid = getpid();
        run_here();
        fflush(NULL);
        _exit(0);
    }
    while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    header->pid = getpid();
    if (has_recorded(RECORD_END, offset))
        return;
    if (!ended_as_declared(status, offset))
        fail_if_end_was_declared();
    record_end();
}

static void run_test(size_t position)
{
    const struct listed_test *listed = table_find(&current.job->tests[position]);
    current.listed = listed;
    current.position = position;
    current.end_of_phase = NULL;
    current.failed = false;
    current.outcome = WIRE_PASSED;
    current.passed_assertions = 0;
    record(RECORD_BEGIN, 0, NULL);
    if (!listed) {
        record(RECORD_FAILURE, 0, "the suite listed this test, but lacks it when started again");
        record(RECORD_END, WIRE_FAILED, NULL);
    } else if (listed->skip_reason) {
        record(RECORD_MESSAGE, 0, listed->skip_reason);
        record(RECORD_END, WIRE_SKIPPED, NULL);
    } else if (shares_process() && (listed->test->data->signal || listed->test->data->exit_code)) {
        run_in_fork();
    } else {
        run_here();
    }
}

void running_warm_up(void)
{
    /* A test with a known compiler was made by Criterion's macros. Its function only calls the
     * three phases, which do nothing outside a test, so it is safe to call here. */
    const struct criterion_test *test = table()->count > 0 ? table()->items[0].test : NULL;
    if (library()->replaced && test && test->test && test->data->compiler_ != CR_COMP_UNKNOWN)
        test->test();
}

void running_do_job(const struct agent_job *job)
{
    current.job = job;
    current.thread = pthread_self();
    state_begin(job, false);
    for (uint32_t round = 0; round == 0 || round < job->header->rounds; round++) {
        for (size_t position = 0; position < job->test_count; position++) {
            state_between_tests();
            run_test(position);
            if (outlives_tests()) {
                redirect_undo();
                fflush(NULL);
            }
            state_count_test();
        }
    }
    current.end_of_phase = NULL;
    if (!agent_is_serving()) /* A fork's exit handlers still belong to its test. */
        current.listed = NULL;
}
