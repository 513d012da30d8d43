#include "order/hunt_group.h"

#include "base/clock.h"
#include "base/text.h"
#include "order/conclusion.h"
#include "order/files/leftovers.h"
#include "order/imports.h"
#include "order/lab_opening.h"

#include <stdlib.h>

/* When each step has to end, in hundredths of the group's time. Confirming is spread over all. */
enum {
    FIRST_STEPS_END = 70,
    SURVEY_END = 80,
    EVIDENCE_END = 92,
    CONFIRMING_SHARE = 50,
};

static void show_step(struct hunt_group *group)
{
    struct search *search = group->lab.search;
    search_set_activity(search, "%zu found; %s: %s", search->findings.list.count,
                        group->lab.apart ? "across processes"
                                         : group->lab.tests.items[0]->suite->program->id,
                        group->step);
}

/* With --reset a test is in two groups, and one finding is enough. */
static bool begin_step(struct hunt_group *group, const char *step)
{
    struct search *search = group->lab.search;
    for (size_t test = 0; search->options->reset && test < group->lab.tests.count; test++)
        if (findings_about(&search->findings, group->lab.tests.items[test]->id))
            hunt_excuse(&group->hunt, test);
    group->step = step;
    group->lab.lab.stopped = search_is_stopped(search);
    show_step(group);
    return !group->lab.lab.stopped;
}

static void report(void *context, const struct conclusion *conclusions, size_t count)
{
    struct hunt_group *group = context;
    struct search *search = group->lab.search;
    if (conclusions->kind == FINDING_NONE)
        findings_add_note(
            &search->findings,
            "%s fails only while other trials run beside it, so they may share a port; try -j1",
            findings_console_name(&search->console, group->lab.tests.items[conclusions->test]->id));
    else if (conclusions->kind != FINDING_ALWAYS_FAILS || !group->lab.apart)
        conclusions_report(&group->lab, conclusions, count);
    show_step(group);
}

static bool explain(void *context, const struct conclusion *conclusion)
{
    struct hunt_group *group = context;
    bool is_explained =
        leftovers_explain(&group->lab, conclusion) || imports_explain(&group->lab, conclusion);
    group->lab.lab.stopped = search_is_stopped(group->lab.search);
    show_step(group);
    return is_explained && findings_about(&group->lab.search->findings,
                                          group->lab.tests.items[conclusion->test]->id);
}

struct hunt_group *hunt_group_new(struct search *search, struct test_list tests, bool apart)
{
    struct hunt_group *group = xcalloc(1, sizeof *group);
    group->is_enlisted = xcalloc(tests.count, sizeof *group->is_enlisted);
    process_lab_open(&group->lab, search, tests, apart);
    hunt_open(&group->hunt, &group->lab.lab, search->findings.shard,
              (struct hunt_hooks){group, report, explain});
    for (size_t i = 0; i < tests.count; i++)
        if (tests.items[i]->settings->expected_failure)
            hunt_excuse(&group->hunt, i);
    return group;
}

static void survey(struct hunt_group *group, int64_t deadline_us)
{
    AUTO_ORDER finished = hunt_finished_alone(&group->hunt);
    for (size_t i = 0; i < finished.count; i++) {
        if (!group->is_enlisted[finished.items[i]])
            ARRAY_PUSH(&group->survey.waiting, finished.items[i]);
        group->is_enlisted[finished.items[i]] = true;
    }
    survey_go_on(&group->survey, &group->lab, deadline_us);
}

static int64_t follow_evidence(struct hunt_group *group, int64_t deadline_us, int64_t most_us)
{
    int64_t start_us = clock_now_us(), allowance_us = group->hunt.suspects.allowance_us;
    AUTO_ORDER leavers = survey_leavers(&group->survey, &group->lab);
    bool has_own_time = deadline_us == INT64_MAX;
    hunt_follow_evidence(&group->hunt, &leavers, has_own_time ? start_us + most_us : deadline_us,
                         has_own_time);
    return clock_now_us() - start_us - (allowance_us - group->hunt.suspects.allowance_us);
}

static int64_t part_of(int64_t start_us, int64_t deadline_us, int hundredths)
{
    return deadline_us == INT64_MAX ? INT64_MAX
                                    : start_us + (deadline_us - start_us) / 100 * hundredths;
}

int64_t hunt_group_search(struct hunt_group *group, int64_t deadline_us, int64_t evidence_us)
{
    int64_t start_us = clock_now_us(), used_us = 0;
    group->hunt.suspects.allowance_us = part_of(start_us, deadline_us, CONFIRMING_SHARE) - start_us;
    if (begin_step(group, "both ways and alone"))
        hunt_first_steps(&group->hunt, part_of(start_us, deadline_us, FIRST_STEPS_END));
    if (group->lab.tests.count > 1 && begin_step(group, "what each test leaves changed"))
        survey(group, part_of(start_us, deadline_us, SURVEY_END));
    if (group->lab.tests.count > 1 && begin_step(group, "after the tests that leave something"))
        used_us = follow_evidence(group, part_of(start_us, deadline_us, EVIDENCE_END), evidence_us);
    if (begin_step(group, "each test twice"))
        hunt_twice(&group->hunt, deadline_us);
    return used_us;
}

bool hunt_group_has_steps_left(const struct hunt_group *group)
{
    const struct hunt_shortfall *left = &group->hunt.shortfall;
    return left->whole_orders || left->alone > 0 || group->survey.waiting.count > 0 ||
           left->evidence || left->twice > 0;
}

void hunt_group_settle(struct hunt_group *group)
{
    if (begin_step(group, "tests that have failed"))
        hunt_settle(&group->hunt);
    for (size_t test = 0; test < group->lab.tests.count && !group->lab.lab.stopped; test++)
        if (!group->hunt.ledger.tests[test].is_settled && leftovers_check(&group->lab, test))
            hunt_excuse(&group->hunt, test);
}

void hunt_group_cover_pairs(struct hunt_group *group, int64_t deadline_us)
{
    if (begin_step(group, "covering pairs"))
        hunt_cover_pairs(&group->hunt, deadline_us);
}

static void note_tests_apart(const struct hunt_group *group)
{
    size_t count = 0;
    for (size_t i = 0; i < group->lab.tests.count; i++)
        count += group->lab.records[i].has_run_apart;
    if (count > 0 && group->lab.tests.count > 1 && !group->lab.apart)
        findings_add_note(
            &group->lab.search->findings,
            "%s gives %zu test%s a process of their own, so no pair starts with one of them",
            group->lab.tests.items[0]->suite->program->id, count, text_plural(count));
}

void hunt_group_conclude(struct hunt_group *group)
{
    struct findings *findings = &group->lab.search->findings;
    begin_step(group, "tests that always fail");
    AUTO_ORDER unsettled = hunt_conclude(&group->hunt);
    for (size_t i = 0; i < unsettled.count; i++) {
        const char *id = group->lab.tests.items[unsettled.items[i]]->id;
        if (!findings_about(findings, id) && !string_list_has(&findings->unconfirmed, id))
            string_list_add(&findings->unconfirmed, id);
    }
    findings->covered_pairs += group->hunt.ledger.pairs.covered;
    findings->total_pairs += pairs_total(&group->hunt.ledger.pairs);
    note_tests_apart(group);
}

void hunt_group_free(struct hunt_group *group)
{
    hunt_release(&group->hunt);
    survey_release(&group->survey);
    process_lab_release(&group->lab);
    free(group->is_enlisted);
    free(group);
}
