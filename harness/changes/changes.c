#include "changes/changes.h"

#include "base/hash.h"
#include "base/text.h"
#include "changes/context.h"
#include "changes/program_changes.h"
#include "run/installation.h"

#include <stddef.h>
#include <stdlib.h>
#include <unistd.h>

struct changes {
    struct sparing sparing;
    struct trace_reader reader;
    struct changes_request request;
    struct installation installation;
    struct knowledge knowledge;
    struct program_changes *programs; /* Sorted by the programs' addresses. */
    size_t count;
    struct map paths;   /* Of their records. */
    struct map written; /* By name. */
    bool has_write_error;
    struct error write_error;
};

static int compare_addresses(const void *left, const void *right)
{
    uintptr_t first = (uintptr_t)((const struct program_changes *)left)->program;
    uintptr_t second = (uintptr_t)((const struct program_changes *)right)->program;
    return COMPARE(first, second);
}

/* NULL for a program that is not part of the run. */
static struct program_changes *find(const struct changes *changes, const struct program *program)
{
    return bsearch(&(struct program_changes){(struct program *)program}, changes->programs,
                   changes->count, sizeof *changes->programs, compare_addresses);
}

/* Goes through the schedule's steps with the recorded listing. A set-up runs whether it is selected
 * or not. */
static bool has_test_to_run(const struct changes *changes, struct program_changes *each)
{
    const struct schedule_options *options = changes->request.schedule;
    struct program *program = each->program;
    struct test_list tests = {0};
    program_changes_recall_listing(each);
    rules_apply_to_tests(options->rules, program, &tests);
    if (!program->declared.is_set_up) {
        ARRAY_KEEP(&tests, selection_includes(options->selection, item));
        schedule_options_narrow(options, program, &tests);
    }
    program_changes_keep(each, &tests);
    bool has_test = tests.count > 0 || program->listed.errors.count > 0;
    free(tests.items);
    program_forget_listing(program);
    rules_forget_tests(options->rules);
    return has_test;
}

static bool tie(struct program_changes *one, struct program_changes *other)
{
    if (!other || one->is_spared == other->is_spared)
        return false;
    one->is_spared = other->is_spared = false;
    return true;
}

/* Programs that a build system ties together pass files and servers to each other. */
static void run_tied_programs_together(struct changes *changes)
{
    for (bool has_spread = true; has_spread;) {
        has_spread = false;
        for (size_t i = 0; i < changes->count; i++) {
            const struct declaration *declared = &changes->programs[i].program->declared;
            const struct program_list *lists[] = {&declared->after, &declared->set_ups,
                                                  &declared->clean_ups};
            for (size_t j = 0; j < ARRAY_SIZE(lists); j++)
                for (size_t k = 0; k < lists[j]->count; k++)
                    has_spread |= tie(&changes->programs[i], find(changes, lists[j]->items[k]));
        }
    }
    for (size_t i = 0; i < changes->count; i++) {
        struct program_changes *each = &changes->programs[i];
        if (each->program->declared.is_linked && !each->is_spared && !each->reason_for_all)
            each->reason_for_all = "its build system ties it to a test that has to run";
    }
}

static bool spares(struct sparing *sparing, const struct program *program)
{
    return find((struct changes *)sparing, program)->is_spared;
}

static void recall_listing(struct sparing *sparing, struct program *program)
{
    program_changes_recall_listing(find((struct changes *)sparing, program));
}

static void keep_changed(struct sparing *sparing, const struct program *program,
                         struct test_list *tests)
{
    struct program_changes *each = find((struct changes *)sparing, program);
    if (each->is_spared) {
        tests->count = 0;
        return;
    }
    program_changes_end_start(each);
    program_changes_keep(each, tests);
}

static void finish(struct sparing *sparing, const struct program *program, bool has_error)
{
    struct changes *changes = (struct changes *)sparing;
    struct program_changes *each = find(changes, program);
    each->is_finished = true;
    if (!changes->request.schedule->list_only && each->state != RECORD_IS_TOO_NEW &&
        program_changes_conclude(each, has_error) &&
        !record_folder_write(each->path, &changes->knowledge, &each->record,
                             &changes->write_error)) {
        changes->has_write_error = true;
        unlink(each->path); /* It may say that a test has passed which now has failed. */
    }
    recording_release(&each->recording);
}

static void read_trace(struct trace_reader *reader, const struct trace *trace)
{
    struct changes *changes = (struct changes *)((char *)reader - offsetof(struct changes, reader));
    struct program_changes *each = find(changes, trace->job->program);
    if (!each->is_finished)
        recording_read(&each->recording, &changes->knowledge, trace, &changes->written);
}

static void set_up_program(struct changes *changes, struct program_changes *each, uint64_t of_run)
{
    const struct world *world = &changes->knowledge.world;
    const struct schedule_options *options = changes->request.schedule;
    each->knowledge = &changes->knowledge;
    each->history = options->history;
    each->context = context_of_program(world, of_run, each->program);
    each->request = context_of_request(world, each->context, each->program, options->rules);
    each->first_adapter = each->program->adapter;
    each->reason_for_all = changes->request.reason_for_all;
    for (unsigned copy = 0; !each->path || map_get(&changes->paths, each->path); copy++) {
        free(each->path);
        each->path = record_folder_path(world->root, each->program->id, copy);
    }
    map_put(&changes->paths, each->path, each->path);
    program_changes_load(each);
    each->is_spared = program_changes_know_listing(each) && !has_test_to_run(changes, each);
}

struct changes *changes_open(const struct changes_request *request, struct error *error)
{
    struct installation installation = {0};
    if (!installation_find(&installation, error))
        return NULL;
    struct changes *changes = xcalloc(1, sizeof *changes);
    *changes = (struct changes){{spares, recall_listing, keep_changed, finish},
                                {read_trace},
                                *request,
                                installation,
                                {.world = {request->root}, .sources = {installation.folder}},
                                xcalloc(request->programs->count, sizeof *changes->programs),
                                request->programs->count};
    uint64_t of_run = context_of_run(&changes->knowledge.world, request->runner);
    for (size_t i = 0; i < changes->count; i++) {
        changes->programs[i].program = request->programs->items[i];
        set_up_program(changes, &changes->programs[i], of_run);
    }
    array_sort(changes->programs, changes->count, sizeof *changes->programs, compare_addresses);
    run_tied_programs_together(changes);
    return changes;
}

struct sparing *changes_sparing(struct changes *changes)
{
    return &changes->sparing;
}

struct trace_reader *changes_trace_reader(struct changes *changes)
{
    return &changes->reader;
}

void changes_follow(struct changes *changes, const struct event *event)
{
    if (event->kind == EVENT_TEST_FINISHED)
        program_changes_note_result(find(changes, event->test->suite->program), event->test,
                                    event->result);
}

static void explain_unread(const struct changes *changes, enum record_state state, const char *what,
                           struct string_list *notices)
{
    AUTO_STRING_LIST ids = {0};
    AUTO_BUFFER text = {0};
    for (size_t i = 0; i < changes->count; i++)
        if (changes->programs[i].state == state)
            string_list_add(&ids, changes->programs[i].program->id);
    string_list_sort(&ids);
    text_add_some(&text, &ids);
    if (ids.count > 0)
        string_list_format(notices, "--changed ignored a record that %s, for %s", what, text.data);
}

static void explain_doubts(const struct changes *changes, struct string_list *notices)
{
    const struct recorded_test *example = NULL;
    size_t count = 0;
    for (size_t i = 0; i < changes->count; i++) {
        const struct record *record = &changes->programs[i].record;
        for (size_t j = 0; j < record->tests.count; j++) {
            const struct recorded_test *test = record->tests.items[j];
            bool counts = test->is_fresh && test->is_in_doubt && !test->has_failed;
            example = counts && !example ? test : example;
            count += counts;
        }
    }
    if (count == 1)
        string_list_format(notices, "--changed will always run %s, because %s", example->id,
                           example->reason);
    else if (count > 1)
        string_list_format(notices, "--changed will always run %zu tests, such as %s, because %s",
                           count, example->id, example->reason);
}

void changes_finish(struct changes *changes, struct string_list *notices)
{
    explain_unread(changes, RECORD_IS_DAMAGED, "is damaged", notices);
    explain_unread(changes, RECORD_IS_TOO_NEW, "has the format of a newer harness", notices);
    explain_doubts(changes, notices);
    if (changes->has_write_error)
        string_list_format(notices, "--changed will run these tests again: %s",
                           changes->write_error.message);
    if (!changes->request.schedule->list_only)
        record_folder_prune(changes->request.root, &changes->paths);
}

static uint64_t novelty_of(struct knowledge *knowledge, const struct program_changes *each,
                           const struct map *ignored)
{
    const struct use_list *uses = &each->record.stored_uses;
    uint64_t sum = each->record.request == each->request ? 0 : each->request;
    for (size_t i = 0; i < uses->count; i++) {
        const struct use *use = uses->items[i];
        AUTO_FREE char *path =
            use->has_changed ? world_path_of(&knowledge->world, use->name) : NULL;
        if (path && !map_get(ignored, path))
            sum += hash_text(path, world_value(&knowledge->world, use->kind, use->name));
    }
    return sum;
}

uint64_t changes_novelty(struct changes *changes, const struct map *ignored)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < changes->count; i++)
        sum += novelty_of(&changes->knowledge, &changes->programs[i], ignored);
    return sum;
}

bool changes_have_doubt(const struct changes *changes)
{
    for (size_t i = 0; i < changes->count; i++)
        for (size_t j = 0; j < changes->programs[i].record.tests.count; j++)
            if (changes->programs[i].record.tests.items[j]->is_in_doubt)
                return true;
    return changes->has_write_error;
}

void changes_add_used(struct changes *changes, struct string_list *paths)
{
    const struct map *uses = &changes->knowledge.table.uses;
    AUTO_MAP seen = {0};
    for (size_t i = 0; i < uses->capacity; i++) {
        struct use *use = uses->entries[i].value;
        if (!use || !use_is_of_path(use) || map_get(&seen, use->name))
            continue;
        map_put(&seen, use->name, use);
        string_list_add_owned(paths, world_path_of(&changes->knowledge.world, use->name));
    }
}

void changes_add_written(const struct changes *changes, struct string_list *paths)
{
    for (size_t i = 0; i < changes->written.capacity; i++)
        if (changes->written.entries[i].key)
            string_list_add_owned(
                paths, world_path_of(&changes->knowledge.world, changes->written.entries[i].key));
}

void changes_free(struct changes *changes)
{
    if (!changes)
        return;
    for (size_t i = 0; i < changes->count; i++)
        program_changes_release(&changes->programs[i]);
    free(changes->programs);
    map_release(&changes->paths);
    map_release_with_values(&changes->written);
    knowledge_release(&changes->knowledge);
    installation_release(&changes->installation);
    free(changes);
}
