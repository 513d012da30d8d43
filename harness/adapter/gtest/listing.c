/* Listing a GoogleTest program. The agent does that from inside. Without it, harness depends on
 * GoogleTest's flags and report, so two trial starts first check that main leaves those alone. */
#include "adapter/gtest/gtest.h"

#include "adapter/records.h"
#include "agent/gtest/protocol.h"
#include "base/file.h"
#include "base/text.h"
#include "base/xml.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool is_trial(const struct program *program)
{
    return program->launch.mode == LAUNCH_BARE && !(program->found.variant & GTEST_WRITES_REPORT);
}

void gtest_add_listing_flags(const struct job *job, struct request *request)
{
    const struct program *program = job->program;
    if (is_trial(program)) {
        /* This shard is empty, so no test runs whatever main does with its arguments. */
        string_list_add(&request->environment, "GTEST_TOTAL_SHARDS=2000000000");
        string_list_add(&request->environment, "GTEST_SHARD_INDEX=1999999999");
        string_list_add(&request->arguments, "--gtest_filter=NoSuchSuite.NoSuchTest");
    }
    if (!is_trial(program) || !(program->found.variant & GTEST_KEEPS_FILTER))
        string_list_add(&request->arguments, "--gtest_list_tests");
}

struct listing {
    struct suite *suite;
    char *group; /* What GoogleTest calls a test suite. */
};

static struct test *add_test(struct listing *listing, const char *name)
{
    AUTO_FREE char *key = xformat("%s.%s", listing->group, name);
    return suite_add_test(listing->suite, key, NULL);
}

static void listing_element(void *context, const struct xml_element *element)
{
    struct listing *listing = context;
    AUTO_FREE char *name = xml_attribute(element, "name");
    if (name && strcmp(element->name, "testsuite") == 0) {
        free(listing->group);
        listing->group = xstrdup(name);
    } else if (name && listing->group && strcmp(element->name, "testcase") == 0) {
        AUTO_FREE char *file = xml_attribute(element, "file");
        AUTO_FREE char *line = xml_attribute(element, "line");
        struct test *test = add_test(listing, name);
        if (file && *file && line)
            test->location = xformat("%s:%s", file, line);
    }
}

static void listing_line(void *context, const char *line, int64_t offset)
{
    (void)offset;
    struct listing *listing = context;
    const char *comment = strstr(line, "  # ");
    AUTO_FREE char *text = xstrndup(line, comment ? (size_t)(comment - line) : strlen(line));
    const char *name = text_after(text, "  ");
    if (name && *name && !strchr(name, ' ') && listing->group) {
        add_test(listing, name);
        return;
    }
    free(listing->group);
    bool is_group = text_ends_with(text, ".") && !strchr(text, ' ');
    listing->group = is_group ? xstrndup(text, strlen(text) - 1) : NULL;
}

static bool list_again(struct program *program, unsigned learnt, struct error *error)
{
    program->found.variant |= learnt;
    program->launch.after_listing = LIST_AGAIN;
    return error_set(error, "it was stopped before it had listed its tests");
}

static bool run_whole(struct program *program, const char *fault, struct error *error)
{
    error_set(error, "its main %s", fault);
    launch_ask_for_whole(&program->launch, error->message);
    return false;
}

/* The exit status does not count, since a main may object to having run no test. */
static bool read_from_inside(const struct job *job, const struct evidence *evidence,
                             struct error *error)
{
    struct launch *launch = &job->program->launch;
    if (records_find(evidence, GTEST_RECORD_SECOND_RUN))
        return run_whole(job->program, "calls RUN_ALL_TESTS more than once", error);
    if (evidence->records_overflowed || records_find(evidence, RECORD_LIST_END))
        return records_read_listing(job, evidence, error);
    if (launch->fallback == FALLBACK_NONE)
        launch_fall_back(launch, LAUNCH_BARE, FALLBACK_REFUSED,
                         "harness cannot reach inside its GoogleTest");
    launch->mode = LAUNCH_BARE;
    return list_again(job->program, 0, error);
}

static bool read_report_trial(struct program *program, const struct evidence *evidence,
                              struct error *error)
{
    if (access(evidence->report_path, F_OK) == 0)
        return list_again(program, GTEST_WRITES_REPORT, error);
    if (program->launch.unguarded_report)
        return run_whole(program, "ignores its arguments or writes no XML report", error);
    program->launch.unguarded_report = true; /* Its main may fork before it runs the tests. */
    return list_again(program, 0, error);
}

static bool read_tests(struct program *program, const struct evidence *evidence,
                       struct error *error)
{
    static const struct xml_visitor visitor = {.open = listing_element};
    struct listing listing = {.suite = program_suite(program, NULL)};
    bool listed;
    /* Before 1.8.1 the listing is only printed. In a trial the report has just the empty shard. */
    if (!is_trial(program) && access(evidence->report_path, F_OK) == 0) {
        listed = xml_read(evidence->report_path, &visitor, &listing, error);
    } else {
        file_each_line(evidence->output_fd, listing_line, &listing);
        listed = program->listed.tests.count > 0 ||
                 error_set(error, "with --gtest_list_tests it exited without a listing");
    }
    free(listing.group);
    return listed;
}

bool gtest_read_listing(const struct job *job, const struct evidence *evidence, struct error *error)
{
    struct program *program = job->program;
    if (program->launch.mode != LAUNCH_BARE)
        return read_from_inside(job, evidence, error);
    if (is_trial(program) && program->found.variant & GTEST_KEEPS_FILTER)
        return read_report_trial(program, evidence, error);
    if (!process_end_is_clean(evidence->end))
        return error_set(error, "with --gtest_list_tests it exited with status %d",
                         (int)evidence->end->value);
    bool has_listed = read_tests(program, evidence, error);
    if (!is_trial(program))
        return has_listed;
    return has_listed ? run_whole(program, "sets its own filter", error)
                      : list_again(program, GTEST_KEEPS_FILTER, error);
}
