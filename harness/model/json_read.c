#include "model/json.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LARGEST_NUMBER 1e15 /* Exact as a double, and far from overflow when summed. */

enum {
    MOST_STEPS = 32 /* No run shares more, and a split into shards recurses through them. */
};

void json_add_strings(struct string_list *list, const json_t *array)
{
    for (size_t i = 0; i < json_array_size(array); i++)
        if (json_is_string(json_array_get(array, i)))
            string_list_add(list, json_string_value(json_array_get(array, i)));
}

const char *json_text_of(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static char *copy_of(json_t *object, const char *key)
{
    return xstrdup_optional(json_text_of(object, key));
}

/* Other tools may have rewritten 1000 as 1e3 or 1000.0. */
int64_t json_amount(json_t *value)
{
    double number = json_number_value(value);
    return (int64_t)LARGER(SMALLER(number, LARGEST_NUMBER), 0);
}

static int64_t number_of(json_t *object, const char *key)
{
    return json_amount(json_object_get(object, key));
}

static unsigned count_of(json_t *object, const char *key)
{
    return (unsigned)SMALLER(number_of(object, key), UINT_MAX);
}

static uint64_t digest_of(json_t *object, const char *key)
{
    return json_text_of(object, key) ? strtoull(json_text_of(object, key), NULL, 16) : 0;
}

static bool read_isolation(json_t *object, enum isolation *isolation, struct error *error)
{
    const char *name = json_text_of(object, "isolate");
    return !name || choice_parse(isolation_names, name, isolation) ||
           error_set(error, "\"isolate\" has the unknown value \"%s\"", name);
}

static bool read_status(json_t *object, enum status *status, struct error *error)
{
    const char *name = json_text_of(object, "status");
    if (!name)
        return error_set(error, "a test has no \"status\"");
    return status_parse(name, status) || error_set(error, "\"%s\" is not a status", name);
}

bool run_summary_from_json(json_t *json, struct run_summary *run, struct error *error)
{
    json_t *shard = json_object_get(json, "shard");
    if (!json_is_object(json))
        return error_set(error, "an entry of \"runs\" is not an object");
    *run = (struct run_summary){
        .jobs = count_of(json, "jobs"),
        .shuffled = json_is_number(json_object_get(json, "seed")),
        .seed = count_of(json, "seed"),
        .shard = {count_of(shard, "index"), count_of(shard, "total"),
                  digest_of(shard, "plan_digest"), digest_of(shard, "timings_digest")},
        .only_failed = json_is_true(json_object_get(json, "only_failed")),
        .only_changed = json_object_get(json, "unchanged") != NULL,
        .unchanged = count_of(json, "unchanged"),
        .fail_flaky = json_is_true(json_object_get(json, "fail_flaky")),
        .duration_us = number_of(json, "duration_us"),
        .finished = !json_is_false(json_object_get(json, "finished")),
    };
    const char *started = json_text_of(json, "started");
    snprintf(run->started, sizeof run->started, "%s", started ? started : "");
    if (run->shard.total > MAX_SHARDS)
        return error_set(error, "it has more shards than the limit of %d", MAX_SHARDS);
    if (json_is_object(shard) && (run->shard.index < 1 || run->shard.index > run->shard.total))
        return error_set(error, "there is no shard %u/%u", run->shard.index, run->shard.total);
    return read_isolation(json, &run->isolate, error);
}

bool suite_summary_from_json(json_t *json, struct suite_summary *suite, struct error *error)
{
    enum isolation isolation = ISOLATE_FORK;
    if (!json_text_of(json, "suite") || !json_text_of(json, "framework"))
        return error_set(error, "an entry of \"suites\" lacks \"suite\" or \"framework\"");
    if (!read_isolation(json, &isolation, error))
        return false;
    bool is_filtered = json_object_get(json, "selected") != NULL;
    *suite = (struct suite_summary){
        .suite = copy_of(json, "suite"),
        .framework = copy_of(json, "framework"),
        .program = copy_of(json, "program"),
        .isolate = isolation,
        .fallback = copy_of(json, "fallback"),
        .output = copy_of(json, "output"),
        .linked = json_is_true(json_object_get(json, "linked")),
        .run = count_of(json, "run"),
        .slot = count_of(json, "slot"),
        .start_us = number_of(json, "start_us"),
        .startup_us = number_of(json, "startup_us"),
        .listed = count_of(json, "listed"),
        .list_digest = digest_of(json, "list_digest"),
        .selected = count_of(json, is_filtered ? "selected" : "listed"),
        .selected_digest = digest_of(json, is_filtered ? "selected_digest" : "list_digest"),
        .unchanged = count_of(json, "unchanged"),
        .unchanged_digest = digest_of(json, "unchanged_digest"),
    };
    return true;
}

static struct step_time_list steps_of(json_t *array)
{
    struct step_time_list steps = {0};
    for (size_t i = 0; i < SMALLER(json_array_size(array), MOST_STEPS); i++) {
        json_t *step = json_array_get(array, i);
        if (json_text_of(step, "name"))
            ARRAY_PUSH(&steps, (struct step_time){count_of(step, "id"), copy_of(step, "name"),
                                                  number_of(step, "duration_us"),
                                                  json_is_true(json_object_get(step, "shared"))});
    }
    return steps;
}

static bool add_attempt(json_t *json, struct result *result, struct error *error)
{
    struct attempt attempt = {
        .start_us = number_of(json, "start_us"),
        .duration_us = number_of(json, "duration_us"),
        .setup_us = number_of(json, "setup_us"),
        .shared_setup_us = number_of(json, "shared_setup_us"),
        .steps = steps_of(json_object_get(json, "setup_steps")),
        .cpu_us = number_of(json, "cpu_us"),
        .max_rss_kib = number_of(json, "max_rss_kib"),
        .slot = count_of(json, "slot"),
        .signal = (int)SMALLER(number_of(json, "signal"), INT_MAX),
        .message = copy_of(json, "message"),
        .location = copy_of(json, "location"),
        .output = copy_of(json, "output"),
        .output_cut_bytes = number_of(json, "output_cut_bytes"),
        .backtrace = copy_of(json, "backtrace"),
        .leftovers = copy_of(json, "leftovers"),
    };
    json_t *points = json_object_get(json, "points");
    bool valid = read_status(json, &attempt.status, error);
    for (size_t i = 0; valid && i < json_array_size(points); i++) {
        json_t *entry = json_array_get(points, i);
        const char *name = json_text_of(entry, "name");
        struct point point = {xstrdup(name ? name : ""), copy_of(entry, "message"), STATUS_FAILED};
        valid = read_status(entry, &point.status, error);
        ARRAY_PUSH(&attempt.points, point);
    }
    ARRAY_PUSH(&result->attempts, attempt);
    return valid;
}

bool result_from_json(json_t *json, struct result *result, struct string_list *labels,
                      struct error *error)
{
    json_t *attempts = json_object_get(json, "attempts");

    *result = (struct result){.id = json_text_of(json, "id"),
                              .suite = json_text_of(json, "suite"),
                              .name = json_text_of(json, "name"),
                              .labels = labels,
                              .run = count_of(json, "run")};
    if (!result->id || !result->suite || !result->name)
        return error_set(error, "a test lacks \"id\", \"suite\" or \"name\"");
    bool valid = read_status(json, &result->status, error);
    for (size_t i = 0; valid && i < json_array_size(attempts); i++)
        valid = add_attempt(json_array_get(attempts, i), result, error);
    bool has_run = result->status != STATUS_NOT_RUN || json_object_get(json, "start_us");
    if (valid && result->attempts.count == 0 && has_run)
        valid = add_attempt(json, result, error);
    if (!valid) {
        result_release(result);
        return error_set(error, "%s: %s", result->id, error->message);
    }
    json_add_strings(labels, json_object_get(json, "labels"));
    return true;
}
