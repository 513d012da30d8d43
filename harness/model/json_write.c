#include "model/json.h"

#include "base/text.h"

#include <inttypes.h>
#include <string.h>

json_t *json_of_text(const char *text)
{
    json_t *value = json_string(text);
    AUTO_FREE char *repaired = text && !value ? text_repaired_string(text) : NULL;
    return value ? value : json_string(repaired);
}

static void set_text(json_t *object, const char *key, const char *text)
{
    json_object_set_new_nocheck(object, key, json_of_text(text));
}

static void set_number(json_t *object, const char *key, int64_t number)
{
    json_object_set_new_nocheck(object, key, json_integer(number));
}

static void set_flag(json_t *object, const char *key, bool is_set)
{
    if (is_set)
        json_object_set_new_nocheck(object, key, json_true());
}

static void set_digest(json_t *object, const char *key, uint64_t digest)
{
    json_object_set_new_nocheck(object, key, json_sprintf("%016" PRIx64, digest));
}

json_t *json_of_strings(const struct string_list *list)
{
    json_t *array = json_array();
    for (size_t i = 0; i < list->count; i++)
        json_array_append_new(array, json_string(list->items[i]));
    return array;
}

static void set_labels(json_t *object, const struct string_list *labels)
{
    if (labels && labels->count > 0)
        json_object_set_new(object, "labels", json_of_strings(labels));
}

static int add_chunk(const char *chunk, size_t length, void *buffer)
{
    buffer_add(buffer, chunk, length);
    return 0;
}

void json_add_owned(struct buffer *out, json_t *value)
{
    json_dump_callback(value, add_chunk, out, JSON_ENCODE_ANY);
    json_decref(value);
}

json_t *run_summary_to_json(const struct run_summary *run)
{
    json_t *object = json_object(), *shard = json_null();
    set_text(object, "started", run->started);
    set_number(object, "jobs", run->jobs);
    set_text(object, "isolate", isolation_names[run->isolate]);
    json_object_set_new(object, "seed", run->shuffled ? json_integer(run->seed) : json_null());
    if (run->shard.total > 0) {
        shard = json_object();
        set_number(shard, "index", run->shard.index);
        set_number(shard, "total", run->shard.total);
        set_digest(shard, "plan_digest", run->shard.plan_digest);
        if (run->shard.timings_digest)
            set_digest(shard, "timings_digest", run->shard.timings_digest);
    }
    json_object_set_new(object, "shard", shard);
    set_flag(object, "only_failed", run->only_failed);
    if (run->only_changed)
        set_number(object, "unchanged", (int64_t)run->unchanged);
    set_flag(object, "fail_flaky", run->fail_flaky);
    set_number(object, "duration_us", run->duration_us);
    json_object_set_new(object, "finished", json_boolean(run->finished));
    return object;
}

json_t *suite_summary_to_json(const struct suite_summary *suite)
{
    json_t *object = json_object();
    set_text(object, "suite", suite->suite);
    set_text(object, "framework", suite->framework);
    set_text(object, "program", suite->program);
    set_text(object, "isolate", isolation_names[suite->isolate]);
    set_text(object, "fallback", suite->fallback);
    set_flag(object, "linked", suite->linked);
    if (suite->run > 0)
        set_number(object, "run", suite->run);
    set_number(object, "slot", suite->slot);
    set_number(object, "start_us", suite->start_us);
    set_number(object, "startup_us", suite->startup_us);
    set_number(object, "listed", (int64_t)suite->listed);
    set_digest(object, "list_digest", suite->list_digest);
    set_number(object, "selected", (int64_t)suite->selected);
    set_digest(object, "selected_digest", suite->selected_digest);
    if (suite->unchanged > 0) {
        set_number(object, "unchanged", (int64_t)suite->unchanged);
        set_digest(object, "unchanged_digest", suite->unchanged_digest);
    }
    set_text(object, "output", suite->output);
    return object;
}

json_t *suite_error_to_json(const struct suite_error *error)
{
    return json_pack("{so so}", "suite", json_of_text(error->suite), "message",
                     json_of_text(error->message));
}

json_t *tally_to_json(const struct tally *tally)
{
    json_t *object = json_object();
    for (size_t i = 0; i < STATUS_COUNT; i++)
        set_number(object, status_name((enum status)i), (int64_t)tally->tests[i]);
    return object;
}

static void set_points(json_t *object, const struct point_list *points)
{
    if (points->count == 0)
        return;
    json_t *array = json_array();
    for (size_t i = 0; i < points->count; i++) {
        json_t *point = json_object();
        set_text(point, "name", points->items[i].name);
        set_text(point, "status", status_name(points->items[i].status));
        set_text(point, "message", points->items[i].message);
        json_array_append_new(array, point);
    }
    json_object_set_new(object, "points", array);
}

static void set_steps(json_t *object, const struct step_time_list *steps)
{
    if (steps->count == 0)
        return;
    json_t *array = json_array();
    for (size_t i = 0; i < steps->count; i++) {
        json_t *step = json_object();
        set_number(step, "id", steps->items[i].id);
        set_text(step, "name", steps->items[i].name);
        set_number(step, "duration_us", steps->items[i].duration_us);
        set_flag(step, "shared", steps->items[i].is_shared);
        json_array_append_new(array, step);
    }
    json_object_set_new(object, "setup_steps", array);
}

static void set_attempt_details(json_t *object, const struct attempt *attempt)
{
    set_number(object, "start_us", attempt->start_us);
    set_number(object, "duration_us", attempt->duration_us);
    set_number(object, "setup_us", attempt->setup_us);
    if (attempt->shared_setup_us > 0)
        set_number(object, "shared_setup_us", attempt->shared_setup_us);
    set_steps(object, &attempt->steps);
    set_number(object, "cpu_us", attempt->cpu_us);
    set_number(object, "max_rss_kib", attempt->max_rss_kib);
    set_number(object, "slot", attempt->slot);
    if (attempt->signal)
        set_number(object, "signal", attempt->signal);
    set_text(object, "message", attempt->message);
    set_text(object, "location", attempt->location);
    set_text(object, "backtrace", attempt->backtrace);
    set_text(object, "leftovers", attempt->leftovers);
    set_text(object, "output", attempt->output);
    if (attempt->output)
        set_number(object, "output_cut_bytes", attempt->output_cut_bytes);
    set_points(object, &attempt->points);
}

static json_t *named_object(const char *id, const char *suite, const char *name)
{
    json_t *object = json_object();
    set_text(object, "id", id);
    set_text(object, "suite", suite);
    set_text(object, "name", name);
    return object;
}

json_t *result_to_json(const struct result *result)
{
    const struct attempt *main = result_main_attempt(result);
    json_t *object = named_object(result->id, result->suite, result->name);
    set_text(object, "status", status_name(result->status));
    set_labels(object, result->labels);
    if (result->run > 0)
        set_number(object, "run", result->run);
    if (!main)
        return object;
    set_attempt_details(object, main);
    if (result->attempts.count == 1 && main->status == result->status)
        return object;
    json_t *attempts = json_array();
    for (size_t i = 0; i < result->attempts.count; i++) {
        json_t *attempt = json_object();
        set_text(attempt, "status", status_name(result->attempts.items[i].status));
        set_attempt_details(attempt, &result->attempts.items[i]);
        json_array_append_new(attempts, attempt);
    }
    json_object_set_new(object, "attempts", attempts);
    return object;
}

json_t *test_to_json(const struct test *test)
{
    json_t *object = named_object(test->id, test->suite->id, test->name);
    set_labels(object, &test->settings->labels);
    set_text(object, "location", test->location);
    return object;
}
