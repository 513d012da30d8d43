#include "plan/entry.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

void entry_init(struct entry *entry, struct test *test, unsigned repeat)
{
    *entry = (struct entry){.test = test,
                            .to_start = repeat,
                            .result = {.id = test->id,
                                       .suite = test->suite->id,
                                       .name = test->name,
                                       .labels = &test->settings->labels}};
}

void entry_start_attempt(struct entry *entry)
{
    entry->to_start--;
    entry->running++;
}

/* A timeout stays one, since waiting for it in every run helps nobody. */
static void apply_expected_failure(const char *reason, struct attempt *attempt)
{
    AUTO_FREE char *observed = attempt->message;
    const char *colon = *reason ? ": " : "";
    if (attempt->status == STATUS_PASSED) {
        attempt->status = STATUS_FAILED;
        attempt->message = xformat("passed, but is expected to fail%s%s", colon, reason);
    } else if (attempt->status == STATUS_FAILED || attempt->status == STATUS_CRASHED) {
        attempt->status = STATUS_XFAILED;
        attempt->message = xformat("expected to fail%s%s%s%s", colon, reason, observed ? "\n" : "",
                                   observed ? observed : "");
    } else {
        observed = NULL;
    }
}

void entry_end_attempt(struct entry *entry, struct attempt *attempt)
{
    const struct test *test = entry->test;
    entry->running--;
    if (attempt->status == STATUS_NOT_RUN) {
        entry->to_start++;
        return;
    }
    if (test->settings->expected_failure && !attempt->is_hard_error)
        apply_expected_failure(test->settings->expected_failure, attempt);
    if (status_is_failure(attempt->status)) {
        bool retry = entry->retries_used < test->settings->retries;
        entry->retries_used += retry;
        entry->to_start += retry;
        entry->failed_for_good |= !retry;
        if (!attempt->location && test->location)
            attempt->location = text_repaired(test->location, strlen(test->location));
    }
    ARRAY_PUSH(&entry->result.attempts, *attempt);
    *attempt = (struct attempt){0};
}

void entry_decide(struct entry *entry, enum status status, const char *message)
{
    ARRAY_PUSH(&entry->result.attempts,
               (struct attempt){.status = status, .message = xstrdup(message)});
    entry->to_start = 0;
    entry->failed_for_good = status_is_failure(status);
}

bool entry_is_done(const struct entry *entry)
{
    return entry->to_start == 0 && entry->running == 0;
}

void entry_conclude(struct entry *entry)
{
    struct result *result = &entry->result;
    const struct attempt *main = result_main_attempt(result);
    if (!main || (!status_is_failure(main->status) && !entry_is_done(entry))) {
        result->status = STATUS_NOT_RUN;
        return;
    }
    bool passed_later = false;
    for (const struct attempt *later = main + 1;
         later < result->attempts.items + result->attempts.count; later++)
        passed_later |= later->status == STATUS_PASSED || later->status == STATUS_XFAILED;
    result->status = passed_later && !entry->failed_for_good ? STATUS_FLAKY : main->status;
}
