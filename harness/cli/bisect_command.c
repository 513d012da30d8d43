/* `harness bisect`: finds the tests that make one test fail. */
#include "base/clock.h"
#include "base/hash.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/order/checkpoint.h"
#include "cli/order/imports.h"
#include "cli/order/order_file.h"
#include "cli/order/run_once.h"
#include "plan/seeds.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_CANDIDATES_SHOWN = 8
};
#define SAVE_INTERVAL_US SECOND_US

struct bisection {
    struct study study;
    struct string_list wanted;
    const char *shuffle, *from;
    bool once;

    uint32_t seed;
    struct order_file file;
    struct checkpoint checkpoint;
    int64_t save_due_us;
};

#define AT(field) .offset = offsetof(struct bisection, field)

static const struct option bisect_options[] = {
    {"test", "TEST", "the id or name of the test that fails", OPTION_LIST, AT(wanted)},
    {"from", "FILE", "start from the order in a log, JUnit or results; - is standard input",
     OPTION_TEXT, AT(from)},
    {"shuffle", "SEED", "start from this seed's order", OPTION_TEXT, AT(shuffle), .implied = ""},
    {"filter", "GLOB", "suspect only tests that match; repeats", OPTION_LIST,
     AT(study.workspace.selection.filters)},
    {"exclude", "GLOB", "leave out tests that match; repeats", OPTION_LIST,
     AT(study.workspace.selection.excludes)},
    {"once", NULL, "only run each --test, in the order given, in one process", OPTION_FLAG,
     AT(once)},
    {0},
};

static const char usage[] =
    "Usage: harness bisect [OPTION...] --test TEST [--shuffle=SEED | --from FILE] [PATH...]\n"
    "Finds the fewest tests that make TEST fail, and what they left changed.\n";

static bool read_options(struct bisection *bisection, struct error *error)
{
    uint64_t entropy = (uint64_t)clock_now_us();
    const char *shuffle = bisection->shuffle;
    if (bisection->wanted.count == 0 || (bisection->wanted.count > 1 && !bisection->once))
        return error_set(error, "bisect needs one --test, which names the test that fails");
    if (bisection->from && (shuffle || bisection->once))
        return error_set(error, "--from cannot be used with --%s", shuffle ? "shuffle" : "once");
    if (bisection->once && bisection->study.reports.json)
        return error_set(error, "--once has no findings for --json");
    if (shuffle && !*shuffle)
        bisection->seed = (uint32_t)random_below(&entropy, LARGEST_SHUFFLE_SEED) + 1;
    else if (shuffle && !parse_count(shuffle, 1, UINT32_MAX, &bisection->seed))
        return error_set(error, "--shuffle takes a whole number from 1, not '%s'", shuffle);
    return !bisection->from || order_file_load(&bisection->file, bisection->from, error);
}

static void report_missing(struct study *study, const char *wanted)
{
    struct string_list names = {0}; /* Borrowed. */
    for (size_t i = 0; i < study->tests.count; i++)
        ARRAY_PUSH(&names, (char *)study->tests.items[i]->name);
    const char *nearest = NULL;
    for (size_t i = 0; !nearest && i < names.count; i++)
        nearest = strstr(names.items[i], wanted) ? names.items[i] : NULL;
    nearest = nearest ? nearest : text_nearest(wanted, &names);
    if (nearest)
        study_fail(study, "no test is called '%s'; did you mean '%s'?", wanted, nearest);
    else
        study_fail(study, "no test is called '%s'; `harness list` prints the ids", wanted);
    free(names.items);
}

static struct test *find_test(struct study *study, const char *wanted)
{
    AUTO_BUFFER candidates = {0};
    struct test *found = NULL;
    size_t count = 0;
    for (size_t i = 0; i < study->tests.count; i++) {
        if (!test_is_called(study->tests.items[i], wanted))
            continue;
        found = study->tests.items[i];
        if (strcmp(found->id, wanted) == 0)
            return found;
        if (++count <= MOST_CANDIDATES_SHOWN)
            buffer_format(&candidates, "\n  %s", found->id);
    }
    if (count == 0)
        report_missing(study, wanted);
    if (count > 1)
        study_fail(study, "%zu tests are called '%s'; give one of their ids:%s", count, wanted,
                   candidates.data);
    return count == 1 ? found : NULL;
}

/* Returns the test's number in the lab. */
static size_t open_lab(struct process_lab *lab, struct study *study, const struct test *test,
                       bool apart)
{
    struct test_list members = {0};
    size_t number = 0;
    for (size_t i = 0; i < study->tests.count; i++) {
        struct test *other = study->tests.items[i];
        if (other == test)
            number = members.count;
        if (other == test || (selection_includes(&study->workspace.selection, other) &&
                              (apart || tests_can_share(test, other))))
            ARRAY_PUSH(&members, other);
    }
    process_lab_open(lab, study, members, apart);
    return number;
}

struct ranked {
    uint64_t rank;
    size_t test;
};

static int compare_highest_first(const void *left, const void *right)
{
    uint64_t a = ((const struct ranked *)left)->rank, b = ((const struct ranked *)right)->rank;
    return (a < b) - (a > b);
}

/* The order of `harness --shuffle=SEED` where the framework has no shuffle of its own. */
static struct order shuffled_by_harness(const struct test_list *tests, uint32_t seed)
{
    struct order order = {0};
    AUTO_FREE struct ranked *ranked = xcalloc(tests->count, sizeof *ranked);
    for (size_t i = 0; i < tests->count; i++)
        ranked[i] = (struct ranked){hash_text(tests->items[i]->id, seed), i};
    array_sort(ranked, tests->count, sizeof *ranked, compare_highest_first);
    for (size_t i = 0; i < tests->count; i++)
        ARRAY_PUSH(&order, ranked[i].test);
    return order;
}

static bool read_start(struct process_lab *lab, const struct order_file *file, size_t test,
                       struct order *start)
{
    const char *path = file->name;
    struct logged_order logged;
    struct error error;
    bool is_read = order_file_read(file, &lab->tests, test, lab->apart, &logged, &error);
    order_replace(start, logged.order);
    if (!is_read) {
        study_fail(lab->study, "%s", error.message);
        return false;
    }
    if (logged.unknown > 0)
        study_say(lab->study, "%s: left out %zu name%s that no selected test of this suite has",
                  path, logged.unknown, text_plural(logged.unknown));
    if (!lab->lab.can_shuffle)
        start->seed = 0;
    if (start->seed)
        return true;
    start->count = order_find(start, test) + 1;
    if (!seed_fit(&lab->lab, start))
        study_say(lab->study, "%s has no seed, and %s cannot be given its order; trying others",
                  path, lab->tests.items[test]->suite->program->framework);
    return true;
}

static bool choose_start(const struct bisection *bisection, struct process_lab *lab, size_t test,
                         struct order *start)
{
    if (bisection->from)
        return read_start(lab, &bisection->file, test, start);
    if (!bisection->seed)
        order_replace(start, order_declared(lab->tests.count));
    else if (lab->lab.follows_any_order)
        order_replace(start, shuffled_by_harness(&lab->tests, bisection->seed));
    else
        order_replace(start, seed_order(&lab->lab, bisection->seed));
    return true;
}

/* Replaces the start with a checkpoint's suspects, if there is one that began from it. */
static bool resume(struct bisection *bisection, struct process_lab *lab, size_t test,
                   struct order *start)
{
    struct study *study = lab->study;
    bool is_any_order = bisection->shuffle && !*bisection->shuffle;
    AUTO_ORDER suspects = {0};
    free(bisection->checkpoint.path);
    bisection->checkpoint = checkpoint_for(study->workspace.root, &lab->tests, test, lab->apart,
                                           is_any_order ? &(struct order){0} : start);
    enum checkpoint_state state = checkpoint_load(&bisection->checkpoint, &suspects);
    if (state == CHECKPOINT_TOO_NEW)
        study_fail(study, "%s has a format that needs a newer harness", bisection->checkpoint.path);
    if (state == CHECKPOINT_STALE)
        study_say(study, "the suite or the order has changed since the checkpoint; starting anew");
    if (state == CHECKPOINT_LOADED && order_find(&suspects, test) == suspects.count) {
        study_say(study, "resuming from a checkpoint with %zu suspect%s", suspects.count,
                  text_plural(suspects.count));
        order_replace(start, order_copy(&suspects));
        ARRAY_PUSH(start, test);
    }
    return state != CHECKPOINT_TOO_NEW;
}

/* Saves now and then on the way too, for a process that is killed outright. */
static void note_suspects(struct lab *base, size_t test, const struct order *suspects)
{
    struct process_lab *lab = (struct process_lab *)base;
    struct bisection *bisection = lab->owner;
    struct error ignored;
    process_lab_show_suspects(base, test, suspects);
    if (!suspects || (suspects->count > 0 && clock_now_us() >= bisection->save_due_us &&
                      checkpoint_save(&bisection->checkpoint, suspects, &ignored)))
        bisection->save_due_us = clock_now_us() + SAVE_INTERVAL_US;
}

static void save_unfinished(struct bisection *bisection, struct process_lab *lab,
                            const struct order *suspects)
{
    struct error error;
    if (suspects->count == 0)
        return;
    if (checkpoint_save(&bisection->checkpoint, suspects, &error))
        study_say(lab->study, "the same command will go on from here");
    else
        command_warn("no checkpoint: %s", error.message);
}

static void report(struct process_lab *lab, const struct conclusion *conclusion)
{
    size_t test = conclusion->test;
    if (conclusion->kind != FINDING_NONE)
        process_lab_report(lab, conclusion);
    else
        study_fail(lab->study, "could not make %s fail: it %s (%zu trials)",
                   lab->tests.items[test]->name,
                   lab->records[test].has_passed ? "passed alone and in every order tried"
                                                 : "is skipped or expected to fail",
                   lab->study->findings.trials);
}

/* Returns false if tests in one process may yet explain what tests that are apart did not. */
static bool bisect_in_lab(struct bisection *bisection, struct process_lab *lab, size_t test)
{
    AUTO_ORDER start = {0};
    if (!choose_start(bisection, lab, test, &start) || !resume(bisection, lab, test, &start))
        return true;
    lab->owner = bisection;
    lab->lab.narrowed = note_suspects;
    struct conclusion conclusion = bisect(
        &lab->lab,
        &(struct bisect_request){
            .test = test, .start = &start, .alone_before = STATUS_NOT_RUN, .thorough = true});
    bool is_final =
        !lab->apart || (conclusion.kind != FINDING_NONE && conclusion.kind != FINDING_ALWAYS_FAILS);
    if (is_final && !imports_explain(lab, &conclusion))
        report(lab, &conclusion);
    if (conclusion.kind == FINDING_UNFINISHED)
        save_unfinished(bisection, lab, &conclusion.culprits);
    else
        unlink(bisection->checkpoint.path);
    lab->study->findings.complete =
        !study_is_stopped(lab->study) && lab->study->findings.errors.count == 0;
    order_release(&conclusion.culprits);
    return is_final;
}

static bool bisect_test(struct bisection *bisection, const struct test *test, bool apart)
{
    struct process_lab lab;
    size_t number = open_lab(&lab, &bisection->study, test, apart);
    bool is_final = bisect_in_lab(bisection, &lab, number);
    process_lab_release(&lab);
    return is_final;
}

static int bisect_listed(struct bisection *bisection)
{
    struct study *study = &bisection->study;
    struct test_list tests = {0};
    for (size_t i = 0; i < bisection->wanted.count && !study_is_stopped(study); i++) {
        struct test *test = find_test(study, bisection->wanted.items[i]);
        if (test)
            ARRAY_PUSH(&tests, test);
    }
    AUTO_FREE struct test **found = tests.items;
    if (!found || tests.count < bisection->wanted.count)
        return study_finish(study);
    if (bisection->once)
        return run_once(study, &tests, bisection->seed);
    if (!study->reset || !bisect_test(bisection, found[0], true))
        bisect_test(bisection, found[0], false);
    study_reset(study);
    return study_finish(study);
}

static int bisect_line(struct bisection *bisection, const struct command_line *line)
{
    struct study *study = &bisection->study;
    struct selection *selection = &study->workspace.selection;
    struct error error;
    if (!read_options(bisection, &error))
        return command_fail(&error);
    /* The test's own program must stay, whatever the filters leave of the others. */
    struct selection suspects = *selection;
    *selection = (struct selection){.exact = study->reset ? suspects.exact : bisection->wanted};
    bool is_open = study_open(study, line, &error);
    *selection = suspects;
    if (!is_open || !study_list(study, bisection->wanted.items[0], &error))
        return command_fail(&error);
    return bisect_listed(bisection);
}

int bisect_command(int argc, char **argv)
{
    struct bisection bisection = {0};
    const struct option_group groups[] = {
        {"Searching", bisect_options, &bisection},
        {"Running", process_options, &bisection.study.workspace},
        {NULL, study_options, &bisection.study},
        {"Reporting", json_report_options, &bisection.study.reports},
        {"Finding suites", suite_options, &bisection.study.workspace},
        {0},
    };
    struct command_line line = {.usage = usage, .groups = groups};
    int status;
    if (command_line_parse(&line, argc, argv, &status))
        status = bisect_line(&bisection, &line);
    free(bisection.checkpoint.path);
    order_file_release(&bisection.file);
    study_release(&bisection.study);
    command_line_release(&line);
    return status;
}
