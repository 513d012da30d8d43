/* The results document, with each record on a line of its own so that it streams and diffs well. */
#include "model/json.h"
#include "report/report.h"

static void write_value(json_t *value, FILE *stream)
{
    json_dumpf(value, stream, JSON_ENCODE_ANY);
    json_decref(value);
}

static void start_item(size_t index, FILE *stream)
{
    fputs(index == 0 ? "\n    " : ",\n    ", stream);
}

static void end_array(size_t count, FILE *stream)
{
    fputs(count == 0 ? "]" : "\n  ]", stream);
}

void json_report_write(const void *content, FILE *stream)
{
    const struct results *results = ((const struct report *)content)->results;
    AUTO_BUFFER line = {0};
    fprintf(stream, "{\n  \"format\": %d,\n  \"kind\": \"%s\",\n  \"complete\": %s,\n  \"runs\": [",
            JSON_FORMAT, results->is_list ? "list" : "results",
            results->complete ? "true" : "false");
    for (size_t i = 0; i < results->runs.count; i++) {
        start_item(i, stream);
        write_value(run_summary_to_json(&results->runs.items[i]), stream);
    }
    end_array(results->runs.count, stream);
    fputs(",\n  \"suites\": [", stream);
    for (size_t i = 0; i < results->suites.count; i++) {
        start_item(i, stream);
        write_value(suite_summary_to_json(&results->suites.items[i]), stream);
    }
    end_array(results->suites.count, stream);
    if (!results->is_list) {
        fputs(",\n  \"summary\": ", stream);
        write_value(tally_to_json(&results->tally), stream);
    }
    fputs(",\n  \"errors\": [", stream);
    for (size_t i = 0; i < results->errors.count; i++) {
        start_item(i, stream);
        write_value(suite_error_to_json(&results->errors.items[i]), stream);
    }
    end_array(results->errors.count, stream);
    if (results->unlisted.count > 0) {
        fputs(",\n  \"unlisted\": ", stream);
        write_value(json_of_strings(&results->unlisted), stream);
    }
    if (results->notes.count > 0) {
        fputs(",\n  \"notes\": [", stream);
        for (size_t i = 0; i < results->notes.count; i++) {
            start_item(i, stream);
            write_value(json_string(results->notes.items[i]), stream);
        }
        end_array(results->notes.count, stream);
    }
    fputs(",\n  \"tests\": [", stream);
    for (size_t i = 0; i < results->tests.count; i++) {
        start_item(i, stream);
        buffer_set_length(&line, 0);
        results_load_json(results, &results->tests.items[i], &line);
        fputs(buffer_text(&line), stream);
    }
    end_array(results->tests.count, stream);
    fputs("\n}\n", stream);
}
