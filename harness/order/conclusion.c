#include "order/conclusion.h"

#include "base/clock.h"
#include "order/reproduce.h"
#include "order/state/naming.h"

static void add_ids(const struct process_lab *lab, const struct order *order,
                    struct string_list *out)
{
    for (size_t i = 0; i < order->count; i++) {
        const struct test *test = lab->tests.items[order->items[i]];
        string_list_add(out, lab->tries_imports ? test->suite->id : test->id);
    }
}

static void report_unfinished(struct process_lab *lab, const struct conclusion *conclusion)
{
    struct findings *findings = &lab->search->findings;
    if (findings->unfinished || !search_is_interrupted(lab->search))
        return;
    findings->unfinished = xstrdup(lab->tests.items[conclusion->test]->id);
    for (size_t i = 0; i < conclusion->culprits.count; i++)
        string_list_add(&findings->suspects, lab->tests.items[conclusion->culprits.items[i]]->id);
    findings_console_print_unfinished(&lab->search->console, findings);
}

static char *note_on(const struct conclusion *conclusion)
{
    const struct finding_evidence *evidence = &conclusion->evidence;
    if (finding_kind_has_culprits(conclusion->kind) && evidence->shown < evidence->runs)
        return xformat("that happened in only %u of %u runs", evidence->shown, evidence->runs);
    if (evidence->fails_only_last)
        return xstrdup(
            "it passes if another test follows it, so a shared tear-down may be failing");
    if (conclusion->kind != FINDING_FLAKY)
        return NULL;
    if (evidence->outlives_process)
        return xstrdup(
            "its verdict alone changed and then stayed, so a test may have left something "
            "behind outside its process; try --reset COMMAND");
    return xformat("it failed %u of its last %u runs alone", evidence->shown, evidence->runs);
}

static struct finding finding_of(const struct process_lab *lab, const struct conclusion *conclusion,
                                 const struct state_list *hidden)
{
    struct finding finding = {conclusion->kind, xstrdup(lab->tests.items[conclusion->test]->id),
                              .route = lab->apart           ? THROUGH_OUTSIDE
                                       : lab->tries_imports ? THROUGH_IMPORT
                                                            : THROUGH_PROCESS,
                              .reproduce = reproduce_command(lab, conclusion, hidden),
                              .failure = xstrdup_optional(lab->records[conclusion->test].failure)};
    if (finding_kind_has_culprits(conclusion->kind))
        add_ids(lab, &conclusion->culprits, &finding.culprits);
    if (conclusion->kind == FINDING_SELF)
        string_list_add(&finding.culprits, finding.test);
    return finding;
}

void conclusions_report(struct process_lab *lab, const struct conclusion *conclusions, size_t count)
{
    struct findings *findings = &lab->search->findings;
    size_t first = findings->list.count, trials_before = lab->lab.trials;
    if (conclusions->kind == FINDING_UNFINISHED) {
        report_unfinished(lab, conclusions);
        return;
    }
    for (size_t i = 0; i < count; i++)
        findings_add(findings, finding_of(lab, &conclusions[i], NULL))->note =
            note_on(&conclusions[i]);
    if (finding_kind_has_culprits(conclusions->kind) && !lab->tries_imports)
        naming_do(lab, conclusions, &findings->list.items[first], count);
    size_t trials = conclusions->evidence.trials + lab->lab.trials - trials_before;
    /* Culprits that ran in another order make another group. */
    for (size_t i = first; i < first + count; i++) {
        size_t earliest = first;
        while (findings->list.items[earliest].group != findings->list.items[i].group)
            earliest++;
        if (earliest == i)
            findings_console_print(&lab->search->console, findings, i, i == first ? trials : 0,
                                   clock_now_us() - lab->inquiry_start_us);
    }
    lab->inquiry_start_us = clock_now_us();
}

void conclusion_report_files(struct process_lab *lab, const struct conclusion *conclusion,
                             const struct state_list *files, const char *note)
{
    struct findings *findings = &lab->search->findings;
    struct finding finding =
        finding_of(lab, conclusion, conclusion->kind == FINDING_BRITTLE ? files : NULL);
    finding.route = THROUGH_OUTSIDE;
    finding.note = note ? xstrdup(note) : note_on(conclusion);
    for (size_t i = 0; i < files->count; i++)
        state_list_add(&finding.state, &files->items[i]);
    findings_add(findings, finding);
    findings_console_print(&lab->search->console, findings, findings->list.count - 1,
                           conclusion->evidence.trials, clock_now_us() - lab->inquiry_start_us);
}
