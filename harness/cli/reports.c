#include "cli/reports.h"

#include "base/file.h"
#include "cli/command.h"

#include <string.h>

#define AT(field) .offset = offsetof(struct reports, field)
#define JSON_OPTION                                                               \
    {                                                                             \
        "json", "FILE", "write JSON; - is standard output", OPTION_TEXT, AT(json) \
    }

const struct option json_report_options[] = {JSON_OPTION, {0}};
const struct option report_options[] = {JSON_OPTION, {0}};

static const struct form {
    size_t offset;
    report_writer *write;
} forms[] = {
    {AT(json), json_report_write},
};

static const char *path_of(const struct reports *reports, size_t form)
{
    return *(const char *const *)((const char *)reports + forms[form].offset);
}

static size_t count_going_to(const struct reports *reports, const char *path)
{
    size_t count = 0;
    for (size_t i = 0; i < ARRAY_SIZE(forms); i++)
        count += path_of(reports, i) && (!path || strcmp(path_of(reports, i), path) == 0);
    return count;
}

bool reports_wanted(const struct reports *reports)
{
    return count_going_to(reports, NULL) > 0;
}

FILE *reports_console_stream(const struct reports *reports)
{
    return count_going_to(reports, "-") > 0 ? stderr : stdout;
}

bool reports_check(const struct reports *reports, struct error *error)
{
    for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
        const char *path = path_of(reports, i);
        if (path && !*path)
            return error_set(error, "a report's file name is empty");
        if (path && count_going_to(reports, path) > 1)
            return error_set(error, "two reports cannot both be written to %s", path);
        if (path && !new_file_check(path, error))
            return false;
    }
    return true;
}

bool reports_write(const struct reports *reports, struct results *results)
{
    bool all_written = true;
    results_sort(results);
    for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
        struct new_file file;
        struct error error;
        if (!path_of(reports, i))
            continue;
        bool opened = new_file_open(&file, path_of(reports, i), &error);
        if (opened)
            forms[i].write(results, file.stream);
        if (!opened || !new_file_commit(&file, &error)) {
            command_fail(&error);
            all_written = false;
        }
    }
    return all_written;
}

bool reports_open(struct reports *reports, struct error *error)
{
    return reports_check(reports, error);
}

void reports_follow(struct reports *reports, const struct event *event)
{
    (void)reports, (void)event;
}

int reports_finish(struct reports *reports, struct results *results, int status)
{
    return reports_write(reports, results) ? status : LARGER(status, EXIT_NO_ANSWER);
}

void reports_close(struct reports *reports)
{
    *reports = (struct reports){0};
}
