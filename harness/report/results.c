#include "report/results.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "model/json.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    PENDING_BYTES = 4 << 20
};

static int open_spool(void)
{
    AUTO_FREE char *path = path_join(file_temporary_folder(), "harness.XXXXXX");
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd >= 0)
        unlink(path);
    return fd;
}

static void spill(struct results *results)
{
    struct buffer *pending = &results->pending;
    if (pending->length < PENDING_BYTES || results->spool_failed)
        return;
    if (results->spooled_bytes == 0)
        results->spool = open_spool();
    results->spool_failed = !file_write_all(results->spool, pending->data, pending->length);
    if (results->spool_failed)
        return;
    results->spooled_bytes += (int64_t)pending->length;
    buffer_set_length(pending, 0);
}

static const char *shared_suite_name(struct results *results, const char *suite)
{
    char *name = map_get(&results->suite_names, suite);
    if (!name) {
        name = xstrdup(suite);
        map_put(&results->suite_names, name, name);
    }
    return name;
}

static void add_row(struct results *results, struct result_row row, json_t *json)
{
    size_t start = results->pending.length;
    json_add_owned(&results->pending, json);
    row.suite = shared_suite_name(results, row.suite);
    row.offset = results->spooled_bytes + (int64_t)start;
    row.length = results->pending.length - start;
    ARRAY_PUSH(&results->tests, row);
    spill(results);
}

void results_add(struct results *results, const struct result *result)
{
    const struct attempt *main = result_main_attempt(result);
    bool has_points = false;
    for (size_t i = 0; i < result->attempts.count; i++)
        has_points |= result->attempts.items[i].points.count > 0;
    results->tally.tests[result->status]++;
    if (!results->only_counts)
        add_row(results,
                (struct result_row){.id = xstrdup(result->id),
                                    .suite = result->suite,
                                    .status = result->status,
                                    .run = result->run,
                                    .has_points = has_points,
                                    .duration_us = main ? main->duration_us : 0,
                                    .shared_setup_us = main ? main->shared_setup_us : 0},
                result_to_json(result));
}

void results_add_error(struct results *results, const char *suite, const char *message)
{
    results->tally.errors++;
    suite_error_list_add(&results->errors, suite, message);
}

void results_add_note(struct results *results, const char *text)
{
    AUTO_FREE char *repaired = text_repaired_string(text);
    if (!string_list_has(&results->notes, repaired))
        string_list_add(&results->notes, repaired);
}

void results_follow(struct results *results, const struct event *event)
{
    if (event->kind == EVENT_SUITE_LISTED && results->is_list) {
        for (size_t i = 0; i < event->tests->count; i++) {
            const struct test *test = event->tests->items[i];
            add_row(results, (struct result_row){.id = xstrdup(test->id), .suite = test->suite->id},
                    test_to_json(test));
        }
    } else if (event->kind == EVENT_TEST_FINISHED) {
        results_add(results, event->result);
    } else if (event->kind == EVENT_SUITE_FINISHED) {
        ARRAY_PUSH(&results->suites, suite_summary_copy(event->suite));
    } else if (event->kind == EVENT_SUITE_ERROR) {
        results_add_error(results, event->error->suite, event->error->message);
    } else if (event->kind == EVENT_NOTICE && !event->is_restated) {
        results_add_note(results, event->text);
    } else if (event->kind == EVENT_RUN_FINISHED) {
        ARRAY_PUSH(&results->runs, *event->run);
        results->complete = event->run->finished;
    }
}

static int compare_listed(const void *left, const void *right)
{
    const struct result_row *a = left, *b = right;
    int order = a->suite == b->suite ? 0 : strcmp(a->suite, b->suite);
    return order ? order : COMPARE(a->offset, b->offset);
}

static int compare_tests(const void *left, const void *right)
{
    const struct result_row *a = left, *b = right;
    int order = a->suite == b->suite ? strverscmp(a->id, b->id) : 0;
    return order ? order : compare_listed(left, right);
}

static int compare_suites(const void *left, const void *right)
{
    const struct suite_summary *a = left, *b = right;
    int order = strcmp(a->suite, b->suite);
    return order ? order : COMPARE(a->run, b->run);
}

static int compare_errors(const void *left, const void *right)
{
    const struct suite_error *a = left, *b = right;
    int order = strcmp(a->suite, b->suite);
    return order ? order : strcmp(a->message, b->message);
}

void results_sort(struct results *results)
{
    ARRAY_SORT(&results->tests, results->is_list ? compare_listed : compare_tests);
    ARRAY_SORT(&results->suites, compare_suites);
    ARRAY_SORT(&results->errors, compare_errors);
}

int64_t results_duration_us(const struct results *results)
{
    int64_t longest_us = 0;
    for (size_t i = 0; i < results->runs.count; i++)
        longest_us = LARGER(longest_us, results->runs.items[i].duration_us);
    return longest_us;
}

void results_load_json(const struct results *results, const struct result_row *row,
                       struct buffer *out)
{
    if (row->offset < results->spooled_bytes)
        file_read_range(results->spool, row->offset, row->length, out);
    else
        buffer_add(out, results->pending.data + (row->offset - results->spooled_bytes),
                   row->length);
}

void results_visit(const struct results *results, const struct result_row *row,
                   void (*visit)(void *context, const struct result *result), void *context)
{
    AUTO_BUFFER text = {0};
    AUTO_STRING_LIST labels = {0};
    struct result result;
    struct error error;
    results_load_json(results, row, &text);
    json_t *json = json_loadb(buffer_text(&text), text.length, 0, NULL);
    if (!result_from_json(json, &result, &labels, &error)) /* The spool could not be read back. */
        result = (struct result){
            .id = row->id, .suite = row->suite, .name = row->id, .status = row->status};
    visit(context, &result);
    result_release(&result);
    json_decref(json);
}

void results_release(struct results *results)
{
    for (size_t i = 0; i < results->tests.count; i++)
        free(results->tests.items[i].id);
    free(results->tests.items);
    free(results->runs.items);
    suite_summary_list_release(&results->suites);
    suite_error_list_release(&results->errors);
    string_list_release(&results->unlisted);
    string_list_release(&results->notes);
    map_release_with_values(&results->suite_names);
    buffer_release(&results->pending);
    if (results->spool > 0)
        close(results->spool);
    *results = (struct results){0};
}
