#include "order/files/leftovers.h"

#include "order/conclusion.h"
#include "order/lab_opening.h"
#include "order/state/experiment.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    MOST_FILES = 256
};

struct file_list {
    ARRAY_OF(struct known_file *);
};

struct question {
    struct process_lab *lab;
    size_t test;
    struct file_list files; /* That the test may notice. Later, those that matter. */
};

static void release_question(struct question *question)
{
    free(question->files.items);
}

static bool notices(const struct footprint *footprint, struct known_file *file)
{
    return footprint_notices(footprint, &(struct touch){file, FILE_WRITTEN | FILE_MOVED});
}

static bool exists(const struct known_file *file)
{
    return lstat(file->path, &(struct stat){0}) == 0;
}

static bool is_left(const struct known_file *file)
{
    return file_is_new(file) && exists(file);
}

/* The files that the test names come before those that it may see in a listing. */
static bool gather_files(struct question *question, bool (*is_wanted)(const struct known_file *))
{
    const struct atlas *atlas = &question->lab->search->atlas;
    const struct footprint *footprint = &question->lab->records[question->test].footprint;
    question->files.count = 0;
    for (int is_direct = 1; is_direct >= 0; is_direct--) {
        for (size_t i = 0; i < atlas->written.count && question->files.count < MOST_FILES; i++) {
            struct known_file *file = atlas->written.items[i];
            if (notices(footprint, file) && (footprint_uses(footprint, file) != 0) == is_direct &&
                is_wanted(file))
                ARRAY_PUSH(&question->files, file);
        }
    }
    return question->files.count > 0;
}

static struct state_list state_of(const struct file_list *files, bool is_confirmed)
{
    struct state_list state = {0};
    for (size_t i = 0; i < files->count; i++) {
        state_list_add_file(&state, files->items[i]->path);
        state.items[i].is_confirmed = is_confirmed;
    }
    return state;
}

/* Returns false, and keeps all, if hiding them makes no difference. */
static bool keep_files_that_matter(struct question *question, bool fails)
{
    CLEANUP(state_list_release) struct state_list state = state_of(&question->files, false);
    AUTO_ORDER cause = experiment_find_files(question->lab, question->test, fails, &state);
    struct file_list all = question->files;
    if (cause.count == 0)
        return false;
    question->files = (struct file_list){0};
    for (size_t i = 0; i < cause.count; i++)
        ARRAY_PUSH(&question->files, all.items[cause.items[i]]);
    free(all.items);
    return true;
}

static bool may_touch(const struct footprint *footprint, const struct file_list *files)
{
    for (size_t i = 0; i < files->count; i++)
        if (footprint_uses(footprint, files->items[i]))
            return true;
    return !footprint->is_known;
}

/* With the files hidden each trial starts afresh, so the usual search finds who makes them. */
static bool bisect_while_hiding(const struct question *question, bool fails)
{
    const struct process_lab *outer = question->lab;
    CLEANUP(state_list_release) struct state_list state = state_of(&question->files, true);
    struct intervention hiding = {0};
    struct test_list tests = {0};
    struct process_lab lab;
    size_t test = 0;
    for (size_t i = 0; i < question->files.count; i++)
        string_list_add(&hiding.hidden, question->files.items[i]->path);
    for (size_t i = 0; i < outer->tests.count; i++) {
        test = i == question->test ? tests.count : test;
        if (i == question->test || may_touch(&outer->records[i].footprint, &question->files))
            ARRAY_PUSH(&tests, outer->tests.items[i]);
    }
    process_lab_open(&lab, outer->search, tests, false);
    lab.hiding = &hiding;
    AUTO_ORDER start = order_declared(tests.count);
    struct conclusion conclusion = bisect(
        &lab.lab, &(struct bisect_request){test, &start, fails ? STATUS_PASSED : STATUS_FAILED,
                                           .thorough = true});
    bool is_explained = finding_kind_has_culprits(conclusion.kind);
    if (is_explained)
        conclusion_report_files(&lab, &conclusion, &state, NULL);
    order_release(&conclusion.culprits);
    process_lab_release(&lab);
    string_list_release(&hiding.hidden);
    return is_explained;
}

static bool writes_any(const struct question *question)
{
    const struct footprint *footprint = &question->lab->records[question->test].footprint;
    for (size_t i = 0; i < question->files.count; i++)
        if (footprint_uses(footprint, question->files.items[i]) & (FILE_WRITTEN | FILE_WANTED))
            return true;
    return false;
}

/* Prefers another test to the one in question. */
static const struct test *leaver_of(const struct question *question)
{
    const struct test *leaver = NULL, *own = question->lab->tests.items[question->test];
    for (size_t i = 0; i < question->files.count && (!leaver || leaver == own); i++)
        leaver = question->files.items[i]->leaver ? question->files.items[i]->leaver : leaver;
    return leaver;
}

/* For files that cannot be hidden to show it, such as those that another program leaves. */
static bool blame_leaver(const struct question *question, bool fails, bool is_confirmed)
{
    const struct process_lab *outer = question->lab;
    struct test *victim = outer->tests.items[question->test];
    const struct test *leaver = leaver_of(question);
    /* A test that could have run directly after the leaver has been seen not to need it. */
    if (!leaver || (!fails && (tests_can_share(leaver, victim) || writes_any(question))))
        return false;
    CLEANUP(state_list_release) struct state_list state = state_of(&question->files, is_confirmed);
    struct test_list tests = {0};
    struct process_lab lab;
    ARRAY_PUSH(&tests, victim);
    ARRAY_PUSH(&tests, (struct test *)leaver);
    process_lab_open(&lab, outer->search, tests, true);
    process_lab_run_alone(&lab, 0);
    struct conclusion conclusion = {
        leaver == victim ? FINDING_SELF
        : fails          ? FINDING_VICTIM
                         : FINDING_BRITTLE,
        0,
        {.items = (size_t[]){1}, .count = leaver != victim, .twice = leaver == victim}};
    conclusion_report_files(
        &lab, &conclusion, &state,
        is_confirmed ? NULL : "harness cannot put that back to confirm it; try --reset COMMAND");
    process_lab_release(&lab);
    return true;
}

static bool can_leave_files(const struct process_lab *lab)
{
    return !lab->search->options->reset && !lab->lab.stopped;
}

static bool blame_files(struct question *question, bool fails)
{
    if (bisect_while_hiding(question, fails) || blame_leaver(question, fails, true))
        return true;
    if (!fails || search_is_stopped(question->lab->search))
        return false;
    CLEANUP(state_list_release) struct state_list state = state_of(&question->files, true);
    conclusion_report_files(question->lab,
                            &(struct conclusion){FINDING_ALWAYS_FAILS, question->test}, &state,
                            "it passes without that, but no test was seen to leave it");
    return true;
}

/* Which test writes a file shows only when it runs alone. */
static void learn_footprints(struct process_lab *lab)
{
    AUTO_TRIALS trials = {0};
    for (size_t test = 0; test < lab->tests.count; test++)
        if (!lab->records[test].footprint.is_known)
            trial_list_add(&trials, order_copy(&ORDER_OF(test)));
    lab->lab.run(&lab->lab, &trials);
}

/* For a test that keeps failing, when hiding has not helped. */
static bool suspect_files(struct question *question)
{
    struct process_lab *lab = question->lab;
    const struct test_record *record = &lab->records[question->test];
    gather_files(question, file_is_written);
    if (!record->has_passed)
        ARRAY_KEEP(&question->files,
                   !file_is_new(item) && footprint_uses(&record->footprint, item));
    if (question->files.count > 0 && !leaver_of(question))
        learn_footprints(lab);
    if (question->files.count == 0 || lab->lab.stopped)
        return false;
    if (record->has_passed)
        return blame_leaver(question, true, false);
    CLEANUP(state_list_release) struct state_list state = state_of(&question->files, false);
    const struct test *leaver = leaver_of(question);
    AUTO_FREE char *note =
        leaver ? xformat("%s changes that; if it is not as it should be, put it right and try "
                         "--reset COMMAND",
                         findings_console_name(&lab->search->console, leaver->id))
               : xstrdup("that was there before; if an earlier run has left it, remove it");
    conclusion_report_files(lab, &(struct conclusion){FINDING_ALWAYS_FAILS, question->test}, &state,
                            note);
    return true;
}

bool leftovers_explain(struct process_lab *lab, const struct conclusion *conclusion)
{
    CLEANUP(release_question) struct question question = {lab, conclusion->test};
    if (!can_leave_files(lab) ||
        (conclusion->kind != FINDING_FLAKY && conclusion->kind != FINDING_ALWAYS_FAILS) ||
        !gather_files(&question, file_is_written))
        return false;
    bool fails = status_is_failure(process_lab_run_alone(lab, question.test));
    bool is_steady =
        conclusion->evidence.outlives_process || conclusion->kind == FINDING_ALWAYS_FAILS;
    if (gather_files(&question, file_is_new) && keep_files_that_matter(&question, fails))
        return is_steady ? blame_files(&question, fails) : bisect_while_hiding(&question, fails);
    return is_steady && fails && suspect_files(&question);
}

bool leftovers_check(struct process_lab *lab, size_t test)
{
    CLEANUP(release_question) struct question question = {lab, test};
    const struct test_record *record = &lab->records[test];
    if (!can_leave_files(lab) || !record->has_passed || !gather_files(&question, is_left))
        return false;
    bool fails = status_is_failure(process_lab_run_alone(lab, test));
    return keep_files_that_matter(&question, fails) && blame_files(&question, fails);
}
