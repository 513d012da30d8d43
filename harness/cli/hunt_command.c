/* `harness hunt`: finds order-dependent tests before they hurt. */
#include "base/clock.h"
#include "cli/command.h"
#include "cli/order/imports.h"
#include "cli/shard_option.h"
#include "plan/hunt.h"

#include <inttypes.h>
#include <stdlib.h>

#define DEFAULT_BUDGET_US (60 * SECOND_US)

/* Tests that can meet: in one process, or with --reset also through files. */
struct ground {
    struct process_lab lab;
    struct hunt *hunt;
    const char *step;
    int64_t deadline_us;
};

struct hunting {
    struct study study;
    int64_t budget_us;
    const char *shard;
    struct {
        ARRAY_OF(struct ground *);
    } grounds;
};

#define AT(field) .offset = offsetof(struct hunting, field)

static const struct option hunt_options[] = {
    {"budget", "SECONDS",
     "stop covering pairs after this long (default 60); the first steps always run", OPTION_SECONDS,
     AT(budget_us)},
    {"shard", "K/N", "do the Kth of N parts of the work, or auto", OPTION_TEXT, AT(shard)},
    {0},
};

static const char usage[] =
    "Usage: harness hunt [OPTION...] [--budget SECONDS] [PATH...]\n"
    "Runs the tests in many orders, and bisects each one whose verdict depends on the order.\n";

static void show_activity(struct ground *ground, const char *what)
{
    struct study *study = ground->lab.study;
    study_set_activity(study, "%zu found; %s: %s", study->findings.list.count,
                       ground->lab.apart ? "across processes"
                                         : ground->lab.tests.items[0]->suite->program->id,
                       what);
}

static void report_conclusion(void *context, const struct conclusion *conclusion)
{
    struct ground *ground = context;
    if (!imports_explain(&ground->lab, conclusion))
        process_lab_report(&ground->lab, conclusion);
    show_activity(ground, ground->step);
}

static bool is_late(void *context)
{
    struct ground *ground = context;
    const struct pairs *pairs = hunt_pairs(ground->hunt);
    AUTO_FREE char *progress = xformat("%" PRIu64 " pairs covered", pairs->covered);
    show_activity(ground, progress);
    return study_elapsed_us(ground->lab.study) >= ground->deadline_us;
}

static void add_ground(struct hunting *hunting, struct test_list tests, bool apart)
{
    struct ground *ground = xcalloc(1, sizeof *ground);
    process_lab_open(&ground->lab, &hunting->study, tests, apart);
    ground->hunt = hunt_new(&ground->lab.lab, hunting->study.findings.shard,
                            (struct hunt_hooks){ground, report_conclusion, is_late});
    for (size_t i = 0; i < tests.count; i++)
        if (tests.items[i]->settings->expected_failure)
            hunt_excuse(ground->hunt, i);
    ARRAY_PUSH(&hunting->grounds, ground);
}

static void add_grounds(struct hunting *hunting, const struct test_list *tests)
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
        add_ground(hunting, members, false);
    }
}

static struct test_list select_tests(struct study *study)
{
    const struct selection *selection = &study->workspace.selection;
    struct test_list tests = {0};
    for (size_t i = 0; i < study->tests.count; i++)
        if (selection_includes(selection, study->tests.items[i]))
            ARRAY_PUSH(&tests, study->tests.items[i]);
    for (size_t i = 0; i < selection->exact.count; i++) {
        size_t at = 0;
        while (at < study->tests.count &&
               !test_is_called(study->tests.items[at], selection->exact.items[i]))
            at++;
        if (at == study->tests.count)
            study_fail(study, "no test is called '%s'; `harness list` prints the ids",
                       selection->exact.items[i]);
    }
    if (tests.count == 0 && !study->has_failed)
        study_fail(study, "no test matched; `harness list` prints the ids");
    return tests;
}

/* With --reset a test is on two grounds, and one finding is enough. */
static void excuse_known_tests(struct ground *ground)
{
    const struct finding_list *findings = &ground->lab.study->findings.list;
    for (size_t i = 0; ground->lab.study->reset && i < findings->count; i++)
        for (size_t test = 0; test < ground->lab.tests.count; test++)
            if (ground->lab.tests.items[test] == findings->items[i].test)
                hunt_excuse(ground->hunt, test);
}

static void take_step(struct ground *ground, void (*step)(struct hunt *), const char *what)
{
    if (study_is_stopped(ground->lab.study))
        return;
    excuse_known_tests(ground);
    ground->step = what;
    show_activity(ground, what);
    step(ground->hunt);
}

static int compare_sizes(const void *left, const void *right)
{
    size_t a = (*(struct ground *const *)left)->lab.tests.count;
    size_t b = (*(struct ground *const *)right)->lab.tests.count;
    return (a > b) - (a < b);
}

/* Each gets an equal share of the time that is left. Small ones go first and need less. */
static void cover_pairs(struct hunting *hunting)
{
    ARRAY_SORT(&hunting->grounds, compare_sizes);
    for (size_t i = 0; i < hunting->grounds.count; i++) {
        struct ground *ground = hunting->grounds.items[i];
        int64_t now_us = study_elapsed_us(&hunting->study);
        ground->deadline_us =
            now_us + (hunting->budget_us - now_us) / (int64_t)(hunting->grounds.count - i);
        take_step(ground, hunt_cover_pairs, "covering pairs");
    }
}

static void hunt_everywhere(struct hunting *hunting)
{
    struct study *study = &hunting->study;
    struct test_list tests = select_tests(study);
    AUTO_FREE struct test **selected = tests.items;
    if (study->reset &&
        tests.count > 0) { /* First, or pollution through files would look like any other. */
        struct test_list all = {0};
        for (size_t i = 0; i < tests.count; i++)
            ARRAY_PUSH(&all, selected[i]);
        add_ground(hunting, all, true);
    }
    add_grounds(hunting, &tests);
    for (size_t i = 0; i < hunting->grounds.count; i++)
        take_step(hunting->grounds.items[i], hunt_cheap_steps, "alone, both ways and twice");
    study->findings.had_no_budget_left = study_elapsed_us(study) >= hunting->budget_us;
    cover_pairs(hunting);
    for (size_t i = 0; i < hunting->grounds.count; i++) {
        struct ground *ground = hunting->grounds.items[i];
        if (!ground->lab.apart)
            take_step(ground, hunt_conclude, "tests that fail alone");
        study->findings.covered_pairs += hunt_pairs(ground->hunt)->covered;
        study->findings.total_pairs += pairs_total(hunt_pairs(ground->hunt));
    }
    study_reset(study);
}

static int hunt_line(struct hunting *hunting, const struct command_line *line)
{
    struct study *study = &hunting->study;
    struct error error;
    if ((hunting->shard && !shard_option_parse(hunting->shard, &study->findings.shard, &error)) ||
        !study_open(study, line, &error) || !study_list(study, NULL, &error))
        return command_fail(&error);
    if (!study_is_stopped(study))
        hunt_everywhere(hunting);
    study->findings.counts_pairs = true;
    study->findings.complete = !study_is_stopped(study) && !study->has_failed;
    if (study->findings.trials > 0 || !study->has_failed)
        findings_console_summarise(&study->console, &study->findings, study_elapsed_us(study));
    return study_finish(study);
}

int hunt_command(int argc, char **argv)
{
    struct hunting hunting = {.budget_us = DEFAULT_BUDGET_US};
    const struct option_group groups[] = {
        {"Searching", hunt_options, &hunting},
        {"Selecting", selection_options, &hunting.study.workspace},
        {"Running", process_options, &hunting.study.workspace},
        {NULL, study_options, &hunting.study},
        {"Reporting", json_report_options, &hunting.study.reports},
        {"Finding suites", suite_options, &hunting.study.workspace},
        {0},
    };
    struct command_line line = {.usage = usage, .groups = groups};
    int status;
    if (command_line_parse(&line, argc, argv, &status))
        status = hunt_line(&hunting, &line);
    for (size_t i = 0; i < hunting.grounds.count; i++) {
        hunt_free(hunting.grounds.items[i]->hunt);
        process_lab_release(&hunting.grounds.items[i]->lab);
        free(hunting.grounds.items[i]);
    }
    free(hunting.grounds.items);
    study_release(&hunting.study);
    command_line_release(&line);
    return status;
}
