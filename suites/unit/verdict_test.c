#include "model/verdict.h"

#include <criterion/criterion.h>
#include <signal.h>

static enum status status_of(struct completion completion, enum end_kind kind, int value)
{
    struct attempt attempt = {0};
    verdict_join(&completion, &(struct process_end){kind, value}, &attempt);
    enum status status = attempt.status;
    attempt_release(&attempt);
    completion_release(&completion);
    return status;
}

Test(verdict, a_pass_needs_a_completion_and_a_clean_end)
{
    const struct completion passed = {.begun = true, .ended = true};
    cr_expect_eq(status_of(passed, END_EXITED, 0), STATUS_PASSED);
    cr_expect_eq(status_of(passed, END_EXITED, 1), STATUS_FAILED);
    cr_expect_eq(status_of(passed, END_SIGNALED, SIGSEGV), STATUS_CRASHED);
    cr_expect_eq(status_of(passed, END_TIMED_OUT, 1), STATUS_TIMEOUT);
    cr_expect_eq(status_of(passed, END_CANCELLED, 0), STATUS_NOT_RUN);
}

Test(verdict, no_end_passes_a_test_that_did_not_finish)
{
    for (int kind = END_EXITED; kind <= END_CANCELLED; kind++)
        for (int value = 0; value < 3; value++)
            cr_expect_neq(status_of((struct completion){.begun = true}, (enum end_kind)kind, value),
                          STATUS_PASSED, "kind %d, value %d", kind, value);
}

Test(verdict, only_the_declared_end_completes_a_test)
{
    struct completion dying = {
        .begun = true, .expects_end = true, .expected_end = {END_SIGNALED, SIGKILL}};
    cr_expect_eq(status_of(dying, END_SIGNALED, SIGKILL), STATUS_PASSED);
    cr_expect_eq(status_of(dying, END_SIGNALED, SIGABRT), STATUS_CRASHED);
    cr_expect_eq(status_of(dying, END_EXITED, SIGKILL), STATUS_CRASHED);
    cr_expect_eq(status_of(dying, END_TIMED_OUT, SIGKILL), STATUS_TIMEOUT);
    dying.status = STATUS_FAILED;
    cr_expect_eq(status_of(dying, END_SIGNALED, SIGKILL), STATUS_FAILED);
}
