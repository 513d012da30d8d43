#include "changes/record.h"

#include "base/text.h"

#include <stdlib.h>

/* A run that names one file lists no other, and should not cost the others their records. */
enum {
    MOST_ABSENCES = 50
};

struct recorded_test *record_test(struct record *record, const char *id)
{
    struct recorded_test *test = map_get(&record->tests_by_id, id);
    if (!test) {
        test = xcalloc(1, sizeof *test);
        test->id = xstrdup(id);
        ARRAY_PUSH(&record->tests, test);
        map_put(&record->tests_by_id, test->id, test);
    }
    return test;
}

void recorded_test_set_reason(struct recorded_test *test, const char *reason, bool is_doubt)
{
    free(test->reason);
    test->reason = xstrdup_optional(reason);
    test->is_in_doubt = is_doubt;
}

static void free_test(struct recorded_test *test)
{
    free(test->id);
    free(test->reason);
    free(test->start_difference);
    free(test);
}

static void forget_listing(struct record *record)
{
    for (size_t i = 0; i < record->listing.count; i++) {
        struct listed_test *test = &record->listing.items[i];
        free(test->suite);
        free(test->key);
        free(test->name);
        free(test->skip);
        string_list_release(&test->labels);
    }
    record->listing.count = 0;
}

/* Frees the test unless it stays. */
static bool stays(struct record *record, struct recorded_test *test, const struct program *program)
{
    if (map_get(&program->listed.tests_by_id, test->id)) {
        test->listed_for = record->request;
        test->absences = 0;
    } else if ((test->listed_for == record->request && record->has_listing) ||
               ++test->absences > MOST_ABSENCES) {
        free_test(test);
        return false;
    }
    map_put(&record->tests_by_id, test->id, test);
    return true;
}

void record_take_listing(struct record *record, const struct world *world,
                         const struct program *program, uint64_t request)
{
    forget_listing(record);
    record->request = request;
    for (size_t i = 0; record->has_listing && i < program->listed.tests.count; i++) {
        const struct test *test = program->listed.tests.items[i];
        bool is_own = text_equals(test->suite->path, program->found.path);
        struct listed_test listed = {
            xstrdup(is_own ? "" : world_name_of(world, test->suite->path)), xstrdup(test->key),
            xstrdup(test->name), .traits = test->traits, .has_unsteady_id = test->has_unsteady_id};
        if (test->own_settings) {
            listed.skip = xstrdup_optional(test->own_settings->skip);
            string_list_add_all(&listed.labels, &test->own_settings->labels);
        }
        ARRAY_PUSH(&record->listing, listed);
    }
    map_release(&record->tests_by_id);
    ARRAY_KEEP(&record->tests, stays(record, item, program));
}

void record_give_listing(const struct record *record, const struct world *world,
                         struct program *program)
{
    for (size_t i = 0; i < record->listing.count; i++) {
        const struct listed_test *listed = &record->listing.items[i];
        AUTO_FREE char *path = *listed->suite ? world_path_of(world, listed->suite) : NULL;
        struct test *test = suite_add_test(program_suite(program, path), listed->key, listed->name);
        test->traits = listed->traits;
        test->has_unsteady_id = listed->has_unsteady_id;
        if (listed->skip || listed->labels.count > 0) {
            test_own_settings(test)->skip = xstrdup_optional(listed->skip);
            string_list_add_all(&test_own_settings(test)->labels, &listed->labels);
        }
    }
}

void record_release(struct record *record)
{
    forget_listing(record);
    for (size_t i = 0; i < record->tests.count; i++)
        free_test(record->tests.items[i]);
    free(record->listing.items);
    free(record->tests.items);
    map_release(&record->tests_by_id);
    use_list_release(&record->stored_uses);
    *record = (struct record){0};
}
