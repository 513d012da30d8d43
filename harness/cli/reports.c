#include "cli/reports.h"

#include "base/file.h"
#include "base/path.h"
#include "cli/command.h"
#include "report/annotations.h"
#include "report/report.h"

#include <stdlib.h>
#include <string.h>

#define AT(field) .offset = offsetof(struct reports, field)
#define JSON_OPTION                                                               \
    {                                                                             \
        "json", "FILE", "write JSON; - is standard output", OPTION_TEXT, AT(json) \
    }

const struct option json_report_options[] = {JSON_OPTION, {0}};
const struct option report_options[] = {
    JSON_OPTION,
    {"junit", "FILE", "write JUnit XML", OPTION_TEXT, AT(junit)},
    {"tap", "FILE", "write TAP", OPTION_TEXT, AT(tap)},
    {"html", "FILE", "write a page with search and a timeline", OPTION_TEXT, AT(html)},
    {"events", "FILE", "write JSON Lines as things happen", OPTION_TEXT, AT(events)},
    {"slowest", "N", "print the N slowest tests", OPTION_COUNT, AT(slowest), 1, MAX_TESTS},
    {0},
};

static void write_json(const struct report *report, FILE *stream)
{
    json_report_write(report->results, stream);
}

static const struct form {
    size_t offset;
    report_form *write; /* NULL if it is written live. */
} forms[] = {
    {AT(json), write_json},      {AT(junit), junit_report_write},
    {AT(tap), tap_report_write}, {AT(html), html_report_write},
    {AT(events), NULL},
};

static const char *path_of(const struct reports *reports, size_t form)
{
    return *(const char *const *)((const char *)reports + forms[form].offset);
}

/* The same for all spellings of a path. */
static char *destination(const char *path)
{
    if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0 ||
        strcmp(path, "/dev/fd/1") == 0)
        return xstrdup("-");
    char *target = realpath(path, NULL);
    return target ? target : path_absolute(path);
}

static size_t count_going_to(const struct reports *reports, const char *path)
{
    AUTO_FREE char *wanted = destination(path);
    size_t count = 0;
    for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
        AUTO_FREE char *other = path_of(reports, i) ? destination(path_of(reports, i)) : NULL;
        count += other && strcmp(other, wanted) == 0;
    }
    return count;
}

bool reports_wanted(const struct reports *reports)
{
    for (size_t i = 0; i < ARRAY_SIZE(forms); i++)
        if (path_of(reports, i))
            return true;
    return reports->slowest > 0 || reports->step_summary;
}

FILE *reports_console_stream(const struct reports *reports)
{
    return count_going_to(reports, "-") > 0 ? stderr : stdout;
}

bool reports_check(const struct reports *reports, struct error *error)
{
    for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
        const char *path = path_of(reports, i);
        if (!path || strcmp(path, "/dev/null") == 0)
            continue;
        if (!*path)
            return error_set(error, "a report's file name is empty");
        if (count_going_to(reports, path) > 1)
            return error_set(error, "two reports cannot both be written to %s", path);
        if (!new_file_check(path, error))
            return false;
    }
    return true;
}

bool reports_open(struct reports *reports, struct error *error)
{
    const char *step_summary = getenv("GITHUB_STEP_SUMMARY");
    if (on_github_actions() && step_summary && *step_summary)
        reports->step_summary = step_summary;
    return reports_check(reports, error) &&
           (!reports->events || event_stream_open(&reports->event_stream, reports->events, error));
}

void reports_follow(struct reports *reports, const struct event *event)
{
    event_stream_follow(&reports->event_stream, event);
    if (event->kind == EVENT_NOTICE)
        string_list_add(&reports->notices, event->text);
}

static bool write_file(const char *path, report_form *write, const struct report *report)
{
    struct new_file file;
    struct error error;
    if (!path || !write)
        return true;
    if (new_file_open(&file, path, &error)) {
        write(report, file.stream);
        if (new_file_commit(&file, &error))
            return true;
    }
    command_fail(&error);
    return false;
}

bool reports_write(const struct reports *reports, struct results *results)
{
    results_sort(results);
    return write_file(reports->json, write_json, &(struct report){results});
}

/* Nobody asked for it, so losing it does not fail the run: a container may not see the file. */
static void append_step_summary(const char *path, const struct report *report)
{
    struct error error;
    FILE *stream = fopen(path, "ae");
    if (stream) {
        step_summary_write(report, stream);
        bool written = !ferror(stream);
        if (fclose(stream) == 0 && written)
            return;
    }
    error_set_errno(&error, "cannot add to the step summary %s", path);
    command_fail(&error);
}

int reports_finish(struct reports *reports, struct results *results, int status)
{
    struct error error;
    results_sort(results);
    AUTO_FREE char *problem = report_problem(results, status);
    struct report report = {results, &reports->notices, problem};
    for (size_t i = 0; i < ARRAY_SIZE(forms); i++)
        if (!write_file(path_of(reports, i), forms[i].write, &report))
            status = LARGER(status, EXIT_NO_ANSWER);
    if (!event_stream_finish(&reports->event_stream, results, status, &error)) {
        command_fail(&error);
        status = LARGER(status, EXIT_NO_ANSWER);
    }
    if (reports->step_summary)
        append_step_summary(reports->step_summary, &report);
    if (reports->slowest > 0)
        slowest_print(results, reports->slowest, reports_console_stream(reports));
    return status;
}

void reports_close(struct reports *reports)
{
    event_stream_close(&reports->event_stream);
    string_list_release(&reports->notices);
}
