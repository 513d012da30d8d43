#include "agent/handover.h"

#include "agent/agent.h"
#include "agent/lasting.h"
#include "agent/state/state.h"
#include "agent/steps.h"

#include <dlfcn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Where a test's second step ends. */
enum second_step {
    NO_SECOND_STEP,
    AT_HANDOVER,
    AFTER_FIXTURE
};

/* A test's key holds these, as "HANDOVER.PLACE.COUNT.SECOND_STEP NAME". */
struct key {
    size_t handover, place, count;
    enum second_step second_step;
    const char *name;
};

static struct {
    const struct agent_job *job; /* NULL in a process that keeps a step. */
    bool is_driven, is_listing, is_shared, is_under_way;
    size_t handover; /* From 1. */
    struct offer *offers;
    size_t offer_count;

    struct choices choices;
    size_t ended, last_position;
    bool is_in_main, has_failed_outside;
    enum second_step open_step;

    int64_t listed_steps;
    size_t step_handover; /* These two tell whose second step was listed last. */
    const void *step_group;
} run;

static struct key parse_key(const char *text)
{
    struct key key;
    char *rest;
    key.handover = strtoul(text, &rest, 10);
    key.place = strtoul(rest + 1, &rest, 10);
    key.count = strtoul(rest + 1, &rest, 10);
    key.second_step = (enum second_step)strtoul(rest + 1, &rest, 10);
    key.name = rest + 1;
    return key;
}

static char *lasting_text(const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    size_t size = (size_t)vsnprintf(NULL, 0, format, again) + 1;
    va_end(again);
    char *text = lasting_memory(size, 1);
    vsnprintf(text, size, format, arguments);
    return text;
}

void handover_note(uint32_t kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    agent_job_format(run.job, kind, 0, "%s", lasting_text(format, arguments));
    va_end(arguments);
}

static void end_listing(void)
{
    agent_job_record(run.job, RECORD_LIST_END, 0, 0, NULL, 0);
}

void handover_enter(const struct agent_job *job)
{
    uint32_t flags = job->header->flags;
    run.is_driven = true;
    run.job = job;
    run.is_listing = flags & WIRE_LISTING;
    run.is_shared = job->test_count > 1 || job->header->rounds > 1 || flags & WIRE_NOTE_STATE;
    run.is_in_main = !run.is_listing && !run.is_shared;
    if (run.is_in_main)
        steps_begin();
    if (!run.is_listing)
        return;
    agent_job_format(run.job, RECORD_STEP, run.listed_steps++, "main");
    atexit(end_listing);
}

_Noreturn void handover_refuse(const char *reason)
{
    if (run.is_listing) {
        run.job->header->pid = getpid(); /* Even a fork of main may say this. */
        agent_job_format(run.job, RECORD_HANDOVER_REFUSED, 0, "%s", reason);
    } else {
        dprintf(STDERR_FILENO, "harness cannot run this test apart, because %s\n", reason);
    }
    _exit(1);
}

bool handover_begin(const char *fork_point)
{
    if (!run.is_driven || !agent_stops_at(fork_point) || run.is_under_way)
        return false;
    if (run.job && !agent_job_is_mine(run.job))
        handover_refuse("its main runs tests in a child process");
    run.is_under_way = true;
    run.handover++;
    if (run.job)
        agent_job_record(run.job, RECORD_HANDOVER, 0, (int64_t)run.handover, NULL, 0);
    run.offer_count = run.choices.count = 0;
    return true;
}

void handover_end(void)
{
    run.is_under_way = false;
    if (steps_kept() > 0 && (!run.job || run.ended > 0))
        exit(run.has_failed_outside);
    if (run.has_failed_outside && !run.job)
        exit(1);
}

struct offer *handover_offer(const void *test, const char *name_format, ...)
{
    va_list arguments;
    va_start(arguments, name_format);
    run.offers = lasting_room(run.offers, run.offer_count, sizeof *run.offers);
    run.offers[run.offer_count] = (struct offer){lasting_text(name_format, arguments), test};
    va_end(arguments);
    return &run.offers[run.offer_count++];
}

struct offer *handover_offers(size_t *count)
{
    *count = run.offer_count;
    return run.offers;
}

bool handover_is_listing(void)
{
    return run.is_listing;
}

bool handover_is_shared(void)
{
    return run.is_shared;
}

static void list_second_step(const struct offer *offer, const char *fixture)
{
    const void *group = fixture ? offer->group : NULL;
    if (run.step_handover == run.handover && run.step_group == group)
        return;
    if (fixture)
        agent_job_format(run.job, RECORD_STEP, 1, "%s", fixture);
    else
        agent_job_format(run.job, RECORD_STEP, 1, "main, up to %s", offer->name);
    run.listed_steps++;
    run.step_handover = run.handover;
    run.step_group = group;
}

void handover_list(const struct offer *offer, const char *fixture, int64_t limit_us)
{
    enum second_step step = fixture            ? AFTER_FIXTURE
                            : run.handover > 1 ? AT_HANDOVER
                                               : NO_SECOND_STEP;
    if (step != NO_SECOND_STEP)
        list_second_step(offer, fixture);
    agent_job_format(run.job, RECORD_LISTED, limit_us, "%zu.%zu.%zu.%u %s%c%s", run.handover,
                     (size_t)(offer - run.offers), run.offer_count, (unsigned)step, offer->name,
                     '\0', offer->name);
    agent_job_record(run.job, RECORD_NEEDS_STEP, 0, step == NO_SECOND_STEP ? 1 : run.listed_steps,
                     NULL, 0);
}

/* A main may add its tests in another order each time, or under other names. */
static const struct offer *find_offer(struct key key)
{
    if (key.place < run.offer_count && strcmp(run.offers[key.place].name, key.name) == 0)
        return &run.offers[key.place];
    for (size_t i = 0; i < run.offer_count; i++)
        if (strcmp(run.offers[i].name, key.name) == 0)
            return &run.offers[i];
    if (key.count != run.offer_count)
        return NULL;
    agent_job_format(run.job, RECORD_CAVEAT, 0,
                     "the name of %s differs from process to process, so it was found by its place",
                     key.name);
    return &run.offers[key.place];
}

static void make_choices(void)
{
    const struct agent_job *job = run.job;
    run.choices.count = 0;
    if (!job)
        return;
    run.choices.items =
        lasting_memory(job->test_count * job->header->rounds, sizeof(struct choice));
    for (size_t i = 0; i < job->test_count * job->header->rounds; i++) {
        struct key key = parse_key(job->tests[i % job->test_count].key);
        struct choice choice = {.position = i % job->test_count};
        if (key.handover != run.handover)
            continue;
        if ((choice.offer = find_offer(key)))
            run.choices.items[run.choices.count++] = choice;
        else
            handover_end_test(&choice, WIRE_FAILED,
                              "main added this test when it was listed, but not in this process");
    }
}

static void end_main_step(void)
{
    run.is_in_main = false;
    run.job = steps_end(NULL, STEP_IS_MAIN);
    run.open_step = run.job ? parse_key(run.job->tests[0].key).second_step : NO_SECOND_STEP;
    if (run.open_step != NO_SECOND_STEP)
        steps_begin();
}

static void end_second_step(unsigned flags)
{
    run.open_step = NO_SECOND_STEP;
    run.job = steps_end(NULL, flags);
}

struct choices *handover_choose(void)
{
    if (run.is_in_main)
        end_main_step();
    if (run.open_step == AT_HANDOVER && parse_key(run.job->tests[0].key).handover == run.handover)
        end_second_step(STEP_IS_MAIN);
    make_choices();
    return &run.choices;
}

bool handover_awaits_fixture(void)
{
    return run.open_step == AFTER_FIXTURE && run.choices.count > 0;
}

void handover_end_fixture(bool has_failed)
{
    if (!handover_awaits_fixture())
        return;
    end_second_step(has_failed ? STEP_FAILED : 0);
    make_choices();
}

bool handover_fixture_is_kept(void)
{
    return steps_kept() > 1 && run.job &&
           parse_key(run.job->tests[0].key).second_step == AFTER_FIXTURE;
}

void handover_record(const struct choice *choice, uint32_t kind, int64_t value, const char *text,
                     size_t length)
{
    agent_job_record(run.job, kind, choice->position, value, text, length);
}

void handover_begin_test(struct choice *choice)
{
    choice->has_begun = true;
    state_begin(run.job, false);
    state_between_tests();
    handover_record(choice, RECORD_BEGIN, 0, NULL, 0);
}

void handover_end_test(struct choice *choice, enum wire_outcome outcome, const char *message)
{
    if (!choice->has_begun)
        handover_begin_test(choice);
    choice->has_ended = true;
    run.last_position = choice->position;
    if (message && *message)
        handover_record(choice, RECORD_MESSAGE, 0, message, strlen(message));
    handover_record(choice, RECORD_END, outcome, NULL, 0);
    run.ended++;
    state_count_test();
}

void handover_fail_outside(const char *message)
{
    run.has_failed_outside = true;
    if (run.job && run.ended > 0)
        agent_job_record(run.job, RECORD_FAILURE, run.last_position, 0, message, strlen(message));
}

void *handover_find(const char *library, const char *function)
{
    void *found = dlsym(RTLD_NEXT, function);
    void *loaded = found ? NULL : dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
    return loaded ? dlsym(loaded, function) : found;
}
