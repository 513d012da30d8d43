#include "changes/program_changes.h"

#include "adapter/adapter.h"
#include "changes/context.h"
#include "model/family.h"

#include <stdlib.h>

#define FAILED_BEFORE "it failed last time"
#define FLAKY_BEFORE "it was flaky last time"

void program_changes_load(struct program_changes *changes)
{
    changes->state = record_folder_read(changes->path, changes->knowledge, &changes->record);
    compare_uses(changes->knowledge, changes->program, &changes->record.stored_uses);
}

bool program_changes_know_listing(struct program_changes *changes)
{
    struct record *record = &changes->record;
    return changes->program->adapter->runs_whole ||
           (record->has_listing && record->request == changes->request &&
            !compare_find_change(record->listing_uses));
}

void program_changes_recall_listing(struct program_changes *changes)
{
    if (changes->program->adapter->runs_whole)
        program_list_whole(changes->program);
    else
        record_give_listing(&changes->record, &changes->knowledge->world, changes->program);
}

static const char *difference_of_starts(struct program_changes *changes, struct use_set *old)
{
    const struct use_set *new = changes->recording.start_set;
    for (size_t i = 0; i < changes->starts.count; i++)
        if (changes->starts.items[i].old == old)
            return changes->starts.items[i].difference;
    char *difference = compare_starts(changes->knowledge, changes->program, old, new);
    ARRAY_PUSH(&changes->starts, (struct start_verdict){old, difference});
    return difference;
}

/* Only a listing shows the program's start, so the outcome is kept for the runs that make none. */
static void compare_start(struct program_changes *changes, struct recorded_test *past)
{
    const char *difference = difference_of_starts(changes, past->sets[PART_START]);
    free(past->start_difference);
    past->start_difference = xstrdup_optional(difference);
}

void program_changes_end_start(struct program_changes *changes)
{
    const struct test_list *listed = &changes->program->listed.tests;
    recording_end_start(&changes->recording, changes->knowledge, changes->program);
    for (size_t i = 0; i < listed->count; i++) {
        struct recorded_test *past = map_get(&changes->record.tests_by_id, listed->items[i]->id);
        if (past)
            compare_start(changes, past);
    }
}

/* NULL if all that it used is as it was. */
static char *describe_change(struct program_changes *changes, const struct recorded_test *past)
{
    static const char *const users[] = {[PART_OWN] = "",
                                        [PART_START] = " (used when its suite starts)",
                                        [PART_ENDING] = " (used when its suite ends)"};
    for (size_t part = 0; part < PART_COUNT; part++) {
        const struct use *changed = compare_find_change(past->sets[part]);
        if (!changed)
            continue;
        struct buffer text = {0};
        compare_describe(changes->knowledge, changed, &text);
        buffer_add_text(&text, users[part]);
        return buffer_detach(&text);
    }
    return xstrdup_optional(past->start_difference);
}

static char *why_run(struct program_changes *changes, const struct test *test)
{
    static const char *const without_record[] = {
        [RECORD_IS_READ] = "it has no record",
        [RECORD_IS_MISSING] = "it has no record",
        [RECORD_IS_DAMAGED] = "its record is damaged",
        [RECORD_IS_TOO_NEW] = "its record has the format of a newer harness"};
    const struct recorded_test *past = map_get(&changes->record.tests_by_id, test->id);
    enum status last = history_last_status(changes->history, test);
    if (status_is_failure(last) || last == STATUS_FLAKY)
        return xstrdup(last == STATUS_FLAKY ? FLAKY_BEFORE : FAILED_BEFORE);
    if (!past || past->reason)
        return xstrdup(past ? past->reason : without_record[changes->state]);
    if (past->settings != context_of_test(&changes->knowledge->world, changes->context, test))
        return xstrdup("its arguments or settings have changed, or a variable such as TZ or LANG");
    return describe_change(changes, past);
}

/* A test that shares a process, or whose id may mean another case, is not one by itself. */
static void add_companions(const struct test_list *tests)
{
    AUTO_FAMILIES families = {0};
    bool shares_process = false;
    for (size_t i = 0; i < tests->count; i++) {
        const struct test *test = tests->items[i];
        if (test->why_run && test->has_unsteady_id)
            families_add(&families, test->id);
        shares_process |= test->why_run && test->settings->isolate == ISOLATE_NONE;
    }
    for (size_t i = 0; i < tests->count; i++) {
        struct test *test = tests->items[i];
        if (!test->why_run && shares_process && test->settings->isolate == ISOLATE_NONE)
            test->why_run = xstrdup("it shares its process with a test that has to run");
        else if (!test->why_run && test->has_unsteady_id && families_have(&families, test->id))
            test->why_run = xstrdup("its id may now mean a case that has to run");
    }
}

void program_changes_keep(struct program_changes *changes, struct test_list *tests)
{
    for (size_t i = 0; i < tests->count; i++) {
        struct test *test = tests->items[i];
        test->why_run = why_run(changes, test);
        if (!test->why_run)
            test->why_run = xstrdup_optional(changes->reason_for_all);
    }
    add_companions(tests);
    ARRAY_KEEP(tests, item->why_run != NULL);
}

/* An expected failure may end a process before it has noted its functions. */
static bool was_cut_short(const struct result *result)
{
    for (size_t i = 0; i < result->attempts.count; i++)
        if (result->attempts.items[i].signal != 0)
            return true;
    return false;
}

void program_changes_note_result(struct program_changes *changes, const struct test *test,
                                 const struct result *result)
{
    struct recording *recording = &changes->recording;
    if (result->status == STATUS_NOT_RUN)
        return;
    struct gathered *own = &recording->tests[test->index];
    struct recorded_test *now = record_test(&changes->record, test->id);
    const char *doubt = own->doubt ? own->doubt : recording->start.doubt;
    if (!doubt && was_cut_short(result) && changes->program->adapter->outline_request)
        doubt = "it ends by a signal";
    now->is_fresh = true;
    now->settings = context_of_test(&changes->knowledge->world, changes->context, test);
    free(now->start_difference);
    now->start_difference = NULL;
    now->sets[PART_START] = recording->start_set;
    now->sets[PART_OWN] = use_set_of(&changes->knowledge->table, &own->uses);
    now->has_failed = status_is_failure(result->status) || result->status == STATUS_FLAKY;
    if (now->has_failed)
        recorded_test_set_reason(now, result->status == STATUS_FLAKY ? FLAKY_BEFORE : FAILED_BEFORE,
                                 doubt != NULL);
    else
        recorded_test_set_reason(now, doubt, doubt != NULL);
    gathered_release(own);
}

static void conclude_fresh(struct program_changes *changes, struct recorded_test *test,
                           struct use_set *ending, bool has_error)
{
    const char *doubt = changes->recording.ending.doubt;
    test->sets[PART_ENDING] = ending;
    if (!test->reason && (has_error || doubt))
        recorded_test_set_reason(test, has_error ? "its suite had an error last time" : doubt,
                                 !has_error);
}

/* A use that has changed stays as it was, since the edit may yet be undone. */
static bool conclude_old(struct program_changes *changes, struct recorded_test *test)
{
    bool is_altered = false;
    for (size_t part = 0; part < PART_COUNT; part++) {
        struct use_set *old = test->sets[part];
        test->sets[part] = compare_bring_forward(changes->knowledge, old);
        is_altered |= test->sets[part] != old;
    }
    return is_altered;
}

static void conclude_listing(struct program_changes *changes, bool has_error)
{
    struct record *record = &changes->record;
    const struct program *program = changes->program;
    use_list_add_all(&changes->recording.listing_uses, &changes->recording.start.uses);
    record->listing_uses = use_set_of(&changes->knowledge->table, &changes->recording.listing_uses);
    record->has_listing = !has_error && program->listed.errors.count == 0 &&
                          !changes->recording.start.doubt && !program->adapter->runs_whole &&
                          program->adapter == changes->first_adapter;
    record_take_listing(record, &changes->knowledge->world, program, changes->request);
}

bool program_changes_conclude(struct program_changes *changes, bool has_error)
{
    struct record *record = &changes->record;
    struct recording *recording = &changes->recording;
    if (!changes->is_spared && !recording->start_set && !has_error)
        return false; /* It was stopped before it was listed. */
    struct use_set *ending = use_set_of(&changes->knowledge->table, &recording->ending.uses);
    bool is_altered = !changes->is_spared || record->request != changes->request;
    for (size_t i = 0; i < record->tests.count; i++) {
        if (record->tests.items[i]->is_fresh)
            conclude_fresh(changes, record->tests.items[i], ending, has_error);
        else
            is_altered |= conclude_old(changes, record->tests.items[i]);
    }
    if (!changes->is_spared)
        conclude_listing(changes, has_error);
    record->request = changes->request;
    return is_altered || record_file_has_old_stamps(record, &changes->knowledge->world);
}

void program_changes_release(struct program_changes *changes)
{
    for (size_t i = 0; i < changes->starts.count; i++)
        free(changes->starts.items[i].difference);
    free(changes->starts.items);
    free(changes->path);
    record_release(&changes->record);
    recording_release(&changes->recording);
}
