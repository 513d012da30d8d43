/* Catch2 2 and 3: recognising a suite, asking for a report, and reading the listing. */
#include "adapter/catch2/catch2.h"

#include "adapter/adapter.h"
#include "adapter/catch_family/main_step.h"
#include "adapter/catch_family/words.h"
#include "adapter/catch_family/xml_report.h"
#include "base/file.h"
#include "base/text.h"
#include "base/xml.h"

#include <stdlib.h>
#include <string.h>

enum {
    LARGEST_STATUS = 255,
    ALL_SKIPPED_STATUS = 4
};

static bool recognise(const struct candidate *file, struct program *program)
{
    if (!file->is_program)
        return false;
    if (candidate_imports(file, "_ZN5Catch7AutoRegC1EPNS_12ITestInvoker") ||
        candidate_holds_text(file, " is a Ca", "tch v"))
        program->found.variant = 2;
    else if (candidate_imports(file, "_ZN5Catch7AutoRegC1E") ||
             candidate_needs(file, "libCatch2") || candidate_holds_text(file, " is a Ca", "tch2 v"))
        program->found.variant = 3;
    return program->found.variant != 0;
}

static void add_report(const struct job *job, const char *reporter, struct request *request)
{
    string_list_format(&request->arguments, "--reporter=%s", reporter);
    /* As one word, a path would be split at a blank, a colon or an equals sign. */
    string_list_add(&request->arguments, "--out");
    request_report(request, job, "", REPORT_GUARDED);
}

static void make_request(const struct job *job, struct request *request)
{
    static const char *const inherited[] = {"BAZEL_TEST", NULL};
    bool is_old = job->program->found.variant < 3;
    request_unset_inherited(request, inherited);
    catch2_add_job_command(job, &request->arguments);
    string_list_add(&request->arguments, is_old ? "--use-colour=no" : "--colour-mode=none");
    if (!is_old)
        string_list_format(&request->arguments, "--min-duration=%d", CATCH2_MARK_SECONDS);
    if (job->kind == JOB_TESTS) {
        string_list_add(&request->arguments, "--durations=yes");
        add_report(job, catch2_selects_one(job) ? "compact" : "xml", request);
    } else if (is_old) {
        string_list_add(&request->arguments, "--list-test-names-only");
        string_list_add(&request->arguments, "--verbosity=high");
        add_report(job, "xml", request); /* It stays empty, but the agent sees it being opened. */
    } else {
        string_list_add(&request->arguments, "--list-tests");
        add_report(job, "xml", request);
    }
}

struct listing {
    struct suite *suite;
    struct buffer text;
    struct test *test; /* The last one listed. */
    char *file;
    struct map printed; /* Catch2 2's tests by name. */
    size_t printed_count;
    bool is_listing;
};

/* The mark before "file:line" at the end of a listed line, or NULL for any other line. */
static const char *find_place(const char *line)
{
    const char *mark = NULL, *number = strrchr(line, ':');
    for (const char *next = line; (next = strstr(next, "\t@")); next++)
        mark = next;
    bool has_number = number && number[1] && !number[1 + strspn(number + 1, "0123456789")];
    return mark && has_number && number > mark ? mark : NULL;
}

static void listing_line(void *context, const char *line, int64_t offset)
{
    (void)offset;
    struct listing *listing = context;
    const char *place = find_place(line);
    if (!place) {
        /* Lines before the first test are the program's own output. Later ones are part of a
         * name. */
        if (listing->test)
            buffer_format(&listing->text, "%s\n", line);
        return;
    }
    buffer_add(&listing->text, line, (size_t)(place - line));
    AUTO_FREE char *name = buffer_detach(&listing->text);
    bool is_quoted = text_starts_with(name, "\"#") && text_ends_with(name, "\"");
    if (is_quoted)
        name[strlen(name) - 1] = '\0';
    listing->printed_count++;
    /* Names are unique, so one that comes again is from a main that runs its session again. */
    const struct test *earlier = map_get(&listing->printed, name + is_quoted);
    if (earlier && strcmp(earlier->location, place + strlen("\t@")) == 0)
        return;
    listing->test = suite_add_test(listing->suite, name + is_quoted, NULL);
    listing->test->location = xstrdup(place + strlen("\t@"));
    map_put(&listing->printed, listing->test->key, listing->test);
}

/* Catch2 2 exits with the number of tests, which a custom main may reduce to 0 or 1. */
static bool read_printed_listing(struct listing *listing, const struct evidence *evidence,
                                 struct error *error)
{
    file_each_line(evidence->output_fd, listing_line, listing);
    size_t count = listing->suite->program->listed.tests.count,
           status = (size_t)evidence->end->value;
    bool has_run_again = listing->printed_count > count;
    if (!has_run_again && status > SMALLER(count, 1) && status != SMALLER(count, LARGEST_STATUS) &&
        status != count % (LARGEST_STATUS + 1))
        return error_set(error, "with --list-test-names-only it exited with status %zu", status);
    return count > 0 || file_size(evidence->output_fd) == 0 ||
           error_set(error, "with --list-test-names-only it exited without a listing");
}

static void listing_opened(void *context, const struct xml_element *element)
{
    struct listing *listing = context;
    listing->is_listing |= strcmp(element->name, "MatchingTests") == 0;
    buffer_release(&listing->text);
}

static void listing_text(void *context, const char *text, size_t length)
{
    struct listing *listing = context;
    buffer_add(&listing->text, text, length);
}

static void listing_closed(void *context, const char *name)
{
    struct listing *listing = context;
    const char *text = buffer_text(&listing->text);
    if (strcmp(name, "Name") == 0) {
        listing->test = suite_add_test(listing->suite, text, NULL);
    } else if (strcmp(name, "File") == 0) {
        free(listing->file);
        listing->file = xstrdup(text);
    } else if (strcmp(name, "Line") == 0 && listing->file && listing->test &&
               !listing->test->location) {
        listing->test->location = xformat("%s:%s", listing->file, text);
    }
}

static bool read_xml_listing(struct listing *listing, const struct evidence *evidence,
                             struct error *error)
{
    static const struct xml_visitor visitor = {listing_opened, listing_text, listing_closed};
    if (!process_end_is_clean(evidence->end))
        return error_set(error, "with --list-tests it exited with status %d",
                         (int)evidence->end->value);
    return (xml_read(evidence->report_path, &visitor, listing, error) && listing->is_listing) ||
           error_set(error, "with --list-tests it exited without a listing");
}

/* A test that needs another reporter cannot start from a main that has chosen the compact one. */
static void add_main_step(struct program *program, const struct catch_probe *probe)
{
    const struct test_list *tests = &program->listed.tests;
    bool is_numbered = program->found.variant >= 3 && probe->reports > 0 && !probe->obstacle;
    program->listed.plugins = (is_numbered ? CATCH2_IS_NUMBERED : 0) |
                              (probe->findings & CATCH_HAS_FILTER ? CATCH2_IS_FILTERED : 0);
    catch_add_main_step(program, probe);
    for (size_t i = 0; i < tests->count; i++)
        if (!catch2_stands_alone(tests->items[i]))
            tests->items[i]->step = NULL;
}

static bool read_listing(const struct job *job, const struct evidence *evidence,
                         struct error *error)
{
    struct program *program = job->program;
    struct catch_probe probe;
    if (!catch_read_probe(evidence, &probe, error))
        return false;
    struct listing listing = {.suite = program_suite(program, NULL)};
    bool listed = program->found.variant < 3 ? read_printed_listing(&listing, evidence, error)
                                             : read_xml_listing(&listing, evidence, error);
    catch2_find_twins(program);
    add_main_step(program, &probe);
    map_release(&listing.printed);
    buffer_release(&listing.text);
    free(listing.file);
    return listed;
}

static void read_run(const struct job *job, const struct evidence *evidence,
                     struct completion *completions)
{
    if (catch2_selects_one(job))
        catch2_read_compact(job, evidence, completions);
    else
        catch_read_report(job, evidence, completions);
}

extern const struct adapter catch2_adapter;

/* catch_discover_tests declares each test in this way. The listing must then have hidden tests too,
 * which any filter lets in. */
static bool read_single_test(const char *name, const struct string_list *arguments,
                             const struct verdict_rules *rules, struct single_test *single)
{
    struct verdict_rules others = *rules;
    others.has_skip_status &= rules->skip_status != ALL_SKIPPED_STATUS;
    if (arguments->count == 0 || strchr("-[~", *arguments->items[0]) ||
        verdict_rules_go_beyond_skipping(&others) || rules->skip_patterns.count > 0 ||
        !adapter_takes_arguments(&catch2_adapter, arguments, 1) ||
        !(single->key = catch_name_in_filter(arguments->items[0], name)))
        return false;
    if (text_matches_glob(single->key, "\"#*\"")) { /* Catch2 2 lists such a name in quotes. */
        AUTO_FREE char *quoted = single->key;
        single->key = xstrndup(quoted + 1, strlen(quoted) - 2);
    }
    string_list_add(&single->arguments, "*");
    for (size_t i = 1; i < arguments->count; i++)
        string_list_add(&single->arguments, arguments->items[i]);
    return true;
}

/* Catch2 3 lets Bazel's variables decide what to run and where to report. */
static const char *const outer_variables[] = {"TESTBRIDGE_TEST_ONLY",
                                              "TEST_TOTAL_SHARDS",
                                              "TEST_SHARD_INDEX",
                                              "TEST_SHARD_STATUS_FILE",
                                              "XML_OUTPUT_FILE",
                                              "TEST_PREMATURE_EXIT_FILE",
                                              NULL};

static const struct ignored_option ignored_options[] = {
    {"@(-[rodDv]|--reporter|--out|--durations|--min-duration|--verbosity)?([=:]*)",
     USE_OWN_REPORTS},
    {"--order?([=:]*)", "is ignored; use harness's --shuffle"},
    {"@(-[ax]|--abort|--abortx)?([=:]*)", USE_OWN_STOP, true},
    {0},
};

const struct adapter catch2_adapter = {
    .name = "catch2",
    .agent = {.stops_at = "main"},
    .ordering = {.shares_process = true},
    .build = {.own_flags = "@([!-/]*([!/])|-[aeis#]|--success|--nothrow|--invisibles|--abort|"
                           "--filenames-as-tags|--skip-benchmarks|--allow-running-no-tests|"
                           "@(-w|--warn)=NoAssertions|"
                           "@(-[cdDrv]|--section|--order|--rng-seed|--durations|--min-duration|"
                           "--reporter|--verbosity|--use-colour|--colour-mode)=*([!:]))",
              .flags_with_values =
                  "@(-[cdDrvw]|--section|--order|--rng-seed|--durations|--min-duration|"
                  "--reporter|--verbosity|--warn|--use-colour|--colour-mode)",
              .read_single_test = read_single_test},
    .outer_variables = outer_variables,
    .mangled_namespace = "5Catch",
    .ignored_options = ignored_options,
    .recognise = recognise,
    .request = make_request,
    .read_listing = read_listing,
    .read_run = read_run,
    .native_command = catch2_add_command,
};
