/* Has Check's runner go through stand-ins for its suites, each with one case. Check itself still
 * forks, times and judges a test, unless tests are to share their process. */
#include "agent/check/running.h"

#include "agent/handover.h"
#include "agent/lasting.h"

#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    DEFAULT_LIMIT_SECONDS = 4
};

struct stand_in {
    struct suite suite;
    struct test_case test_case;
    struct added_test test;
    struct test_function function;
    const struct offer *offer; /* In a listing this is the first of its case. */
    size_t place;              /* Among the choices. */
};

static struct {
    struct runner *runner, given;
    struct choices *choices;
    struct stand_in *current;
    const struct result *broken_set_up; /* Of the case that `current` belongs to. */
    bool next_fork_is_test;
    int64_t start_us;            /* Of the running test. */
    volatile bool *has_returned; /* In memory that the test's process shares. */
} run;

static int64_t microseconds_in(struct timespec time)
{
    return time.tv_sec * INT64_C(1000000) + time.tv_nsec / 1000;
}

static int64_t now_us(void)
{
    struct timespec now;
    syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &now); /* A test may fake the function. */
    return microseconds_in(now);
}

static struct list *list_of(void *item)
{
    struct list *list = check_list_new(1);
    if (item)
        check_list_append(list, item);
    return list;
}

static void offer_case(const struct suite *suite, const struct test_case *test_case)
{
    /* Several suites may hold one case, so a group is a place in a suite. */
    struct stand_in *group = lasting_memory(1, sizeof *group);
    *group = (struct stand_in){*suite, *test_case};
    if (handover_is_listing() && test_case->tests->count == 0 && test_case->set_ups->count > 0)
        handover_note(RECORD_CAVEAT, "the fixture of %s/%s is not run, since that has no tests",
                      suite->name, test_case->name);
    for (size_t i = 0; i < test_case->tests->count; i++) {
        const struct added_test *test = test_case->tests->items[i];
        bool is_loop = test->loop_start != 0 || test->loop_end != 1;
        for (int number = test->loop_start; number < test->loop_end; number++) {
            struct offer *offer =
                handover_offer(test, is_loop ? "%s/%s/%s[%d]" : "%s/%s/%s", suite->name,
                               test_case->name, test->function->name, number);
            offer->group = group;
            offer->number = number;
        }
    }
}

/* It has the names and tags of the real ones, so Check's own filters apply. */
static struct stand_in *add_stand_in(struct list *suites, const struct offer *offer)
{
    struct stand_in *stand_in = lasting_memory(1, sizeof *stand_in);
    *stand_in = *(const struct stand_in *)offer->group;
    stand_in->offer = offer;
    stand_in->suite.cases = list_of(&stand_in->test_case);
    stand_in->test_case.tests = stand_in->test_case.set_ups = stand_in->test_case.tear_downs =
        list_of(NULL);
    check_list_append(suites, stand_in);
    return stand_in;
}

static const struct test_case *case_of(const struct offer *offer)
{
    return &((const struct stand_in *)offer->group)->test_case;
}

/* Listing. */

static int64_t own_limit_us(const struct test_case *test_case)
{
    int64_t limit_us = microseconds_in(test_case->limit);
    return limit_us == DEFAULT_LIMIT_SECONDS * INT64_C(1000000) ? 0 : limit_us;
}

static void list_case(void)
{
    size_t count;
    const struct offer *first = run.current->offer, *offers = handover_offers(&count);
    const struct test_case *test_case = case_of(first);
    char fixture[PATH_MAX];
    snprintf(fixture, sizeof fixture, "the unchecked fixture of %s/%s", run.current->suite.name,
             test_case->name);
    for (const struct offer *each = first; each < offers + count && each->group == first->group;
         each++) {
        const struct test_function *function = ((const struct added_test *)each->test)->function;
        handover_list(each, test_case->set_ups->count > 0 ? fixture : NULL,
                      own_limit_us(test_case));
        handover_note(RECORD_LOCATION, "%s:%d", function->file, function->line);
        for (size_t i = 0; i < test_case->tags->count; i++)
            handover_note(RECORD_LABEL, "%s", (const char *)test_case->tags->items[i]);
    }
}

static struct list *make_listers(void)
{
    static struct fixture lister = {.function = list_case};
    size_t count;
    const struct offer *offers = handover_offers(&count);
    struct list *suites = check_list_new((unsigned)count);
    for (size_t i = 0; i < count; i++)
        if (i == 0 || offers[i].group != offers[i - 1].group)
            add_stand_in(suites, &offers[i])->test_case.set_ups = list_of(&lister);
    return suites;
}

/* Running. */

static struct choice *current_choice(void)
{
    return run.current->place < run.choices->count ? &run.choices->items[run.current->place] : NULL;
}

static void run_body(int number)
{
    pid_t pid = getpid();
    ((const struct added_test *)current_choice()->offer->test)->function->body(number);
    if (getpid() == pid)
        *run.has_returned = true;
}

static void take_test(struct stand_in *stand_in, const struct choice *choice)
{
    stand_in->test_case.tests = list_of(choice ? &stand_in->test : NULL);
    if (!choice)
        return;
    stand_in->test = *(const struct added_test *)choice->offer->test;
    stand_in->function = *stand_in->test.function;
    stand_in->function.body = run_body;
    stand_in->test.function = &stand_in->function;
    stand_in->test.loop_start = (int)choice->offer->number;
    stand_in->test.loop_end = stand_in->test.loop_start + 1;
}

static void end_fixture_step(void)
{
    handover_end_fixture(false);
}

/* Check gets to this only if the real fixtures have passed. */
static void after_set_ups(void)
{
    check_without_messages(end_fixture_step);
    take_test(run.current, current_choice());
    if (handover_fixture_is_kept())
        run.current->test_case.tear_downs = list_of(NULL);
}

static struct list *set_ups_for(const struct test_case *test_case)
{
    static struct fixture last = {.function = after_set_ups};
    if (!handover_awaits_fixture())
        return test_case->set_ups;
    struct list *set_ups = check_list_new(test_case->set_ups->count + 1);
    for (size_t i = 0; i < test_case->set_ups->count; i++)
        check_list_append(set_ups, test_case->set_ups->items[i]);
    check_list_append(set_ups, &last);
    return set_ups;
}

static bool follows_in_its_case(size_t place)
{
    const struct choice *choices = run.choices->items;
    return place > 0 && place < run.choices->count &&
           choices[place].offer->group == choices[place - 1].offer->group;
}

static void choose(void)
{
    run.choices = handover_choose();
}

static struct list *make_stand_ins(void)
{
    check_without_messages(choose);
    struct list *suites = check_list_new((unsigned)run.choices->count);
    for (size_t i = 0; i < run.choices->count; i++) {
        const struct offer *offer = run.choices->items[i].offer;
        struct stand_in *stand_in = add_stand_in(suites, offer);
        stand_in->place = i;
        take_test(stand_in, &run.choices->items[i]);
        if (!follows_in_its_case(i))
            stand_in->test_case.set_ups = set_ups_for(case_of(offer));
        if (!follows_in_its_case(i + 1))
            stand_in->test_case.tear_downs = case_of(offer)->tear_downs;
    }
    return suites;
}

/* Check puts its child in a group of its own, out of reach when harness ends the test. */
static void die_with_parent(void)
{
    if (run.next_fork_is_test)
        prctl(PR_SET_PDEATHSIG, SIGKILL);
    run.next_fork_is_test = false;
}

static void start_run(struct runner *runner)
{
    if (!run.runner)
        pthread_atfork(NULL, NULL, die_with_parent);
    run.runner = runner;
    run.given = *runner;
    for (size_t i = 0; i < runner->suites->count; i++) {
        const struct suite *suite = runner->suites->items[i];
        for (size_t j = 0; j < suite->cases->count; j++)
            offer_case(suite, suite->cases->items[j]);
    }
    runner->suites = handover_is_listing() ? make_listers() : make_stand_ins();
}

static void start_stand_in(void)
{
    struct stand_in *current = run.current;
    bool needs_own_process = current->test.signal != 0 || current->test.exit_status != 0;
    if (handover_is_shared())
        run.runner->fork_status = needs_own_process ? run.given.fork_status : FORK_NOTHING;
    if (!follows_in_its_case(current->place))
        run.broken_set_up = NULL;
    if (run.broken_set_up)
        current->test_case.tests = current->test_case.tear_downs = list_of(NULL);
}

static bool forks_tests(const struct runner *runner)
{
    const char *wish = getenv("CK_FORK");
    return runner->fork_status == FORK_EACH_TEST ||
           (runner->fork_status == FORK_BY_VARIABLE && !(wish && strcmp(wish, "no") == 0));
}

/* Check times only a test that it forks. */
static bool has_overrun(void)
{
    int64_t limit_us = microseconds_in(run.current->test_case.limit);
    return forks_tests(&run.given) && !forks_tests(run.runner) && limit_us > 0 &&
           now_us() - run.start_us > limit_us;
}

static void start_test(void)
{
    if (!run.has_returned)
        run.has_returned = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (run.has_returned == MAP_FAILED)
        handover_refuse("it is out of memory");
    *run.has_returned = false;
    handover_begin_test(current_choice());
    run.next_fork_is_test = forks_tests(run.runner);
    run.start_us = now_us();
}

static enum wire_outcome outcome_of(const struct result *result, int *signal_number)
{
    static const char received[] = "Received signal ", expired[] = "Test timeout expired";
    if (result->type != RESULT_ERROR)
        return result->type == RESULT_PASS ? WIRE_PASSED : WIRE_FAILED;
    if (strncmp(result->message, expired, strlen(expired)) == 0)
        return WIRE_TIMED_OUT;
    if (strncmp(result->message, received, strlen(received)) == 0)
        *signal_number = (int)strtol(result->message + strlen(received), NULL, 10);
    return *signal_number == 0 && run.current->test.exit_status != 0 ? WIRE_FAILED : WIRE_CRASHED;
}

static void end_test(const struct result *result, const char *lead)
{
    struct choice *choice = current_choice();
    const struct added_test *test = &run.current->test;
    char location[PATH_MAX] = "";
    int signal_number = 0;
    enum wire_outcome outcome = outcome_of(result, &signal_number);
    run.next_fork_is_test = false;
    if (outcome == WIRE_PASSED && has_overrun()) {
        handover_end_test(choice, WIRE_TIMED_OUT, "it took longer than its case's limit");
        return;
    }
    if (outcome == WIRE_PASSED) {
        if (!*run.has_returned && test->signal == 0 && test->exit_status == 0)
            handover_record(choice, RECORD_CHECK_EARLY_EXIT, 0, NULL, 0);
        handover_end_test(choice, outcome, NULL);
        return;
    }
    if (result->file)
        snprintf(location, sizeof location, "%s:%d", result->file, result->line);
    if (*location)
        handover_record(choice, RECORD_LOCATION, 0, location, strlen(location));
    if (signal_number != 0)
        handover_record(choice, RECORD_CAUGHT_SIGNAL, signal_number, NULL, 0);
    const char *relation = !*location                     ? ""
                           : result->type == RESULT_ERROR ? ": after this point: "
                                                          : ": ";
    char *message = lasting_memory(
        strlen(lead) + strlen(location) + strlen(relation) + strlen(result->message) + 1, 1);
    stpcpy(stpcpy(stpcpy(stpcpy(message, lead), location), relation), result->message);
    handover_end_test(choice, outcome, message);
}

/* No event tells of an unchecked fixture that failed. */
static void end_stand_in(void)
{
    const struct list *results = run.runner->results;
    if (!current_choice() || current_choice()->has_ended)
        return;
    handover_end_fixture(true);
    if (!run.broken_set_up && results->count > 0)
        run.broken_set_up = results->items[results->last];
    handover_begin_test(current_choice());
    if (run.broken_set_up && run.broken_set_up->type != RESULT_PASS)
        end_test(run.broken_set_up, "its unchecked fixture failed\n");
    else
        handover_end_test(current_choice(), WIRE_FAILED, "Check's filters left it out this time");
}

void check_follow(struct runner *runner, enum event event, void *subject)
{
    if (event == RUN_STARTS) {
        start_run(runner);
    } else if (event == RUN_ENDS) {
        runner->suites = run.given.suites;
        runner->fork_status = run.given.fork_status;
    } else if (event == SUITE_STARTS) {
        run.current = subject;
    }
    if (handover_is_listing())
        return;
    if (event == SUITE_STARTS)
        start_stand_in();
    else if (event == TEST_STARTS)
        start_test();
    else if (event == TEST_ENDS)
        end_test(subject, "");
    else if (event == SUITE_ENDS)
        end_stand_in();
}
