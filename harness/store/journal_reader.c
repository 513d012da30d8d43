#include "store/journal_reader.h"

#include "model/json.h"

#include <string.h>

/* What has to wait for the end of the journal. */
struct held {
    json_t *unreached; /* Keyed by the ids of programs. */
    json_t *suites;    /* The suites that have finished. */
    json_t *listings;  /* The unfinished suites, by suite and digest. */
    json_t *waiting;   /* For each suite, the names of the tests that have no result yet. */
    json_t *errors;
    json_t *unclosed; /* Keyed by the ids of programs. */
};

static char *listing_key(json_t *suite)
{
    const char *id = json_text_of(suite, "suite"), *digest = json_text_of(suite, "list_digest");
    return xformat("%s %s", digest ? digest : "", id ? id : "");
}

static bool hold_listing(struct held *held, json_t *suite, json_t *names, struct error *error)
{
    const char *id = json_text_of(suite, "suite"), *program = json_text_of(suite, "program");
    AUTO_FREE char *key = listing_key(suite);
    if (!id)
        return error_set(error, "a listing lacks \"suite\"");
    json_object_del(held->unreached, program ? program : id);
    json_object_set(held->listings, key, suite);
    if (!json_object_get(held->waiting, id))
        json_object_set_new(held->waiting, id, json_object());
    json_t *waiting = json_object_get(held->waiting, id);
    for (size_t i = 0; i < json_array_size(names); i++)
        json_object_set_new(waiting, json_string_value(json_array_get(names, i)), json_null());
    return true;
}

static void take_left_out(const struct reading *reading, json_t *suite, json_t *names)
{
    const char *id = json_text_of(suite, "suite");
    for (size_t i = 0; id && reading->visitor->left_out && i < json_array_size(names); i++)
        if (json_is_string(json_array_get(names, i)))
            reading->visitor->left_out(reading->context, id,
                                       json_string_value(json_array_get(names, i)));
}

static bool take_record(struct reading *reading, struct held *held, json_t *record,
                        struct error *error)
{
    json_t *value;
    json_object_clear(held->unclosed);
    if ((value = json_object_get(record, "test"))) {
        if (!reading_take_test(reading, value, error))
            return false;
        json_object_del(json_object_get(held->waiting, json_text_of(value, "suite")),
                        json_text_of(value, "name"));
    } else if ((value = json_object_get(record, "listed"))) {
        take_left_out(reading, value, json_object_get(record, "others"));
        /* If this is the last line, the program's further suites are missing. */
        json_object_set_new(held->unclosed, json_text_of(value, "program"), json_null());
        return hold_listing(held, value, json_object_get(record, "names"), error);
    } else if ((value = json_object_get(record, "suite"))) {
        AUTO_FREE char *key = listing_key(value);
        json_object_del(held->listings, key);
        json_array_append(held->suites, value);
    } else if ((value = json_object_get(record, "error"))) {
        json_array_append(held->errors, value);
    } else if (json_text_of(record, "note")) {
        if (reading->visitor->note)
            reading->visitor->note(reading->context, json_text_of(record, "note"));
    } else if (json_object_get(record, "format")) {
        return error_set(error, "another journal starts here; give each file by itself");
    } else if ((value = json_object_get(record, "run"))) {
        return run_summary_from_json(value, &reading->ending->journal_run, error);
    }
    return true;
}

static bool take_not_run(struct reading *reading, const char *suite, json_t *names,
                         struct error *error)
{
    const char *name;
    json_t *unused;
    json_object_foreach(names, name, unused)
    {
        json_t *record = json_pack("{ss++ssssss}", "id", suite, "::", name, "suite", suite, "name",
                                   name, "status", status_name(STATUS_NOT_RUN));
        bool valid = reading_take_test(reading, record, error);
        json_decref(record);
        if (!valid)
            return false;
    }
    return true;
}

static const char *program_of(json_t *suite)
{
    return json_text_of(suite, json_text_of(suite, "program") ? "program" : "suite");
}

/* A program with tests still waiting is not passed on, since it must exit again after them. */
static void take_unclosed(const struct reading *reading, const struct held *held)
{
    const char *key;
    json_t *value, *quiet = json_object();
    json_object_foreach(held->listings, key, value)
        json_object_set_new(quiet, program_of(value), json_null());
    json_object_foreach(held->listings, key, value)
    {
        if (json_object_size(json_object_get(held->waiting, json_text_of(value, "suite"))) > 0)
            json_object_del(quiet, program_of(value));
    }
    json_object_update(quiet, held->unclosed);
    json_object_foreach(quiet, key, value) reading->visitor->unclosed(reading->context, key);
    json_decref(quiet);
}

static bool take_held(struct reading *reading, const struct held *held, struct error *error)
{
    const char *key;
    json_t *value;
    bool valid = true;
    json_object_foreach(held->waiting, key, value) valid =
        valid && take_not_run(reading, key, value, error);
    json_object_foreach(held->listings, key, value) json_array_append(held->suites, value);
    for (size_t i = 0; valid && i < json_array_size(held->suites); i++)
        valid = reading_take_suite(reading, json_array_get(held->suites, i), error);
    for (size_t i = 0; valid && i < json_array_size(held->errors); i++) {
        json_t *record = json_array_get(held->errors, i);
        valid = reading_take_error(reading, record, error);
        json_object_del(held->unreached, json_text_of(record, "suite"));
    }
    json_object_foreach(held->unreached, key, value) if (reading->visitor->unreached)
        reading->visitor->unreached(reading->context, key);
    if (valid && reading->visitor->unclosed)
        take_unclosed(reading, held);
    return valid;
}

static bool read_records(struct reading *reading, json_t *header, struct held *held,
                         struct error *error)
{
    struct json_stream *stream = &reading->stream;
    struct run_summary *run = &reading->ending->journal_run;
    json_t *programs = json_object_get(header, "programs");
    for (size_t i = 0; i < json_array_size(programs); i++)
        json_object_set_new(held->unreached, json_string_value(json_array_get(programs, i)),
                            json_null());
    bool valid = run_summary_from_json(json_object_get(header, "run"), run, error);
    run->finished = false;
    run->has_suite_arguments = json_is_true(json_object_get(header, "suite_arguments"));
    reading->runs++;
    if (valid && reading->visitor->run)
        reading->visitor->run(reading->context, run);
    /* A machine that lost power may leave zeros where the last lines were. */
    while (valid && json_stream_peek(stream) != EOF && json_stream_peek(stream) != '\0') {
        json_t *record = json_stream_value(stream);
        valid = !record || take_record(reading, held, record, error);
        json_decref(record);
    }
    stream->failed &= !stream->was_cut_short;
    run->duration_us = LARGER(run->duration_us, reading->latest_us);
    reading->ending->complete = run->finished;
    return valid && take_held(reading, held, error);
}

void journal_read_records(struct reading *reading, json_t *header)
{
    struct held held = {.unreached = json_object(),
                        .suites = json_array(),
                        .listings = json_object(),
                        .waiting = json_object(),
                        .errors = json_array(),
                        .unclosed = json_object()};
    struct error error;
    if (!read_records(reading, header, &held, &error))
        json_stream_fail(&reading->stream, "%s", error.message);
    json_decref(held.unreached);
    json_decref(held.suites);
    json_decref(held.listings);
    json_decref(held.waiting);
    json_decref(held.errors);
    json_decref(held.unclosed);
}
