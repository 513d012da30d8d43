/* Boost.Test: recognising a suite, and its command lines. */
#include "adapter/boost/boost.h"

#include "adapter/adapter.h"
#include "agent/boost/protocol.h"
#include "base/text.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_COMMAND = 1000 * 1000, /* Linux allows 2 MiB, with the environment. */
    LEAST_SEED = 2                 /* 0 keeps the order, and 1 picks a seed. */
};

#define FILTER_VARIABLE "BOOST_TEST_RUN_FILTERS"
#define FLAGS_WITH_VALUES "-[efklmort]"
#define FILTER_FLAG "@(-t|--ru*)=*"
#define LEVEL_FLAG "@(-l|--log_l*)=*"
#define RANDOM_FLAG "--ra*"
#define REPORT_FLAGS "@(-[efkmo]|--@(report_[fs]*|log_[fs]*|logg*|out*))?(=*)"
#define LIST_FLAG "--list_*"
/* These would keep harness from reading the results, or are its own to give. */
#define RESERVED_FLAGS                                                       \
    "@(" REPORT_FLAGS "|" LIST_FLAG "|" FILTER_FLAG "|-r=*|--report_l*|-x*|" \
    "--?(no_)col*|--?(no_)res*)"

extern const struct adapter plain_adapter;

static bool recognise(const struct candidate *file, struct program *program)
{
    if (!file->is_program)
        return false;
    if (candidate_imports(file, "_ZN5boost9unit_test") ||
        candidate_needs(file, "libboost_unit_test_framework"))
        return true;
    if (!candidate_holds_text(file, "Boost.Test framework ", "internal error"))
        return false;
    if (!candidate_holds_text(file, "digraph G ", "{rankdir=LR;"))
        launch_ask_for_whole(&program->launch, "its Boost.Test is too old to list its tests");
    return true;
}

static bool is_flag(const char *glob, const char *argument)
{
    return fnmatch(glob, argument, FNM_EXTMATCH) == 0;
}

/* Gives the framework's part of the user's arguments, with each value joined to its flag. Returns
 * where the program's own part starts. */
static size_t read_flags(const struct string_list *given, struct string_list *flags)
{
    size_t i = 0;
    for (; i < given->count && strcmp(given->items[i], "--") != 0; i++) {
        bool has_value = is_flag(FLAGS_WITH_VALUES, given->items[i]) && i + 1 < given->count;
        string_list_format(flags, has_value ? "%s=%s" : "%s", given->items[i],
                           given->items[i + has_value]);
        i += has_value;
    }
    return i;
}

void boost_add_filters(const struct settings *settings, struct string_list *filters)
{
    AUTO_STRING_LIST flags = {0};
    const char *variable = settings_variable(settings, FILTER_VARIABLE);
    read_flags(&settings->arguments, &flags);
    for (size_t i = 0; i < flags.count; i++)
        if (is_flag(FILTER_FLAG, flags.items[i]))
            string_list_add(filters, strchr(flags.items[i], '=') + 1);
    if (filters->count == 0 && variable)
        string_list_add(filters, variable);
}

/* Adds the program, `own` and the user's other arguments. */
static void add_command(const struct job *job, const struct string_list *own,
                        struct string_list *arguments)
{
    const struct string_list *given = &job->settings->arguments;
    AUTO_STRING_LIST flags = {0};
    size_t rest = read_flags(given, &flags);
    string_list_add(arguments, job->program->found.path);
    string_list_add_all(arguments, own);
    for (size_t i = 0; i < flags.count; i++) {
        const char *flag = flags.items[i], *level = text_after(flag, "-l=");
        bool is_shared = job->tests.count > 1;
        if (is_flag(RESERVED_FLAGS, flag) || (is_shared && is_flag(LEVEL_FLAG, flag)) ||
            (is_shared && job->shuffled && is_flag(RANDOM_FLAG, flag)))
            continue;
        string_list_format(arguments, level ? "--log_level=%s" : "%s", level ? level : flag);
    }
    for (; rest < given->count; rest++)
        string_list_add(arguments, given->items[rest]);
}

/* Returns false if only the first of the tests fit on a command line. */
static bool add_selection(const struct job *job, struct string_list *arguments)
{
    size_t done = 0;
    if (job->shuffled && job->tests.count > 1)
        string_list_format(arguments, "--random=%u", job->seed + LEAST_SEED);
    for (size_t bytes = 0; done < job->tests.count && bytes < LONGEST_COMMAND; done++) {
        string_list_format(arguments, "--run_test=%s", job->tests.items[done]->key);
        bytes += strlen(arguments->items[arguments->count - 1]) + 1 + sizeof(char *);
    }
    return done == job->tests.count;
}

static void make_request(const struct job *job, struct request *request)
{
    static const char *const reserved[] = {"BOOST_TEST_LOGGER",      "BOOST_TEST_LOG_FORMAT",
                                           "BOOST_TEST_LOG_SINK",    "BOOST_TEST_OUTPUT_FORMAT",
                                           "BOOST_TEST_RESULT_CODE", "BOOST_TEST_LIST_CONTENT",
                                           "BOOST_TEST_LIST_LABELS"};
    for (size_t i = 0; i < ARRAY_SIZE(reserved); i++)
        if (settings_variable(job->settings, reserved[i]))
            string_list_add(&request->environment, reserved[i]);
    request_report(request, job, BOOST_REPORT_FLAG, REPORT_GUARDED);
    AUTO_STRING_LIST own = request->arguments;
    request->arguments = (struct string_list){0};
    string_list_add(&own, "--color_output=no");
    if (job->kind == JOB_TESTS) {
        string_list_add(&own, "--report_format=XML");
        string_list_add(&own, "--report_level=detailed");
        add_selection(job, &own);
    } else {
        string_list_add(&own, "--list_content=DOT");
        string_list_add(&own, "--run_test=@,"); /* For a main that runs its tests regardless. */
    }
    if (job->tests.count > 1) /* The progress of a shared process shows only in its log. */
        string_list_add(&own, "--log_level=test_suite");
    add_command(job, &own, &request->arguments);
}

static bool native_command(const struct job *job, struct string_list *arguments)
{
    AUTO_STRING_LIST own = {0};
    bool fits = add_selection(job, &own);
    add_command(job, &own, arguments);
    return fits;
}

static const struct ignored_option ignored_options[] = {
    {REPORT_FLAGS, USE_OWN_REPORTS},
    {LIST_FLAG, "is ignored; use `harness list`"},
    {RANDOM_FLAG, USE_OWN_ORDER, true},
    {0},
};

const struct adapter boost_adapter = {
    .name = "boost",
    .whole = &plain_adapter,
    .agent = {.stops_at = BOOST_FORK_POINT},
    .ordering = {.shares_process = true},
    .build = {.variable_prefix = FILTER_VARIABLE,
              .own_flags = "@(-[lrt]=*|--@(run_test|log_level|report_level|random|build_info|"
                           "?(no_)@(color_output|catch_system_errors)|detect_memory_leaks|"
                           "detect_fp_exceptions|show_progress|use_alt_stack)?(=*))",
              .flags_with_values = "-[lrt]"},
    .mangled_namespace = "5boost9unit_test",
    .ignored_options = ignored_options,
    .recognise = recognise,
    .request = make_request,
    .read_listing = boost_read_listing,
    .read_run = boost_read_run,
    .native_command = native_command,
};
