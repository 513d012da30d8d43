/* Criterion suites. The agent's runtime runs their tests where it can enter the library, and
 * Criterion's own runner does elsewhere. */
#include "adapter/criterion/own_runner.h"
#include "adapter/records.h"
#include "agent/criterion/protocol.h"

#include <stdlib.h>
#include <string.h>

#ifdef HAVE_CRITERION
static const bool agent_has_runtime = true;
#else
static const bool agent_has_runtime = false;
#endif

static void hand_to_own_runner(struct program *program, const char *reason)
{
    program->adapter = &criterion_runner_adapter;
    program->found.variant = program->launch.mode != LAUNCH_BARE ? WORKERS_GUARDED : 0;
    launch_fall_back(&program->launch, LAUNCH_BARE, FALLBACK_REFUSED, reason);
}

static bool recognise(const struct candidate *file, struct program *program)
{
    if (!file->is_program)
        return false;
    const char *library = candidate_needs(file, "libcriterion.so");
    bool is_static = !library && candidate_has_section(file, "cr_tst") &&
                     candidate_holds_text(file, "Tests compiled with ", "Criterion v");
    bool is_shared = library && (candidate_imports(file, "main") ||
                                 candidate_imports(file, "criterion_run_all_tests"));
    if (!is_static && !is_shared)
        return false;
    if (is_static)
        hand_to_own_runner(program, "it links Criterion statically");
    else if (strcmp(library, "libcriterion.so.3") != 0)
        hand_to_own_runner(program, "it uses a Criterion that harness is not tested with");
    else if (!agent_has_runtime)
        hand_to_own_runner(program, "harness was built without Criterion's headers");
    else if (program->launch.mode == LAUNCH_BARE)
        hand_to_own_runner(program, "the agent cannot be loaded into it");
    return true;
}

static void request(const struct job *job, struct request *request)
{
    criterion_start_request(job, request);
    /* This pattern matches nothing and the runtime removes it, so no test runs without the agent.
     * It is a variable because a custom main might refuse an argument. */
    string_list_add(&request->environment, "CRITERION_TEST_PATTERN=none");
}

static bool read_listing(const struct job *job, const struct evidence *evidence,
                         struct error *error)
{
    struct program *program = job->program;
    size_t offset = 0;
    const struct wire_record *first =
        wire_next_record(evidence->records.data, evidence->records.length, &offset);
    if (first && first->kind == RECORD_NEEDS_OWN_RUNNER)
        hand_to_own_runner(program, wire_record_text(first));
    return records_read_listing(job, evidence, error);
}

static const char *const outer_variables[] = {"CRITERION_TEST_PATTERN", "CRITERION_ALWAYS_SUCCEED",
                                              NULL};

static const struct ignored_option ignored_options[] = {
    {"@(-f|--fail-fast)", USE_OWN_STOP},
    {"@(-j*|--jobs?(=*))", "is ignored; use harness's -j"},
    {"@(--debug?(=*)|--crash)", "is ignored; use harness's --debug"},
    {0},
};

const struct adapter criterion_adapter = {
    .name = "criterion",
    .agent = {.stops_at = "criterion",
              .server_output_matters = true,
              .substitute = &criterion_runner_adapter},
    .ordering = {.shares_process = true, .follows_job = true, .repeats = true},
    .build = {.variable_prefix = "CRITERION_",
              .own_flags = "@(--verbose?(=*)|--ascii|--color?(=*)|-q|--quiet|--full-stats|-S|"
                           "--short-filename|-j*|--jobs=*|--filter=*|--timeout=*)",
              .flags_with_values = "@(-j|--jobs|--filter|--timeout)"},
    .outer_variables = outer_variables,
    .ignored_options = ignored_options,
    .recognise = recognise,
    .request = request,
    .read_listing = read_listing,
    .read_run = records_read_run,
};
