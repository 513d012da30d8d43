#include "cli/portion.h"

#include "cli/shard_option.h"
#include "cli/state_folder.h"
#include "report/results_reader.h"

#include <stdlib.h>

#define AT(field) .offset = offsetof(struct portion, field)

const struct option portion_options[] = {
    {"failed", NULL, "only the tests that last failed or did not run", OPTION_FLAG,
     AT(only_failed)},
    {"shard", "K/N", "only the Kth of N parts; auto asks the CI system", OPTION_TEXT,
     AT(shard_option)},
    {"timings", "FILE", "balance the shards by the times in these results", OPTION_TEXT,
     AT(timings_path)},
    {0},
};

struct timings_source {
    struct timings *timings;
    const struct selection *selection;
};

static void time_test(void *context, const struct result *result)
{
    struct timings_source *source = context;
    const struct attempt *attempt = result_main_attempt(result);
    const struct test test = {.id = (char *)result->id,
                              .name = result->name,
                              .suite = &(struct suite){.id = (char *)result->suite},
                              .settings = &(struct settings){.labels = *result->labels}};
    if (!attempt || !selection_includes(source->selection, &test))
        return;
    struct timed_test *timed = timings_test(source->timings, result->suite, result->id);
    timed->duration_us = LARGER(timed->duration_us, attempt->duration_us);
}

/* Merged results have a suite once for each shard that started it, in any order. */
static void time_suite(void *context, const struct suite_summary *summary)
{
    struct timed_suite *suite =
        timings_note_suite(((struct timings_source *)context)->timings, summary);
    suite->startup_us = LARGER(suite->startup_us, summary->startup_us);
}

static bool read_timings(struct portion *portion, struct workspace *workspace, struct error *error)
{
    static const struct results_visitor visitor = {.test = time_test, .suite = time_suite};
    struct timings_source source = {&portion->timings, &workspace->selection};
    struct results_ending ending;
    if (!results_read(portion->timings_path, &visitor, &source, &ending, error))
        return error_set(error, "--timings: %s", error->message);
    AUTO_MAP timed = {0};
    for (size_t i = 0; i < portion->timings.suites.count; i++)
        map_put(&timed, timed_suite_program(portion->timings.suites.items[i]), portion);
    for (size_t i = 0; i < workspace->programs.count; i++)
        if (map_get(&timed, workspace->programs.items[i]->id))
            return true;
    string_list_add_owned(&workspace->notices,
                          xformat("%s has the times of none of these suites; was its root another?",
                                  portion->timings_path));
    return true;
}

static bool plan_shard(struct portion *portion, struct workspace *workspace, struct shard *shard,
                       struct error *error)
{
    if (!portion->shard_option)
        return !portion->timings_path || error_set(error, "--timings needs --shard");
    if (!shard_option_parse(portion->shard_option, shard, error) ||
        (portion->timings_path && !read_timings(portion, workspace, error)))
        return false;
    portion->plan =
        shard_plan_new(shard, &workspace->programs,
                       portion->timings_path ? &portion->timings : NULL, &workspace->selection);
    return true;
}

/* Without a record, finding nothing to run again would be green by accident. */
static bool check_history(const struct portion *portion, struct workspace *workspace,
                          struct error *error)
{
    const struct program_list *programs = &workspace->programs;
    const char *elsewhere = history_due_elsewhere(&portion->history, programs);
    if (elsewhere)
        string_list_add_owned(
            &workspace->notices,
            xformat("%s also has tests to run again, but was not asked for", elsewhere));
    bool has_part = false;
    for (size_t i = 0; i < programs->count; i++) {
        if (history_knows_program(&portion->history, programs->items[i]))
            return true;
        has_part |= !portion->plan || shard_plan_starts(portion->plan, programs->items[i]);
    }
    return (portion->plan && !has_part) ||
           error_set(error, "--failed: %s/.harness holds no earlier run of these suites",
                     workspace->root);
}

static void choose_programs(struct portion *portion, const struct workspace *workspace,
                            const struct shard *shard)
{
    /* Somebody has to notice a --test that names nothing, and that takes every listing. */
    bool lists_all = !portion->plan || (shard->index == 1 && workspace->selection.exact.count > 0);
    for (size_t i = 0; i < workspace->programs.count; i++) {
        struct program *program = workspace->programs.items[i];
        bool is_due = !portion->only_failed || program->declared.is_linked ||
                      history_program_is_due(&portion->history, program);
        if (is_due && (lists_all || shard_plan_starts(portion->plan, program)))
            ARRAY_PUSH(&portion->programs, program);
    }
}

/* The split comes first, so that history has no say in it. */
static void narrow(void *context, const struct program *program, struct test_list *tests)
{
    const struct portion *portion = context;
    size_t kept = 0;
    if (portion->plan)
        shard_plan_narrow(portion->plan, program, tests);
    for (size_t i = 0; i < tests->count; i++)
        if (!portion->only_failed || history_test_is_due(&portion->history, tests->items[i]))
            tests->items[kept++] = tests->items[i];
    tests->count = kept;
}

static int64_t test_priority(void *context, const struct test *test)
{
    return history_test_priority(&((const struct portion *)context)->history, test);
}

static int64_t program_priority(void *context, const struct program *program)
{
    return history_program_priority(&((const struct portion *)context)->history, program);
}

bool portion_open(struct portion *portion, struct workspace *workspace, struct run_summary *run,
                  bool list_only, struct error *error)
{
    run->only_failed = portion->only_failed;
    if (!plan_shard(portion, workspace, &run->shard, error))
        return false;
    if (!list_only || portion->only_failed)
        state_load_history(workspace->root, &portion->history, &workspace->notices);
    if (portion->only_failed && !check_history(portion, workspace, error))
        return false;
    choose_programs(portion, workspace, &run->shard);
    portion->hooks = (struct schedule_hooks){.context = portion, .narrow = narrow};
    if (!list_only && !run->shuffled && run->isolate != ISOLATE_NONE) {
        history_order_programs(&portion->history, &portion->programs);
        portion->hooks.priority = test_priority;
        portion->hooks.program_priority = program_priority;
    }
    return true;
}

void portion_release(struct portion *portion)
{
    shard_plan_free(portion->plan);
    timings_release(&portion->timings);
    history_release(&portion->history);
    free(portion->programs.items);
}
