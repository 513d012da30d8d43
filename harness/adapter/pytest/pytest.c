/* pytest suites. Each root directory is one program, and each file in it one suite. The part that
 * runs inside Python is agent/python/pytest/main.py. */
#include "adapter/adapter.h"
#include "adapter/pytest/hooks.h"
#include "adapter/pytest/root.h"
#include "adapter/python.h"
#include "adapter/records.h"
#include "agent/python/pytest/protocol.h"
#include "agent/wire.h"
#include "base/clock.h"
#include "base/path.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

/* The program's variant. */
enum {
    IS_CONFIGURED = 1 << 0,
    USES_TESTPATHS = 1 << 1,
};

static bool recognise(const struct candidate *file, struct program *program)
{
    struct pytest_place place;
    if (!pytest_place_of(file, program->root, &place))
        return false;
    program->found.variant =
        (place.is_configured ? IS_CONFIGURED : 0) | (place.uses_testpaths ? USES_TESTPATHS : 0);
    program->found.excludes = file->excludes;
    program->launch.mode = LAUNCH_FORK;
    free(program->found.path);
    program->found.path = place.root;
    program_set_id(program, place.root);
    string_list_add_owned(&program->found.inputs, place.input);
    return true;
}

/* Whether pytest comes to `path` when it is given `input`. */
static bool leads_to(const char *input, const char *path)
{
    const char *rest = text_after(path, input);
    return rest && (*rest == '\0' ||
                    (*rest == '/' && (!text_ends_with(path, ".py") || pytest_is_test_file(path))));
}

static bool absorb(struct program *earlier, const struct program *later)
{
    struct string_list *inputs = &earlier->found.inputs;
    const char *input = later->found.inputs.items[0];
    size_t kept = 0;
    if (strcmp(earlier->found.path, later->found.path) != 0)
        return false;
    for (size_t i = 0; i < inputs->count; i++)
        if (leads_to(inputs->items[i], input))
            return true;
    for (size_t i = 0; i < inputs->count; i++) {
        if (leads_to(input, inputs->items[i]))
            free(inputs->items[i]);
        else
            inputs->items[kept++] = inputs->items[i];
    }
    inputs->count = kept;
    string_list_add(inputs, input);
    earlier->found.variant &= ~(unsigned)USES_TESTPATHS;
    return true;
}

static void add_word(struct string_list *arguments, const char *name, const char *value)
{
    string_list_format(arguments, "%s=%s", name, value);
}

static void add_words(struct string_list *arguments, const char *name,
                      const struct string_list *values)
{
    for (size_t i = 0; values && i < values->count; i++)
        add_word(arguments, name, values->items[i]);
}

/* A new process collects only the files of its tests. */
static void add_needed_files(const struct job *job, struct string_list *arguments)
{
    AUTO_MAP seen = {0};
    for (size_t i = 0; i < job->tests.count; i++) {
        struct suite *suite = job->tests.items[i]->suite;
        if (map_get(&seen, suite->path))
            continue;
        map_put(&seen, suite->path, suite);
        add_word(arguments, "only", suite->path);
    }
}

/* A random number that all processes of a run share. */
static uint64_t run_id(size_t half)
{
    static uint64_t id[2];
    if (id[0] == 0 && getrandom(id, sizeof id, GRND_NONBLOCK) != sizeof id)
        id[0] = (uint64_t)clock_now_us();
    return id[half];
}

/* Tests and their parameters often come from sets, whose order depends on this seed. */
static void share_hash_seed(const struct job *job, struct request *request)
{
    const char *given = settings_variable(job->settings, "PYTHONHASHSEED");
    if (given && *given && strcmp(given, "random") != 0)
        return;
    string_list_format(&request->environment, "PYTHONHASHSEED=%" PRIu32, (uint32_t)run_id(0));
    add_word(&request->arguments, "seeded", given ? given : "unset");
}

static void request(const struct job *job, struct request *request)
{
    const struct program *program = job->program;
    struct string_list *arguments = &request->arguments;
    /* The process that runs all tests ends the session itself, and leaves what it then printed. */
    bool is_one_process = program->settings.isolate == ISOLATE_NONE;
    AUTO_FREE char *summary = path_join(request->program_folder, ".pytest-summary");
    if (job->only_reports && is_one_process && access(summary, F_OK) == 0) {
        string_list_add(arguments, "/bin/cat");
        string_list_add(arguments, summary);
        return;
    }
    python_add_start(program, request, "pytest.main", "pytest");
    add_word(arguments, "agent", request->agent_path);
    add_word(arguments, "root", program->found.path);
    add_word(arguments, "ids", program->root);
    add_word(arguments, "folder", request->program_folder);
    string_list_format(arguments, "reports=%s/" JOB_UNREPORTED_FILE, request->program_folder);
    string_list_format(arguments, "notes=%s/" JOB_CAVEATS_FILE, request->program_folder);
    string_list_format(arguments, "limit=%" PRId64, job->settings->timeout_us);
    /* This is what pytest-xdist calls testrun_uid. */
    string_list_format(arguments, "run=%016" PRIx64 "%016" PRIx64, run_id(0), run_id(1));
    share_hash_seed(job, request);
    if (is_one_process)
        add_word(arguments, "summary", summary);
    if (job->only_reports)
        add_word(arguments, "report", "yes");
    if (request->is_extra_server)
        add_word(arguments, "extra", "yes");
    add_words(arguments, "input", &program->found.inputs);
    add_words(arguments, "exclude", program->found.excludes);
    add_words(arguments, "shared", &job->settings->shared_fixtures);
    if (program->found.variant & USES_TESTPATHS)
        add_word(arguments, "testpaths", "yes");
    for (const struct pytest_mark *mark = pytest_marks;
         !(program->found.variant & IS_CONFIGURED) && mark->name; mark++)
        string_list_format(arguments, "mark=%s=%s", mark->name, mark->section);
    add_needed_files(job, arguments);
    string_list_add(arguments, "--");
    string_list_add_all(arguments, &job->settings->arguments);
}

static bool read_listing(const struct job *job, const struct evidence *evidence,
                         struct error *error)
{
    struct program *program = job->program;
    size_t offset = 0;
    const struct wire_record *first =
        wire_next_record(evidence->records.data, evidence->records.length, &offset);
    if (!first || first->kind != RECORD_PRIVATE)
        return error_set(error, "pytest did not get as far as collecting them");
    free(program->listed.python);
    program->listed.python = xstrdup(wire_record_text(first));
    program->listed.plugins = (unsigned)first->value;
    return records_read_listing(job, evidence, error);
}

static void add_plain_pytest(const struct job *job, struct string_list *arguments)
{
    AUTO_STRING_LIST pythons = {0};
    python_find(job->program, &pythons, NULL);
    string_list_add(arguments, pythons.items[0]);
    string_list_add(arguments, "-m");
    string_list_add(arguments, "pytest");
    string_list_add_all(arguments, &job->settings->arguments);
    if (job->program->listed.plugins & PYTEST_USES_XDIST)
        string_list_add(arguments, "-n0");
}

static void add_node_ids(const struct job *job, struct string_list *arguments)
{
    AUTO_FREE char *here = path_absolute(".");
    for (size_t i = 0; i < job->tests.count; i++) {
        const struct test *test = job->tests.items[i];
        const char *name = strstr(test->key, "::");
        AUTO_FREE char *path = path_from(job->settings->directory ? job->settings->directory : here,
                                         test->suite->path);
        string_list_format(arguments, "%s%s%s", path[0] == '-' ? "./" : "", path, name ? name : "");
    }
}

static void outline_request(const struct program *program, struct request *request)
{
    python_add_start(program, request, "outline", "pytest");
}

static void add_interpreters(const struct program *program, struct string_list *paths)
{
    python_find(program, paths, NULL);
}

static void debug_command(const struct job *job, struct string_list *arguments)
{
    (void)job;
    string_list_add(arguments, PYTEST_DEBUG_WORD);
}

static bool native_command(const struct job *job, struct string_list *arguments)
{
    /* pytest runs a node id once, however often it is named. */
    if (job->rounds > 1 ||
        job->program->listed.plugins & (PYTEST_USES_FORKED | PYTEST_USES_RANDOM_ORDER))
        return false;
    add_plain_pytest(job, arguments);
    if (job->program->listed.plugins & PYTEST_USES_RANDOMLY)
        string_list_add(arguments, "--randomly-dont-reorganize");
    add_node_ids(job, arguments);
    return true;
}

const struct adapter pytest_adapter = {
    .name = "pytest",
    .source_suffix = ".py",
    .agent = {.stops_at = "pytest", .is_loaded_by_program = true, .server_output_matters = true},
    .ordering = {.shares_process = true,
                 .follows_job = true,
                 .repeats = true,
                 .imports_all_files = true,
                 .surveys_in_forks = true},
    .build = {.add_folders_run = pytest_add_folders_run},
    .log = {"`pytest -v`", pytest_recognise_log, pytest_read_log_line, pytest_add_spellings},
    .listing_options = (const char *const[]){"--collect-only", "--collectonly", "--co", NULL},
    .takes_expressions = true,
    .recognise = recognise,
    .absorb = absorb,
    .check = python_check,
    .request = request,
    .read_listing = read_listing,
    .read_run = records_read_run,
    .outline_request = outline_request,
    .add_interpreters = add_interpreters,
    .debug_command = debug_command,
    .native_command = native_command,
};
