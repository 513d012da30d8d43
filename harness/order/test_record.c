#include "order/test_record.h"

#include "base/clock.h"

#include <stdlib.h>
#include <string.h>

/* Once a test has hung, its time limit is lowered for later trials, but not below this. */
#define SHORTEST_LIMIT_US (2 * SECOND_US)
enum {
    LIMIT_PER_PASSING_TIME = 20,
    /* A test that has never passed gets FULL_WAITS full limits, and then a fraction of one. */
    FULL_WAITS = 2,
    SHORT_LIMITS_PER_FULL = 10,
};

static void note_timeout(struct test *test, struct test_record *record)
{
    int64_t limit_us = test->timeout_us > 0 ? test->timeout_us : test->settings->timeout_us;
    int64_t enough_us = limit_us;
    if (record->has_passed)
        enough_us = LIMIT_PER_PASSING_TIME * record->longest_pass_us;
    else if (++record->timeouts == FULL_WAITS)
        enough_us = limit_us / SHORT_LIMITS_PER_FULL;
    test->timeout_us = SMALLER(limit_us, LARGER(enough_us, SHORTEST_LIMIT_US));
}

/* For a crash or a timeout, the message's last line is harness's own, so it is safe to show. */
char *describe_failure(const struct attempt *attempt)
{
    if (attempt->status == STATUS_FAILED || !attempt->message)
        return attempt->location ? xformat("at %s", attempt->location) : NULL;
    const char *last_line = strrchr(attempt->message, '\n');
    return xstrdup(last_line ? last_line + 1 : attempt->message);
}

void test_record_add(struct test_record *record, struct test *test, const struct attempt *attempt)
{
    record->has_run_apart |= attempt->ran_apart;
    if (attempt->status == STATUS_PASSED) {
        record->has_passed = true;
        record->longest_pass_us = LARGER(record->longest_pass_us, attempt->duration_us);
    }
    if (!status_is_failure(attempt->status))
        return;
    if (attempt->status == STATUS_TIMEOUT)
        note_timeout(test, record);
    record->last_failure = attempt->status;
    record->signal = attempt->signal;
    free(record->message);
    record->message = xstrdup_optional(attempt->message);
    free(record->failure);
    record->failure = describe_failure(attempt);
}

void test_record_add_footprint(struct test_record *record, const struct test *test,
                               const struct footprint *alone)
{
    footprint_add_all(&record->footprint, alone);
    for (size_t i = 0; i < alone->count; i++)
        if (touch_lasts(&alone->items[i]) && !alone->items[i].file->leaver)
            alone->items[i].file->leaver = test;
}

void test_record_release(struct test_record *record)
{
    free(record->message);
    free(record->failure);
    footprint_release(&record->footprint);
}
