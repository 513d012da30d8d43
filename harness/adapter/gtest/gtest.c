/* GoogleTest and gMock: recognising a suite, and its command lines. */
#include "adapter/gtest/gtest.h"

#include "adapter/adapter.h"
#include "agent/gtest/protocol.h"
#include "base/text.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

static bool is_suite(const struct candidate *file)
{
    return file->is_program &&
           (candidate_holds_text(file, "This program contains tests ", "written using Google") ||
            candidate_imports(file, "_ZN7testing8internal23MakeAndRegisterTestInfo") ||
            candidate_imports(file, "_ZN7testing8UnitTest3RunEv") ||
            candidate_needs(file, "libgtest_main.so") || candidate_needs(file, "libgmock_main.so"));
}

/* A static destructor reports leaked mocks. The agent calls that one alone if it can find it. */
static bool hides_mock_registry(const struct candidate *file)
{
    return (candidate_holds_text(file, "should be deleted ", "but never is") ||
            candidate_imports(file, "_ZN7testing8internal25UntypedFunctionMockerBase")) &&
           !(candidate_defines(file, "_ZN7testing12_GLOBAL__N_122g_mock_object_registryE") &&
             candidate_defines(file, "_ZN7testing12_GLOBAL__N_118MockObjectRegistryD2Ev"));
}

static bool recognise(const struct candidate *file, struct program *program)
{
    if (!is_suite(file))
        return false;
    if (hides_mock_registry(file))
        program->launch.exit_handlers = EXIT_HANDLERS_ALL;
    /* Only Abseil keeps the help texts of GoogleTest's flags. */
    if (candidate_holds_text(file, "A colon-separated list of glob ", "(not regex) patterns"))
        program->found.variant |= GTEST_USES_ABSEIL;
    return true;
}

/* Registered names may hold the filter's separators, for which it has no escape. The report then
 * tells the wanted test from any other that matched. */
static char *filter_flag(const struct job *job)
{
    struct buffer flag = {0};
    buffer_add_text(&flag, "--gtest_filter=");
    for (size_t i = 0; i < job->tests.count; i++) {
        buffer_add_text(&flag, i > 0 ? ":" : "");
        for (const char *letter = job->tests.items[i]->key; *letter; letter++)
            buffer_add_char(&flag, strchr(":-*\n", *letter) ? '?' : *letter);
    }
    return buffer_detach(&flag);
}

static void add_order_flags(const struct job *job, struct string_list *arguments)
{
    if (job->rounds > 1)
        string_list_format(arguments, "--gtest_repeat=%u", job->rounds);
    if (job->shuffled) {
        string_list_add(arguments, "--gtest_shuffle");
        string_list_format(arguments, "--gtest_random_seed=%u", job->seed);
    }
}

/* With Abseil's flags, GoogleTest has no flag file of its own. */
static void add_filter(const struct job *job, struct request *request)
{
    AUTO_FREE char *filter = filter_flag(job);
    bool uses_abseil = job->program->found.variant & GTEST_USES_ABSEIL;
    if (strlen(filter) > LONGEST_ARGUMENT) {
        buffer_format(&request->input, "%s\n", filter);
        string_list_format(&request->arguments, "--%sflagfile=%s", uses_abseil ? "" : "gtest_",
                           request->input_path);
    } else {
        string_list_add(&request->arguments, filter);
    }
}

static void add_run_flags(const struct job *job, struct request *request)
{
    add_order_flags(job, &request->arguments);
    /* Without the agent, progress in a shared process is read from the console's lines. */
    if (job->tests.count > 1 || job->rounds > 1)
        string_list_add(&request->arguments, "--gtest_color=no");
    add_filter(job, request);
}

#define OUTPUT_FLAG "--gtest_output=*"
#define LIST_FLAG "--gtest_list_tests?(=*)"

/* With one flag each test would overwrite the user's file, and with the other none would run. */
static void add_program(const struct job *job, struct string_list *arguments)
{
    AUTO_STRING_LIST given = {0};
    request_add_program(&given, job);
    for (size_t i = 0; i < given.count; i++)
        if (fnmatch("@(" OUTPUT_FLAG "|" LIST_FLAG ")", given.items[i], FNM_EXTMATCH) != 0)
            string_list_add(arguments, given.items[i]);
}

/* The command line must end as GTEST_OUTSIDE_FLAGS says. */
static void make_request(const struct job *job, struct request *request)
{
    /* These do no harm to a program that is run whole. */
    static const char *const inherited[] = {"GTEST_OUTPUT",
                                            "GTEST_SHUFFLE",
                                            "GTEST_FAIL_FAST",
                                            "GTEST_FAIL_IF_NO_TEST_SELECTED",
                                            "GTEST_BRIEF",
                                            "TEST_TMPDIR",
                                            "TESTBRIDGE_TEST_RUNNER_FAIL_FAST",
                                            NULL};
    request_unset_inherited(request, inherited);
    add_program(job, &request->arguments);
    if (job->kind == JOB_TESTS)
        add_run_flags(job, request);
    else
        gtest_add_listing_flags(job, request);
    if (job->kind != JOB_SERVE)
        request_report(request, job, "--gtest_output=xml:", REPORT_GUARDED);
}

static bool native_command(const struct job *job, struct string_list *arguments)
{
    add_program(job, arguments);
    string_list_add_owned(arguments, filter_flag(job));
    add_order_flags(job, arguments);
    return true;
}

/* gtest_discover_tests of CMake declares each test in this way, and gtest_add_tests does without
 * the second flag. */
static bool read_single_test(const char *name, const struct string_list *arguments,
                             const struct verdict_rules *rules, struct single_test *single)
{
    const char *key =
        arguments->count > 0 ? text_after(arguments->items[0], "--gtest_filter=") : NULL;
    (void)name;
    single->must_be_listed =
        arguments->count > 1 && strcmp(arguments->items[1], "--gtest_also_run_disabled_tests") == 0;
    if (!key || strpbrk(key, single->must_be_listed ? "*?:" : "*?:-") || *key == '-' ||
        (arguments->count > 1 && !single->must_be_listed) ||
        verdict_rules_go_beyond_skipping(rules))
        return false;
    for (size_t i = 0; i < rules->skip_patterns.count; i++)
        if (strcmp(rules->skip_patterns.items[i], "\\[  SKIPPED \\]") != 0)
            return false;
    single->key = xstrdup(key);
    for (size_t i = 1; i < arguments->count; i++) {
        if (text_starts_with(arguments->items[i], "--gtest_output="))
            single->lost_property = "XML_OUTPUT_DIR";
        else
            string_list_add(&single->arguments, arguments->items[i]);
    }
    return true;
}

static const char *const own_symbols[] = {"*10test_info_E", "*gtest_*dummy_*", NULL};

static const char *const outer_variables[] = {"GTEST_FILTER",
                                              "GTEST_TOTAL_SHARDS",
                                              "GTEST_SHARD_INDEX",
                                              "GTEST_SHARD_STATUS_FILE",
                                              "GTEST_REPEAT",
                                              "GTEST_FLAGFILE",
                                              "GTEST_LIST_TESTS",
                                              "TESTBRIDGE_TEST_ONLY",
                                              "XML_OUTPUT_FILE",
                                              "TEST_PREMATURE_EXIT_FILE",
                                              NULL};

static const struct ignored_option ignored_options[] = {
    {OUTPUT_FLAG, USE_OWN_REPORTS},
    {LIST_FLAG, "is ignored; use `harness list`"},
    {"--gtest_shuffle?(=[!0fF]*)", USE_OWN_ORDER, true},
    {"--gtest_fail_fast?(=[!0fF]*)", USE_OWN_STOP, true},
    {0},
};

const struct adapter gtest_adapter = {
    .name = "gtest",
    .agent = {.stops_at = GTEST_FORK_POINT},
    .ordering = {.shares_process = true, .repeats = true, .predict = gtest_predict_shuffle},
    .build = {.protocol = "gtest",
              .variable_prefix = "GTEST_",
              .own_flags =
                  "--gtest_@(filter|also_run_disabled_tests|brief|color|print_time|print_utf8|"
                  "break_on_failure|throw_on_failure|catch_exceptions|death_test_style|"
                  "stack_trace_depth|random_seed|shuffle|fail_fast)?(=*)",
              .read_single_test = read_single_test},
    .log = {"GoogleTest", gtest_recognise_log, gtest_read_log_line},
    .outer_variables = outer_variables,
    .mangled_namespace = "7testing",
    .own_symbols = own_symbols,
    .ignored_options = ignored_options,
    .recognise = recognise,
    .request = make_request,
    .read_listing = gtest_read_listing,
    .read_run = gtest_read_run,
    .native_command = native_command,
};
