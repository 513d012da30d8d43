#include "driver/scope.h"

#include "plan/entry.h"
#include "store/folder.h"
#include "store/results_reader.h"

#include <stdlib.h>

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
    timed_test_note(timings_test(source->timings, result->suite, result->id), attempt);
}

/* Merged results have a suite once for each shard that started it, in any order. */
static void time_suite(void *context, const struct suite_summary *summary)
{
    struct timed_suite *suite =
        timings_note_suite(((struct timings_source *)context)->timings, summary);
    suite->startup_us = LARGER(suite->startup_us, summary->startup_us);
}

static bool read_timings(struct scope *scope, struct workspace *workspace, struct error *error)
{
    static const struct results_visitor visitor = {.test = time_test, .suite = time_suite};
    struct timings_source source = {&scope->timings, &workspace->options->selection};
    if (!results_read(workspace->options->timings, &visitor, &source, NULL, error))
        return error_set(error, "--timings: %s", error->message);
    entry_update_timings(&scope->timings, &workspace->programs);
    AUTO_MAP timed = {0};
    for (size_t i = 0; i < scope->timings.suites.count; i++)
        map_put(&timed, timed_suite_program(scope->timings.suites.items[i]), scope);
    for (size_t i = 0; i < workspace->programs.count; i++)
        if (map_get(&timed, workspace->programs.items[i]->id))
            return true;
    string_list_format(&workspace->notices,
                       "%s has the times of none of these suites; was its root another?",
                       workspace->options->timings);
    return true;
}

static bool plan_shard(struct scope *scope, struct workspace *workspace, struct shard *shard,
                       struct error *error)
{
    const char *timings = workspace->options->timings;
    *shard = workspace->options->shard;
    if (shard->total == 0)
        return !timings || error_set(error, "--timings needs --shard");
    if (timings && !read_timings(scope, workspace, error))
        return false;
    scope->plan = shard_plan_new(shard, &workspace->programs, timings ? &scope->timings : NULL,
                                 &workspace->options->selection);
    return true;
}

/* Without any history, --failed would find nothing to run and look green by accident. */
static bool check_history(const struct scope *scope, struct workspace *workspace,
                          struct error *error)
{
    const struct program_list *programs = &workspace->programs;
    const char *elsewhere = history_due_elsewhere(&scope->history, programs);
    if (elsewhere)
        string_list_format(&workspace->notices,
                           "%s also has tests to run again, but was not asked for", elsewhere);
    const struct program *unknown = NULL;
    bool has_part = false, knows_any = false, has_doubt = false;
    for (size_t i = 0; i < programs->count; i++) {
        const struct program *program = programs->items[i];
        bool is_known = history_knows_program(&scope->history, program);
        bool is_started = !scope->plan || shard_plan_starts(scope->plan, program);
        unknown = is_known || !is_started ? unknown : program;
        knows_any |= is_known;
        has_part |= is_started;
        has_doubt |= history_doubts_program(&scope->history, program);
    }
    if (has_doubt)
        string_list_format(&workspace->notices,
                           "%s/.harness is damaged, or may have missed a run, so --failed also "
                           "selects the tests whose last result is unknown",
                           workspace->root);
    else if (unknown)
        string_list_format(&workspace->notices, "%s has never run here, so --failed left it out",
                           unknown->id);
    return knows_any || has_doubt || (scope->plan && !has_part) ||
           error_set(error, "--failed: %s/.harness holds no earlier run of these suites",
                     workspace->root);
}

static void choose_programs(struct scope *scope, const struct workspace *workspace,
                            const struct shard *shard)
{
    /* One shard must notice a --test that names no test, and for that it lists every program. */
    const struct selection *selection = &workspace->options->selection;
    bool lists_all =
        !scope->plan || (shard->index == 1 && selection->exact.count + selection->nodes.count > 0);
    for (size_t i = 0; i < workspace->programs.count; i++) {
        struct program *program = workspace->programs.items[i];
        bool is_due = !scope->schedule.only_failed || program->declared.is_linked ||
                      history_program_is_due(&scope->history, program);
        if (is_due && (lists_all || shard_plan_starts(scope->plan, program)))
            ARRAY_PUSH(&scope->programs, program);
    }
}

static bool open_changes(struct scope *scope, const struct workspace *workspace,
                         struct error *error)
{
    const struct options *options = workspace->options;
    scope->changes =
        changes_open(&(struct changes_request){workspace->root, &scope->programs, &scope->schedule,
                                               &options->runner, options->watch.reason_for_all},
                     error);
    scope->schedule.sparing = scope->changes ? changes_sparing(scope->changes) : NULL;
    return scope->changes != NULL;
}

bool scope_open(struct scope *scope, struct workspace *workspace, struct run_summary *run,
                bool list_only, struct error *error)
{
    const struct options *options = workspace->options;
    run->only_failed = options->only_failed;
    run->only_changed = options->only_changed;
    if (!plan_shard(scope, workspace, &run->shard, error))
        return false;
    scope->schedule = (struct schedule_options){.selection = &options->selection,
                                                .rules = &workspace->rules,
                                                .shard = scope->plan,
                                                .history = &scope->history,
                                                .only_failed = options->only_failed,
                                                .urgent_first = !list_only && !run->shuffled &&
                                                                run->isolate != ISOLATE_NONE,
                                                .list_only = list_only};
    /* The folder comes first, so that even the first run leaves a history. */
    bool is_recorded = !list_only && !options->driver.observer;
    if (is_recorded)
        store_make_folder(workspace->root, NULL);
    if (is_recorded || options->only_failed || options->only_changed)
        store_load_history(workspace->root, is_recorded, &scope->history, &workspace->notices);
    history_index(&scope->history, &workspace->programs);
    if (options->only_failed && !check_history(scope, workspace, error))
        return false;
    choose_programs(scope, workspace, &run->shard);
    if (scope->schedule.urgent_first)
        history_order_programs(&scope->history, &scope->programs);
    return !options->only_changed || open_changes(scope, workspace, error);
}

void scope_release(struct scope *scope)
{
    changes_free(scope->changes);
    shard_plan_free(scope->plan);
    timings_release(&scope->timings);
    history_release(&scope->history);
    free(scope->programs.items);
}
