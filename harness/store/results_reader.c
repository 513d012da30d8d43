#include "store/results_reader.h"

#include "model/json.h"
#include "store/journal_reader.h"

#include <string.h>

static bool take_run(struct reading *reading, json_t *record, struct error *error)
{
    struct run_summary run;
    if (!run_summary_from_json(record, &run, error))
        return false;
    reading->runs++;
    if (reading->visitor->run)
        reading->visitor->run(reading->context, &run);
    return true;
}

static record_reader *reader_of(const char *key)
{
    static const struct {
        const char *key;
        record_reader *reader;
    } arrays[] = {{"runs", take_run},
                  {"suites", reading_take_suite},
                  {"errors", reading_take_error},
                  {"tests", reading_take_test}};
    for (size_t i = 0; i < ARRAY_SIZE(arrays); i++)
        if (strcmp(arrays[i].key, key) == 0)
            return arrays[i].reader;
    return NULL;
}

/* A bad record does not end the reading: "format" or "kind" may yet come, and explain it. */
static void read_array(struct reading *reading, record_reader *reader, struct error *bad_record)
{
    struct json_stream *stream = &reading->stream;
    for (size_t i = 0; json_stream_next(stream, "[]", i); i++) {
        struct error error;
        json_t *record = json_stream_value(stream);
        if (record && !*bad_record->message && !reader(reading, record, &error))
            error_set(bad_record, "%s:%zu: %s", stream->file.name, stream->line, error.message);
        json_decref(record);
    }
}

/* Streams the arrays of records, which are left empty in `header`, and keeps all else there. */
static void read_members(struct reading *reading, json_t *header, struct error *bad_record)
{
    struct json_stream *stream = &reading->stream;
    int first = json_stream_peek(stream);
    if (first != '{' && first != EOF)
        json_stream_fail(stream, "expected results in JSON, as --json writes them");
    for (size_t i = 0; json_stream_next(stream, "{}", i); i++) {
        AUTO_FREE char *key = json_stream_key(stream);
        if (!key)
            break;
        bool is_streamed = reader_of(key) && json_stream_peek(stream) == '[';
        if (is_streamed)
            read_array(reading, reader_of(key), bad_record);
        json_object_set_new(header, key, is_streamed ? json_array() : json_stream_value(stream));
    }
}

static bool holds_wanted_findings(const struct reading *reading, const json_t *header)
{
    const char *kind = json_text_of(header, "kind");
    return reading->visitor->findings && kind && strcmp(kind, "findings") == 0;
}

static bool check_header(const struct reading *reading, json_t *header, struct error *error)
{
    const struct json_stream *stream = &reading->stream;
    const char *kind = json_text_of(header, "kind");
    int64_t format = json_amount(json_object_get(header, "format"));
    if (format > JSON_FORMAT)
        return error_set(error,
                         "%s has format %lld, but this harness reads only format %d; upgrade it",
                         stream->file.name, (long long)format, JSON_FORMAT);
    if (kind && strcmp(kind, "results") != 0 && strcmp(kind, "journal") != 0 &&
        !holds_wanted_findings(reading, header))
        return error_set(error, "%s is of the kind \"%s\", not \"results\"", stream->file.name,
                         kind);
    if (stream->failed)
        return error_set(error, "%s", stream->error.message);
    if (kind && format == 0 && json_object_get(header, "format"))
        return error_set(error, "%s: \"format\" must be the number 1, without quotes",
                         stream->file.name);
    return (kind && format > 0) ||
           error_set(error, "%s does not hold harness results: it lacks \"format\" or \"kind\"",
                     stream->file.name);
}

static void end_document(struct reading *reading, json_t *header)
{
    json_t *summary = json_object_get(header, "summary");
    if (json_stream_peek(&reading->stream) != EOF)
        json_stream_fail(&reading->stream, "more follows the results; give each file by itself");
    if (reading->runs == 0 || !json_is_array(json_object_get(header, "tests")))
        json_stream_fail(&reading->stream, "the results lack \"runs\" or \"tests\"");
    reading->ending->complete = json_is_true(json_object_get(header, "complete"));
    AUTO_STRING_LIST unlisted = {0};
    json_add_strings(&unlisted, json_object_get(header, "unlisted"));
    for (size_t i = 0; reading->visitor->unreached && i < unlisted.count; i++)
        reading->visitor->unreached(reading->context, unlisted.items[i]);
    AUTO_STRING_LIST notes = {0};
    json_add_strings(&notes, json_object_get(header, "notes"));
    for (size_t i = 0; reading->visitor->note && i < notes.count; i++)
        reading->visitor->note(reading->context, notes.items[i]);
    for (size_t i = 0; summary && i < STATUS_COUNT; i++)
        reading->ending->summary_differs |=
            (size_t)json_amount(json_object_get(summary, status_name((enum status)i))) !=
            reading->tally.tests[i];
}

static bool read_file(struct reading *reading, json_t *header, struct error *error)
{
    struct error bad_record = {0};
    read_members(reading, header, &bad_record);
    if (!check_header(reading, header, error))
        return false;
    if (*bad_record.message)
        return error_set(error, "%s", bad_record.message);
    if (holds_wanted_findings(reading, header)) {
        reading->visitor->findings(reading->context, header);
        return json_stream_peek(&reading->stream) == EOF ||
               error_set(error, "%s: more follows the findings; give each file by itself",
                         reading->stream.file.name);
    }
    reading->ending->is_journal = strcmp(json_text_of(header, "kind"), "journal") == 0;
    if (reading->ending->is_journal)
        journal_read_records(reading, header);
    else
        end_document(reading, header);
    if (reading->highest_run >= reading->runs)
        json_stream_fail(&reading->stream, "\"runs\" has no entry %u", reading->highest_run);
    return !reading->stream.failed || error_set(error, "%s", reading->stream.error.message);
}

static bool read_and_close(struct reading *reading, struct error *error)
{
    json_t *header = json_object();
    *reading->ending = (struct results_ending){0};
    bool valid = read_file(reading, header, error);
    json_stream_close(&reading->stream);
    json_decref(header);
    return valid;
}

bool results_read(const char *path, const struct results_visitor *visitor, void *context,
                  struct results_ending *ending, struct error *error)
{
    struct reading reading = {.visitor = visitor,
                              .context = context,
                              .ending = ending ? ending : &(struct results_ending){0}};
    json_stream_open(&reading.stream, path);
    return read_and_close(&reading, error);
}

bool results_read_text(const char *name, const char *text, const struct results_visitor *visitor,
                       void *context, struct error *error)
{
    struct reading reading = {
        .visitor = visitor, .context = context, .ending = &(struct results_ending){0}};
    json_stream_open_text(&reading.stream, name, text);
    return read_and_close(&reading, error);
}
