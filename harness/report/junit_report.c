/* JUnit XML as Jenkins and GitLab read it. */
#include "base/clock.h"
#include "base/path.h"
#include "base/text.h"
#include "report/report.h"

#include <inttypes.h>
#include <libxml/xmlwriter.h>
#include <stdlib.h>
#include <string.h>

enum {
    HEADLINE_BYTES = 500,
    TEXT_BYTES = 2 << 20 /* Escaped, that stays below the 10 MB at which parsers give up. */
};

/* Where the test cases of one suite go. */
struct suite_writer {
    xmlTextWriter *xml;
    char *class;
    char *file;          /* NULL to leave out that attribute. */
    bool is_source_file; /* Its tests are written in `file`. */
};

static void start(xmlTextWriter *xml, const char *name)
{
    xmlTextWriterStartElement(xml, BAD_CAST name);
}

static void write_attribute(xmlTextWriter *xml, const char *name, const char *value)
{
    AUTO_BUFFER text = {0};
    text_add_printable(&text, value);
    xmlTextWriterWriteAttribute(xml, BAD_CAST name, BAD_CAST buffer_text(&text));
}

static void write_count(xmlTextWriter *xml, const char *name, size_t count)
{
    AUTO_FREE char *text = xformat("%zu", count);
    write_attribute(xml, name, text);
}

static void write_time(xmlTextWriter *xml, int64_t microseconds)
{
    microseconds = LARGER(microseconds, 0);
    AUTO_FREE char *text =
        xformat("%" PRId64 ".%06" PRId64, microseconds / SECOND_US, microseconds % SECOND_US);
    write_attribute(xml, "time", text);
}

/* For the totals. Older versions of the schema allow them three decimals at most. */
static void write_total_time(xmlTextWriter *xml, double microseconds)
{
    AUTO_FREE char *text = xformat("%.3f", LARGER(microseconds, 0) / SECOND_US);
    write_attribute(xml, "time", text);
}

static void write_text(xmlTextWriter *xml, const char *text)
{
    AUTO_BUFFER shortened = {0};
    AUTO_BUFFER printable = {0};
    report_add_shortened(&shortened, text, TEXT_BYTES);
    text_add_printable(&printable, buffer_text(&shortened));
    if (printable.length > 0)
        xmlTextWriterWriteString(xml, BAD_CAST printable.data);
}

static void write_text_element(xmlTextWriter *xml, const char *name, const char *text)
{
    if (!text || !*text)
        return;
    start(xml, name);
    write_text(xml, text);
    xmlTextWriterEndElement(xml);
}

static void start_outcome(xmlTextWriter *xml, const char *element, const char *type,
                          const char *message)
{
    AUTO_BUFFER headline = {0};
    report_add_shortened(&headline, message ? message : type, HEADLINE_BYTES);
    start(xml, element);
    write_attribute(xml, "type", type);
    write_attribute(xml, "message", buffer_text(&headline));
}

/* Jenkins takes what follows the last dot for the class, and the rest for its package. */
static char *class_of(const char *suite)
{
    const char *start = suite + (*suite == '/');
    if (!strchr(suite, '.'))
        return xstrdup(suite);
    char *class =
        xstrndup(start, strlen(start) - (text_ends_with(start, ".py") ? strlen(".py") : 0));
    bool is_path = true;
    for (char *at = class; *at; at++) {
        is_path &= *at != '@';
        if (*at == '.')
            *at = '_';
        else if (*at == '/' && is_path)
            *at = '.';
    }
    return class;
}

/* The suite's id without the name that a build system gave it. GitLab links to this file, but
 * Jenkins's xUnit plugin refuses a report that has the attribute. */
static char *file_of(const char *suite, bool is_source_file)
{
    size_t length = is_source_file ? strlen(suite) : strcspn(suite, "@");
    return getenv("JENKINS_URL") ? NULL : length > 0 ? xstrndup(suite, length) : xstrdup(".");
}

/* The file of "file:line", if that is below the working directory. Else NULL. */
static char *source_at(const char *location)
{
    const char *colon = location ? strrchr(location, ':') : NULL;
    AUTO_FREE char *file = colon ? xstrndup(location, (size_t)(colon - location)) : NULL;
    AUTO_FREE char *real = file ? realpath(file, NULL) : NULL;
    AUTO_FREE char *here = real ? realpath(".", NULL) : NULL;
    return here && path_is_within(here, real) ? path_from(here, real) : NULL;
}

static void start_case(const struct suite_writer *suite, const char *name,
                       const struct attempt *attempt)
{
    AUTO_FREE char *source = suite->is_source_file ? NULL : source_at(attempt->location);
    start(suite->xml, "testcase");
    write_attribute(suite->xml, "classname", suite->class);
    write_attribute(suite->xml, "name", name);
    write_time(suite->xml, attempt->duration_us);
    if (suite->file)
        write_attribute(suite->xml, "file", source ? source : suite->file);
}

static void write_outcome(xmlTextWriter *xml, enum status status, const struct attempt *attempt)
{
    AUTO_BUFFER explanation = {0};
    if (status == STATUS_PASSED || status == STATUS_FLAKY)
        return;
    const char *failure = status == STATUS_FAILED ? "failure" : "error";
    start_outcome(xml, status_is_failure(status) ? failure : "skipped", status_name(status),
                  attempt->message);
    if (status_is_failure(status))
        report_add_explanation(&explanation, attempt);
    write_text(xml, buffer_text(&explanation));
    xmlTextWriterEndElement(xml);
}

/* A failed attempt that is not the test's outcome, as Maven Surefire writes it. */
static void write_rerun(xmlTextWriter *xml, bool flaky, const struct attempt *attempt)
{
    static const char *const elements[2][2] = {{"rerunError", "rerunFailure"},
                                               {"flakyError", "flakyFailure"}};
    AUTO_BUFFER explanation = {0};
    report_add_explanation(&explanation, attempt);
    start_outcome(xml, elements[flaky][attempt->status == STATUS_FAILED],
                  status_name(attempt->status), attempt->message);
    write_text_element(xml, "stackTrace", explanation.data);
    write_text_element(xml, "system-out", attempt->output);
    xmlTextWriterEndElement(xml);
}

/* Those of the attempt that decided, so that a point fails only in a test that has failed. */
static const struct point_list *points_of(const struct result *result)
{
    static const struct point_list none;
    if (result->attempts.count == 0)
        return &none;
    return result->status == STATUS_FLAKY
               ? &result->attempts.items[result->attempts.count - 1].points
               : &result_main_attempt(result)->points;
}

static enum status point_status(const struct result *result, const struct point *point)
{
    bool is_excused = status_is_failure(point->status) && !status_is_failure(result->status);
    return is_excused ? STATUS_XFAILED : point->status;
}

/* The names are numbered, since GitLab shows only one of the test cases that share a name. */
static void write_points(const struct suite_writer *suite, const struct result *result)
{
    const struct point_list *points = points_of(result);
    for (size_t i = 0; i < points->count; i++) {
        const struct point *point = &points->items[i];
        const struct attempt attempt = {.message = point->message};
        AUTO_FREE char *name = xformat("%s/%zu %s", result->name, i + 1, point->name);
        start_case(suite, name, &attempt);
        write_outcome(suite->xml, point_status(result, point), &attempt);
        xmlTextWriterEndElement(suite->xml);
    }
}

static void count_points(void *context, const struct result *result)
{
    struct tally *tally = context;
    const struct point_list *points = points_of(result);
    for (size_t i = 0; i < points->count; i++)
        tally->tests[point_status(result, &points->items[i])]++;
}

static void count_cases(const struct results *results, const struct result_row *row,
                        struct tally *tally)
{
    tally->tests[row->status]++;
    if (row->has_points)
        results_visit(results, row, count_points, tally);
}

static void write_test(void *context, const struct result *result)
{
    const struct suite_writer *suite = context;
    xmlTextWriter *xml = suite->xml;
    static const struct attempt none;
    const struct attempt *main = result->attempts.count > 0 ? result_main_attempt(result) : &none;
    bool flaky = result->status == STATUS_FLAKY;
    start_case(suite, result->name, main);
    write_outcome(xml, result->status, main);
    for (size_t i = 0; i < result->attempts.count; i++) {
        const struct attempt *attempt = &result->attempts.items[i];
        if (status_is_failure(attempt->status) && (flaky || attempt != main))
            write_rerun(xml, flaky, attempt);
    }
    if (!flaky)
        write_text_element(xml, "system-out", main->output);
    xmlTextWriterEndElement(xml);
    write_points(suite, result);
}

static void write_counts(xmlTextWriter *xml, const char *name, const struct tally *tally)
{
    write_attribute(xml, "name", name);
    write_count(xml, "tests", tally_tests(tally) + tally->errors);
    write_count(xml, "failures", tally->tests[STATUS_FAILED]);
    write_count(xml, "errors", tally_failed(tally) - tally->tests[STATUS_FAILED]);
}

/* Readers look at test cases alone, so an error outside any test has to be one. */
static void write_error_case(const struct suite_writer *suite, size_t index, const char *message)
{
    AUTO_FREE char *name = index == 0 ? xstrdup("(error)") : xformat("(error %zu)", index + 1);
    xmlTextWriter *xml = suite->xml;
    start_case(suite, name, &(struct attempt){0});
    start_outcome(xml, "error", "error", message);
    write_text(xml, message);
    xmlTextWriterEndElement(xml);
    xmlTextWriterEndElement(xml);
}

/* How many of the sorted tests and errors have been written. */
struct position {
    size_t test, error;
};

static const char *next_suite(const struct results *results, struct position at)
{
    const char *tested =
        at.test < results->tests.count ? results->tests.items[at.test].suite : NULL;
    if (at.error == results->errors.count)
        return tested;
    const char *broken = results->errors.items[at.error].suite;
    return tested && strcmp(tested, broken) < 0 ? tested : broken;
}

static int compare_with_suite(const void *id, const void *summary)
{
    return strcmp(id, ((const struct suite_summary *)summary)->suite);
}

/* A suite that is not a program of its own is a file that a program has collected. */
static bool is_source_file(const struct results *results, const char *suite)
{
    const struct suite_summary *summary =
        results->suites.count == 0 ? NULL
                                   : bsearch(suite, results->suites.items, results->suites.count,
                                             sizeof *summary, compare_with_suite);
    return summary && summary->program;
}

static struct position write_suite(xmlTextWriter *xml, const struct results *results,
                                   const char *suite, struct position from)
{
    const struct result_row *tests = results->tests.items;
    const struct suite_error *errors = results->errors.items;
    struct position to = from;
    struct tally tally = {0};
    double duration_us = 0;
    for (; to.test < results->tests.count && strcmp(tests[to.test].suite, suite) == 0; to.test++) {
        count_cases(results, &tests[to.test], &tally);
        duration_us += (double)(tests[to.test].duration_us + tests[to.test].shared_setup_us);
    }
    for (; to.error < results->errors.count && strcmp(errors[to.error].suite, suite) == 0;
         to.error++)
        tally.errors++;
    bool is_source = is_source_file(results, suite);
    AUTO_FREE char *class = class_of(suite), *file = file_of(suite, is_source);
    struct suite_writer writer = {xml, class, file, is_source};
    start(xml, "testsuite");
    write_counts(xml, suite, &tally);
    write_count(xml, "skipped", tally_skipped(&tally));
    write_total_time(xml, duration_us);
    for (size_t i = from.error; i < to.error; i++)
        write_error_case(&writer, i - from.error, errors[i].message);
    for (size_t i = from.test; i < to.test; i++)
        results_visit(results, &tests[i], write_test, &writer);
    xmlTextWriterEndElement(xml);
    return to;
}

static void write_problem(xmlTextWriter *xml, const struct report *report)
{
    AUTO_BUFFER text = {0};
    buffer_add_text(&text, report->problem);
    for (size_t i = 0; i < report->notices->count; i++)
        buffer_format(&text, "\n%s", report->notices->items[i]);
    start(xml, "testsuite");
    write_counts(xml, "(run)", &(struct tally){.errors = 1});
    write_error_case(&(struct suite_writer){xml, "(run)"}, 0, text.data);
    xmlTextWriterEndElement(xml);
}

/* The schemas allow text only in a suite or a case, and a case would change the counts. */
static void write_notes(xmlTextWriter *xml, const struct string_list *notes)
{
    AUTO_BUFFER text = {0};
    for (size_t i = 0; i < notes->count; i++)
        buffer_format(&text, "note: %s\n", notes->items[i]);
    start(xml, "testsuite");
    write_counts(xml, "(notes)", &(struct tally){0});
    write_count(xml, "skipped", 0);
    write_total_time(xml, 0);
    write_text_element(xml, "system-out", text.data);
    xmlTextWriterEndElement(xml);
}

/* Never fails, or libxml2 would print a message of its own. The stream remembers its faults. */
static int write_chunk(void *stream, const char *chunk, int length)
{
    fwrite(chunk, 1, (size_t)length, stream);
    return length;
}

void junit_report_write(const void *content, FILE *stream)
{
    const struct report *report = content;
    const struct results *results = report->results;
    struct tally tally = {.errors = results->tally.errors + (report->problem != NULL)};
    struct position at = {0};
    for (size_t i = 0; i < results->tests.count; i++)
        count_cases(results, &results->tests.items[i], &tally);
    xmlTextWriter *xml = xmlNewTextWriter(xmlOutputBufferCreateIO(write_chunk, NULL, stream, NULL));
    xmlTextWriterSetIndent(xml, 1);
    xmlTextWriterStartDocument(xml, NULL, "UTF-8", NULL);
    start(xml, "testsuites");
    write_counts(xml, "harness", &tally);
    write_total_time(xml, (double)results_duration_us(results));
    if (report->problem)
        write_problem(xml, report);
    for (const char *suite; (suite = next_suite(results, at));)
        at = write_suite(xml, results, suite, at);
    if (results->notes.count > 0)
        write_notes(xml, &results->notes);
    xmlTextWriterEndDocument(xml);
    xmlFreeTextWriter(xml);
}
