/* cmocka. The agent stands in front of the function that runs a group, and gives the real one
 * copies of the chosen tests. Each copy starts in a function of ours, whose argument lies in
 * cmocka's record of the test. The verdict is read from there when the next function starts. */
#include "agent/cmocka/cmocka.h"

#include "agent/detour.h"
#include "agent/export.h"
#include "agent/handover.h"
#include "agent/interposers.h"
#include "agent/lasting.h"

#include <stdlib.h>
#include <string.h>

typedef int fixture_function(void **state);

/* CMUnitTest. */
struct unit_test {
    const char *name;
    void (*body)(void **state);
    fixture_function *set_up, *tear_down;
    void *initial_state;
};

/* CMUnitTestState, from its second member on. */
struct progress {
    const struct unit_test *test;
    void *state;
    const char *message;
    enum {
        NOT_STARTED,
        PASSED,
        FAILED,
        NOT_RUNNABLE,
        SKIPPED
    } status;
};

typedef int group_function(const char *name, const struct unit_test *tests, size_t count,
                           fixture_function *set_up, fixture_function *tear_down);

static struct group {
    const char *name;
    fixture_function *set_up, *tear_down;
    struct unit_test *copies;
    struct choices *choices;
    struct progress *running; /* The test that began last, until its verdict is read. */
    bool is_set_up, is_tearing_down, tear_down_has_failed;
} group;

static struct progress *progress_of(void **state)
{
    return (struct progress *)((char *)state - offsetof(struct progress, state));
}

/* Listing. cmocka applies its own filters to the copies. */

static void check_last_listed(void)
{
    if (group.running && (group.running->status != PASSED || group.running->message))
        handover_refuse("it uses a cmocka that harness is not tested with");
}

static void list_test(void **state)
{
    size_t count;
    const struct offer *offer = *state;
    char fixture[256] = "the set-up of ";
    check_last_listed();
    group.running = progress_of(state);
    if (group.running->test != &group.copies[offer - handover_offers(&count)])
        handover_refuse("it uses a cmocka that harness is not tested with");
    strncat(fixture, group.name, sizeof fixture - strlen(fixture) - 1);
    handover_list(offer, group.set_up ? fixture : NULL, 0);
}

static int end_listed_group(void **state)
{
    (void)state;
    check_last_listed();
    return 0;
}

static int list_group(group_function *run_group)
{
    size_t count;
    struct offer *offers = handover_offers(&count);
    group.copies = lasting_memory(count, sizeof *group.copies);
    for (size_t i = 0; i < count; i++)
        group.copies[i] = (struct unit_test){((const struct unit_test *)offers[i].test)->name,
                                             list_test, .initial_state = &offers[i]};
    return run_group(group.name, group.copies, count, NULL, end_listed_group);
}

/* Running. */

static struct choice *choice_of(const struct progress *progress)
{
    return &group.choices->items[progress->test - group.copies];
}

static void end_running_test(void)
{
    const struct progress *ended = group.running;
    group.running = NULL;
    if (ended)
        handover_end_test(choice_of(ended),
                          ended->status == PASSED    ? WIRE_PASSED
                          : ended->status == SKIPPED ? WIRE_SKIPPED
                                                     : WIRE_FAILED,
                          ended->message);
}

static const struct unit_test *begin_test(void **state)
{
    end_running_test();
    group.running = progress_of(state);
    handover_begin_test(choice_of(group.running));
    return choice_of(group.running)->offer->test;
}

static int begin_with_set_up(void **state)
{
    return begin_test(state)->set_up(state);
}

static void begin_with_body(void **state)
{
    const struct unit_test *test = begin_test(state);
    if (test->body)
        test->body(state);
}

static void do_nothing(void **state)
{
    (void)state;
}

/* A set-up that the test did not have would change where cmocka looks for leaks. */
static void copy_choices(void)
{
    if (group.choices->count == 0)
        group.copies[0] = (struct unit_test){"(the group's tear-down)", do_nothing};
    for (size_t i = 0; i < group.choices->count; i++) {
        struct unit_test *copy = &group.copies[i];
        *copy = *(const struct unit_test *)group.choices->items[i].offer->test;
        if (copy->set_up)
            copy->set_up = begin_with_set_up;
        else
            copy->body = begin_with_body;
    }
}

static int set_up_group(void **state)
{
    int status = group.set_up(state);
    group.is_set_up = status == 0;
    if (group.is_set_up && handover_awaits_fixture()) {
        handover_end_fixture(false);
        copy_choices();
    }
    return status;
}

static int tear_down_group(void **state)
{
    end_running_test();
    if (handover_fixture_is_kept())
        handover_end(); /* Otherwise cmocka would take the fixture's memory for a leak. */
    group.is_tearing_down = true;
    int status = group.tear_down ? group.tear_down(state) : 0;
    group.tear_down_has_failed |= status != 0;
    return status;
}

/* cmocka reads this variable at each failure, also at one that it finds after a function's end. */
static void notice_failure(const char *variable)
{
    if (group.is_tearing_down && strcmp(variable, "CMOCKA_TEST_ABORT") == 0)
        group.tear_down_has_failed = true;
}

static int run_choices(group_function *run_group)
{
    static const struct call_watch watch = {.reading_variable = notice_failure};
    struct choices *choices = group.choices = handover_choose();
    if (choices->count == 0)
        return 0;
    interposers_watch(&watch);
    group.copies = lasting_memory(choices->count, sizeof *group.copies);
    copy_choices();
    int failures = run_group(group.name, group.copies, choices->count,
                             group.set_up ? set_up_group : NULL, tear_down_group);
    group.is_tearing_down = false;
    handover_end_fixture(true);
    for (size_t i = 0; i < choices->count; i++)
        if (!choices->items[i].has_ended)
            handover_end_test(&choices->items[i], failures != 0 ? WIRE_FAILED : WIRE_SKIPPED,
                              failures != 0 ? "its group's set-up failed" : "cmocka left it out");
    if (group.tear_down_has_failed && (group.is_set_up || !group.set_up))
        handover_fail_outside("its group's tear-down failed");
    return failures;
}

static void leave_out_report(void)
{
    const char *report = getenv("CMOCKA_XML_FILE");
    if (report && handover_is_listing())
        handover_note(RECORD_CAVEAT, "cmocka's report %s is not written; use harness's --junit",
                      report);
    unsetenv("CMOCKA_XML_FILE");
}

static int hand_over(group_function *run_group, const char *name, const struct unit_test *tests,
                     size_t count, fixture_function *set_up, fixture_function *tear_down)
{
    if (!handover_begin(CMOCKA_FORK_POINT))
        return run_group(name, tests, count, set_up, tear_down);
    group = (struct group){name ? name : "", set_up, tear_down};
    leave_out_report();
    for (const struct unit_test *test = tests; test < tests + count; test++)
        if (test->name && (test->body || test->set_up || test->tear_down))
            handover_offer(test, "%s/%s", group.name, test->name)->group = tests;
    int failures = handover_is_listing() ? list_group(run_group) : run_choices(run_group);
    handover_end();
    return failures;
}

#define RUN_GROUP "_cmocka_run_group_tests"

AGENT_EXPORT group_function in_front_of_library __asm__(RUN_GROUP);

int in_front_of_library(const char *name, const struct unit_test *tests, size_t count,
                        fixture_function *set_up, fixture_function *tear_down)
{
    return hand_over(handover_find("libcmocka.so.0", RUN_GROUP), name, tests, count, set_up,
                     tear_down);
}

static struct detour own_copy;

static int in_front_of_own_copy(const char *name, const struct unit_test *tests, size_t count,
                                fixture_function *set_up, fixture_function *tear_down)
{
    detour_toggle(&own_copy);
    int failures = hand_over((void *)own_copy.function, name, tests, count, set_up, tear_down);
    detour_toggle(&own_copy);
    return failures;
}

void cmocka_prepare(void)
{
    detour_install(&own_copy, RUN_GROUP, (void *)in_front_of_own_copy);
}
