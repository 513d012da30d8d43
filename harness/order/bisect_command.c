/* `harness bisect`: finds the tests that make one test fail. */
#include "base/clock.h"
#include "base/command.h"
#include "base/hash.h"
#include "base/text.h"
#include "driver/commands.h"
#include "order/algorithm/seeds.h"
#include "order/conclusion.h"
#include "order/files/leftovers.h"
#include "order/imports.h"
#include "order/lab_opening.h"
#include "order/log/order_file.h"
#include "order/run_once.h"
#include "store/checkpoint.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_CANDIDATES_SHOWN = 8
};
#define SAVE_INTERVAL_US SECOND_US

struct bisection {
    struct search search;
    struct order_file file;
    struct checkpoint checkpoint;
    int64_t save_due_us;
};

static bool check_usage(const struct options *options, struct error *error)
{
    size_t wanted = options->selection.exact.count;
    if (wanted == 0 || (wanted > 1 && !options->once))
        return error_set(error, "bisect needs one --test, which names the test that fails");
    if (options->from && (options->shuffle.seed || options->once))
        return error_set(error, "--from cannot be used with --%s",
                         options->shuffle.seed ? "shuffle" : "once");
    if (options->hidden.count > 0 && !options->once)
        return error_set(error, "--hide needs --once");
    const struct report_options *reports = &options->reports;
    return !options->once || !(reports->json || reports->html || reports->junit) ||
           error_set(error, "--once has no findings for --%s",
                     reports->json   ? "json"
                     : reports->html ? "html"
                                     : "junit");
}

static void report_missing(struct search *search, const char *wanted)
{
    AUTO_STRING_LIST names = {0};
    for (size_t i = 0; i < search->tests.count; i++)
        string_list_add(&names, search->tests.items[i]->name);
    const char *nearest = NULL;
    for (size_t i = 0; !nearest && i < names.count; i++)
        nearest = strstr(names.items[i], wanted) ? names.items[i] : NULL;
    nearest = nearest ? nearest : text_nearest(wanted, &names);
    if (nearest)
        search_fail(search, "no test is called '%s'; did you mean '%s'?", wanted, nearest);
    else
        search_fail(search, "no test is called '%s'; `harness list` prints the ids", wanted);
}

static struct test *find_test(struct search *search, const char *wanted)
{
    AUTO_BUFFER candidates = {0};
    struct test *found = NULL;
    size_t count = 0;
    for (size_t i = 0; i < search->tests.count; i++) {
        if (!test_is_called(search->tests.items[i], wanted))
            continue;
        found = search->tests.items[i];
        if (strcmp(found->id, wanted) == 0)
            return found;
        if (++count <= MOST_CANDIDATES_SHOWN)
            buffer_format(&candidates, "\n  %s", found->id);
    }
    if (count == 0)
        report_missing(search, wanted);
    if (count > 1)
        search_fail(search, "%zu tests are called '%s'; give one of their ids:%s", count, wanted,
                    candidates.data);
    return count == 1 ? found : NULL;
}

/* Returns the test's number in the lab. */
static size_t open_lab(struct process_lab *lab, struct search *search, const struct test *test,
                       bool apart)
{
    const struct selection *given = &search->options->selection;
    const struct selection suspects = {given->filters, given->excludes};
    struct test_list members = {0};
    size_t number = 0;
    for (size_t i = 0; i < search->tests.count; i++) {
        struct test *other = search->tests.items[i];
        if (other == test)
            number = members.count;
        if (other == test ||
            (selection_includes(&suspects, other) && (apart || tests_can_share(test, other))))
            ARRAY_PUSH(&members, other);
    }
    process_lab_open(lab, search, members, apart);
    return number;
}

/* The order of `harness --shuffle=SEED` where the framework has no shuffle of its own. */
static struct order shuffled_by_harness(const struct test_list *tests, uint32_t seed)
{
    AUTO_FREE int64_t *ranks = xcalloc(tests->count, sizeof *ranks);
    for (size_t i = 0; i < tests->count; i++)
        ranks[i] = (int64_t)(hash_text(tests->items[i]->id, seed) >> 1);
    return order_by_rank(ranks, tests->count);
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
        search_fail(lab->search, "%s", error.message);
        return false;
    }
    if (logged.unknown > 0)
        search_say(lab->search, "%s: left out %zu name%s that no selected test of this suite has",
                   path, logged.unknown, text_plural(logged.unknown));
    if (!lab->lab.can_shuffle)
        start->seed = 0;
    if (start->seed)
        return true;
    start->count = order_find(start, test) + 1;
    if (!seed_fit(&lab->lab, start))
        search_say(lab->search, "%s has no seed, and %s cannot be given its order; trying others",
                   path, lab->tests.items[test]->suite->program->adapter->name);
    return true;
}

static bool choose_start(const struct bisection *bisection, struct process_lab *lab, size_t test,
                         struct order *start)
{
    uint32_t seed = lab->search->options->shuffle.seed;
    if (lab->search->options->from)
        return read_start(lab, &bisection->file, test, start);
    if (!seed)
        *start = order_declared(lab->tests.count);
    else if (lab->lab.follows_any_order)
        *start = shuffled_by_harness(&lab->tests, seed);
    else
        *start = seed_order(&lab->lab, seed);
    return true;
}

/* Replaces the start with a checkpoint's suspects, if there is one that began from it. */
static bool resume(struct bisection *bisection, struct process_lab *lab, size_t test,
                   struct order *start)
{
    struct search *search = lab->search;
    AUTO_ORDER suspects = {0};
    free(bisection->checkpoint.path);
    bisection->checkpoint =
        checkpoint_for(search->workspace.root, &lab->tests, test, lab->apart,
                       search->options->shuffle.is_random ? &(struct order){0} : start);
    enum checkpoint_state state = checkpoint_load(&bisection->checkpoint, &suspects);
    if (state == CHECKPOINT_TOO_NEW)
        search_fail(search, "%s has a format that needs a newer harness",
                    bisection->checkpoint.path);
    if (state == CHECKPOINT_STALE)
        search_say(search,
                   "the suite or the order has changed since the checkpoint; starting anew");
    if (state == CHECKPOINT_LOADED && order_find(&suspects, test) == suspects.count) {
        search_say(search, "resuming from a checkpoint with %zu suspect%s", suspects.count,
                   text_plural(suspects.count));
        order_replace(start, order_copy(&suspects));
        ARRAY_PUSH(start, test);
    }
    return state != CHECKPOINT_TOO_NEW;
}

/* Also saves a checkpoint now and then, in case harness is killed outright. */
static void note_suspects(struct lab *base, size_t test, const struct order *suspects)
{
    struct process_lab *lab = (struct process_lab *)base;
    struct bisection *bisection = lab->owner;
    process_lab_show_suspects(base, test, suspects);
    if (!suspects || (suspects->count > 0 && clock_now_us() >= bisection->save_due_us &&
                      checkpoint_save(&bisection->checkpoint, suspects, NULL)))
        bisection->save_due_us = clock_now_us() + SAVE_INTERVAL_US;
}

static void save_unfinished(struct bisection *bisection, struct process_lab *lab,
                            const struct order *suspects)
{
    struct error error;
    if (suspects->count == 0)
        return;
    if (checkpoint_save(&bisection->checkpoint, suspects, &error))
        search_say(lab->search, "the same command will go on from here");
    else
        command_warn("no checkpoint: %s", error.message);
}

static void report(struct process_lab *lab, const struct conclusion *conclusion)
{
    size_t test = conclusion->test;
    if (conclusion->kind != FINDING_NONE)
        conclusions_report(lab, conclusion, 1);
    else
        search_fail(
            lab->search, "could not make %s fail: it %s (%zu trials)", lab->tests.items[test]->name,
            conclusion->evidence.only_side_by_side ? "fails only while other trials run beside it"
            : lab->records[test].has_passed        ? "passed alone and in every order tried"
                                                   : "is skipped or expected to fail",
            lab->search->findings.trials);
}

/* Returns false if separate processes explained nothing, so that a shared one should be tried. */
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
    if (is_final && !leftovers_explain(lab, &conclusion) && !imports_explain(lab, &conclusion))
        report(lab, &conclusion);
    if (conclusion.kind == FINDING_UNFINISHED)
        save_unfinished(bisection, lab, &conclusion.culprits);
    else
        unlink(bisection->checkpoint.path);
    lab->search->findings.complete =
        !search_is_stopped(lab->search) && lab->search->findings.errors.count == 0;
    order_release(&conclusion.culprits);
    return is_final;
}

static bool bisect_test(struct bisection *bisection, const struct test *test, bool apart)
{
    struct process_lab lab;
    size_t number = open_lab(&lab, &bisection->search, test, apart);
    bool is_final = bisect_in_lab(bisection, &lab, number);
    process_lab_release(&lab);
    return is_final;
}

static int bisect_listed(struct bisection *bisection)
{
    struct search *search = &bisection->search;
    const struct string_list *wanted = &search->options->selection.exact;
    struct test_list tests = {0};
    for (size_t i = 0; i < wanted->count && !search_is_stopped(search); i++) {
        struct test *test = find_test(search, wanted->items[i]);
        if (test)
            ARRAY_PUSH(&tests, test);
    }
    AUTO_FREE struct test **found = tests.items;
    if (!found || tests.count < wanted->count)
        return search_finish(search);
    if (search->options->once)
        return run_once(search, &tests, search->options->shuffle.seed);
    if (!search->options->reset || !bisect_test(bisection, found[0], true))
        bisect_test(bisection, found[0], false);
    search_reset(search);
    return search_finish(search);
}

static int open_and_bisect(struct bisection *bisection)
{
    struct search *search = &bisection->search;
    const struct options *options = search->options;
    /* The test's own program must stay, whatever the filters leave of the others. */
    struct selection programs = {0};
    struct error error;
    if (!options->reset)
        programs.exact = options->selection.exact;
    if (!check_usage(options, &error) ||
        (options->from && !order_file_load(&bisection->file, options->from, &error)) ||
        !search_open(search, &programs, &error) ||
        !search_list(search, options->selection.exact.items[0], &error))
        return command_fail(&error);
    return bisect_listed(bisection);
}

int bisect_command(const struct options *options)
{
    struct bisection bisection = {{options}};
    int status = open_and_bisect(&bisection);
    free(bisection.checkpoint.path);
    order_file_release(&bisection.file);
    search_release(&bisection.search);
    return status;
}
