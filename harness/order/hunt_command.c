/* `harness hunt`: searches the suites for tests that depend on their order. */
#include "base/clock.h"
#include "base/command.h"
#include "base/hash.h"
#include "base/text.h"
#include "driver/commands.h"
#include "order/files/file_notes.h"
#include "order/hunt_group.h"

#include <stdlib.h>
#include <string.h>

/* Without --budget, the search by evidence gets this long, and blind pairs end this long after the
 * start. */
#define DEFAULT_BUDGET_US (60 * SECOND_US)
/* A budget below this only turns blind pairs off. */
#define LEAST_BUDGET_US (100 * MILLISECOND_US)
/* A short budget is raised for the other steps, so that they can show something. */
#define LEAST_SEARCH_US (5 * SECOND_US)
#define MOST_RAISED_US (20 * SECOND_US)

enum {
    SEARCH_PER_LISTING = 5,
    LAST_CONFIRMING_PART = 10, /* The last tenth of a budget is kept for what was found late. */
};

struct hunting {
    struct search search;
    int64_t start_us;
    struct {
        ARRAY_OF(struct hunt_group *);
    } groups;
};

static const struct program *program_of(const struct hunt_group *group)
{
    return group->lab.tests.items[0]->suite->program;
}

static void add_groups(struct hunting *hunting, const struct test_list *tests)
{
    AUTO_FREE bool *is_placed = xcalloc(tests->count, sizeof *is_placed);
    for (size_t first = 0; first < tests->count; first++) {
        struct test_list members = {0};
        const struct program *program = tests->items[first]->suite->program;
        if (is_placed[first])
            continue;
        for (size_t i = first; i < tests->count && tests->items[i]->suite->program == program;
             i++) {
            if (!is_placed[i] && tests_can_share(tests->items[first], tests->items[i])) {
                is_placed[i] = true;
                ARRAY_PUSH(&members, tests->items[i]);
            }
        }
        ARRAY_PUSH(&hunting->groups, hunt_group_new(&hunting->search, members, false));
    }
}

/* Without this, "nothing found" would seem to speak of their order. */
static void note_lone_tests(struct hunting *hunting)
{
    for (size_t first = 0, end = 0; first < hunting->groups.count; first = end) {
        const struct program *program = program_of(hunting->groups.items[first]);
        size_t lone = 0;
        for (; end < hunting->groups.count && program_of(hunting->groups.items[end]) == program;
             end++)
            lone += hunting->groups.items[end]->lab.tests.count == 1;
        if (lone > 0 && end - first > 1)
            findings_add_note(&hunting->search.findings,
                              "%s has %zu test%s that cannot share a process with another, so no "
                              "pair has one of them",
                              program->id, lone, text_plural(lone));
    }
}

static struct test_list select_tests(struct search *search)
{
    const struct selection *selection = &search->options->selection;
    struct test_list tests = {0};
    for (size_t i = 0; i < search->tests.count; i++)
        if (selection_includes(selection, search->tests.items[i]))
            ARRAY_PUSH(&tests, search->tests.items[i]);
    for (size_t i = 0; i < selection->exact.count; i++)
        if (!any_test_is_called(&search->tests, selection->exact.items[i]))
            search_fail(search, "no test is called '%s'; `harness list` prints the ids",
                        selection->exact.items[i]);
    if (tests.count == 0 && !search->has_failed)
        search_fail(search, "no test matched; `harness list` prints the ids");
    return tests;
}

/* The group of all tests comes first, or pollution from outside would look like any other. */
static int compare_groups(const void *left, const void *right)
{
    const struct process_lab *a = &(*(struct hunt_group *const *)left)->lab;
    const struct process_lab *b = &(*(struct hunt_group *const *)right)->lab;
    return a->apart != b->apart ? COMPARE(b->apart, a->apart)
           : a->tests.count != b->tests.count
               ? COMPARE(a->tests.count, b->tests.count)
               : strcmp(a->tests.items[0]->id, b->tests.items[0]->id);
}

/* Each group gets an equal share of the time left. Small groups go first, since they need less. */
static int64_t share_until(int64_t deadline_us, size_t groups_left)
{
    int64_t now_us = clock_now_us();
    return deadline_us == INT64_MAX ? INT64_MAX
                                    : now_us + (deadline_us - now_us) / (int64_t)groups_left;
}

static void search_groups(struct hunting *hunting, int64_t deadline_us)
{
    int64_t evidence_us = DEFAULT_BUDGET_US;
    size_t left = 0;
    for (size_t i = 0; i < hunting->groups.count; i++)
        left += hunt_group_has_steps_left(hunting->groups.items[i]);
    for (size_t i = 0; i < hunting->groups.count; i++) {
        if (!hunt_group_has_steps_left(hunting->groups.items[i]))
            continue;
        evidence_us -= hunt_group_search(hunting->groups.items[i], share_until(deadline_us, left),
                                         evidence_us / (int64_t)left);
        left--;
    }
}

static void take_steps(struct hunting *hunting)
{
    const struct search *search = &hunting->search;
    size_t count = hunting->groups.count;
    int64_t budget_us =
        search->options->budget_us > 0 ? search->options->budget_us : DEFAULT_BUDGET_US;
    int64_t end_us =
        search->deadline_us
            ? search->deadline_us - (search->deadline_us - hunting->start_us) / LAST_CONFIRMING_PART
            : INT64_MAX;
    ARRAY_SORT(&hunting->groups, compare_groups);
    search_groups(hunting, end_us);
    if (search->deadline_us) /* What one step has not needed, another may use. */
        search_groups(hunting, end_us);
    for (size_t i = 0; i < count; i++)
        hunt_group_settle(hunting->groups.items[i]);
    for (size_t i = 0; i < count; i++)
        hunt_group_cover_pairs(
            hunting->groups.items[i],
            share_until(SMALLER(end_us, hunting->start_us + budget_us), count - i));
    for (size_t i = 0; i < count; i++)
        hunt_group_conclude(hunting->groups.items[i]);
}

static void add_unreached(struct findings *findings, size_t count, const char *what,
                          const char *noun)
{
    if (count > 0)
        string_list_format(&findings->unreached, "%s, for %zu %s%s", what, count, noun,
                           text_plural(count));
}

/* Returns whether the steps that every hunt needs were all taken. */
static bool report_unreached(struct hunting *hunting)
{
    struct findings *findings = &hunting->search.findings;
    size_t whole_orders = 0, alone = 0, surveyed = 0, evidence = 0, twice = 0;
    for (size_t i = 0; i < hunting->groups.count; i++) {
        const struct hunt_group *group = hunting->groups.items[i];
        whole_orders += group->hunt.shortfall.whole_orders;
        alone += group->hunt.shortfall.alone;
        surveyed += group->survey.waiting.count;
        evidence += group->hunt.shortfall.evidence;
        twice += group->hunt.shortfall.twice;
    }
    add_unreached(findings, whole_orders, "the declared order and its reverse", "suite");
    add_unreached(findings, alone, "a run alone", "test");
    add_unreached(findings, surveyed, "a look at what is left changed", "test");
    add_unreached(findings, evidence, "the end of the search by evidence", "suite");
    add_unreached(findings, twice, "two runs in a row", "test");
    return whole_orders + alone + twice + findings->unconfirmed.count == 0;
}

static bool hunt_everywhere(struct hunting *hunting)
{
    struct search *search = &hunting->search;
    struct test_list tests = select_tests(search);
    AUTO_FREE struct test **selected = tests.items;
    struct test_list all = {0};
    for (size_t i = 0; i < tests.count; i++) {
        search->findings.shard.plan_digest =
            hash_text(selected[i]->id, search->findings.shard.plan_digest);
        if (search->options->reset)
            ARRAY_PUSH(&all, selected[i]);
    }
    add_groups(hunting, &tests);
    if (all.count > 0)
        ARRAY_PUSH(&hunting->groups, hunt_group_new(search, all, true));
    else
        note_lone_tests(hunting);
    take_steps(hunting);
    search_reset(search);
    for (size_t i = 0; i < hunting->groups.count; i++)
        file_notes_mark_shared(&hunting->groups.items[i]->lab);
    file_notes_add(search);
    return !search_is_interrupted(search) && report_unreached(hunting);
}

static void set_deadline(struct hunting *hunting, int64_t least_us)
{
    int64_t budget_us = hunting->search.options->budget_us;
    if (budget_us >= LEAST_BUDGET_US)
        hunting->search.deadline_us =
            hunting->start_us + LARGER(budget_us, SMALLER(least_us, MOST_RAISED_US));
}

static int open_and_hunt(struct hunting *hunting)
{
    struct search *search = &hunting->search;
    struct error error;
    set_deadline(hunting, MOST_RAISED_US);
    if (!search_open(search, &search->options->selection, &error) ||
        !search_list(search, NULL, &error))
        return command_fail(&error);
    set_deadline(hunting,
                 LEAST_SEARCH_US + SEARCH_PER_LISTING * (clock_now_us() - hunting->start_us));
    search->findings.counts_pairs = true;
    search->findings.complete =
        !search_is_stopped(search) && hunt_everywhere(hunting) && !search->has_failed;
    if (search->findings.trials > 0 || !search->has_failed)
        findings_console_summarise(&search->console, &search->findings, search_elapsed_us(search));
    return search_finish(search);
}

int hunt_command(const struct options *options)
{
    struct hunting hunting = {{options, .findings.shard = options->shard}, clock_now_us()};
    int status = open_and_hunt(&hunting);
    for (size_t i = 0; i < hunting.groups.count; i++)
        hunt_group_free(hunting.groups.items[i]);
    free(hunting.groups.items);
    search_release(&hunting.search);
    return status;
}
