#include "plan/dependencies.h"

#include "adapter/adapter.h"

#include <stdlib.h>

static int compare_addresses(const void *left, const void *right)
{
    uintptr_t a = (uintptr_t)(*(struct program_run *const *)left)->program;
    uintptr_t b = (uintptr_t)(*(struct program_run *const *)right)->program;
    return COMPARE(a, b);
}

/* NULL if the program is not part of this schedule. */
static struct program_run *run_of(const struct program_runs *set, struct program *program)
{
    const struct program_run *wanted = &(struct program_run){.program = program};
    struct program_run **found =
        bsearch(&wanted, set->by_address, set->count, sizeof *found, compare_addresses);
    return found ? *found : NULL;
}

static bool has_run(const struct program_run *run)
{
    return !run || run->is_given_up || run->state > PROGRAM_OPEN ||
           (run->state == PROGRAM_OPEN && run->unfinished == 0);
}

static bool all_have_run(const struct program_runs *set, const struct program_list *programs)
{
    for (size_t i = 0; i < programs->count; i++)
        if (!has_run(run_of(set, programs->items[i])))
            return false;
    return true;
}

static void require(struct program_runs *set, struct program_run *run);

static void require_fixtures(struct program_runs *set, const struct declaration *declared)
{
    for (size_t i = 0; i < declared->set_ups.count; i++)
        require(set, run_of(set, declared->set_ups.items[i]));
    for (size_t i = 0; i < declared->clean_ups.count; i++)
        require(set, run_of(set, declared->clean_ups.items[i]));
}

static void require(struct program_runs *set, struct program_run *run)
{
    if (!run || run->is_required)
        return;
    run->is_required = true;
    if (!run->program->settings.skip)
        require_fixtures(set, &run->program->declared);
}

/* Whether any of the program's tests is selected. Without a listing, that is known only if it runs
 * whole or its build system declares its tests. Any other program counts as wanted. */
static bool is_wanted(const struct program_run *run)
{
    struct program *program = run->program;
    struct test_list tests = {0};
    if (program_run_is_spared(run))
        return false;
    if (program->adapter->runs_whole)
        program_list_whole(program);
    else if (program->declared.tests.count == 0)
        return true;
    for (size_t i = 0; i < program->declared.tests.count; i++)
        suite_add_test(program_suite(program, NULL), program->declared.tests.items[i].key, NULL);
    rules_apply_to_tests(run->options->rules, program, &tests);
    ARRAY_KEEP(&tests, selection_includes(run->options->selection, item));
    if (program->adapter->runs_whole)
        schedule_options_narrow(run->options, program, &tests);
    free(tests.items);
    program_forget_listing(program);
    return tests.count > 0;
}

void dependencies_mark_required(struct program_runs *set)
{
    set->by_address = xcalloc(set->count, sizeof *set->by_address);
    for (size_t i = 0; i < set->count; i++)
        set->by_address[i] = &set->items[i];
    array_sort(set->by_address, set->count, sizeof *set->by_address, compare_addresses);
    for (size_t i = 0; i < set->count; i++) {
        struct program_run *run = &set->items[i];
        if (!run->program->declared.is_linked || !is_wanted(run))
            continue;
        if (run->program->adapter->runs_whole)
            require(set, run);
        else /* The selection still decides about its own tests. */
            require_fixtures(set, &run->program->declared);
    }
}

bool dependencies_allow_start(const struct program_runs *set, const struct program_run *run)
{
    const struct declaration *declared = &run->program->declared;
    return run->options->list_only ||
           (all_have_run(set, &declared->after) && all_have_run(set, &declared->set_ups));
}

const struct program *dependencies_failed_set_up(const struct program_runs *set,
                                                 const struct program_run *run)
{
    const struct program_list *set_ups = &run->program->declared.set_ups;
    for (size_t i = 0; i < set_ups->count; i++) {
        const struct program_run *set_up = run_of(set, set_ups->items[i]);
        if (set_up && set_up->has_failure)
            return set_up->program;
    }
    return NULL;
}

bool dependencies_allow_close(const struct program_runs *set, const struct program_run *run)
{
    if (!run->program->declared.is_set_up || !run->is_required)
        return true;
    for (size_t i = 0; i < set->count; i++) {
        const struct program_run *user = &set->items[i];
        const struct declaration *declared = &user->program->declared;
        if (ARRAY_HAS(&declared->set_ups, run->program) &&
            !(has_run(user) && all_have_run(set, &declared->clean_ups)))
            return false;
    }
    return all_have_run(set, &run->program->declared.clean_ups);
}

bool dependencies_find_owed_clean_ups(const struct program_runs *set, bool *is_owed)
{
    bool found = false;
    for (size_t i = 0; i < set->count; i++) {
        const struct program_list *clean_ups = &set->items[i].program->declared.clean_ups;
        for (size_t j = 0; set->items[i].has_started_test && j < clean_ups->count; j++) {
            const struct program_run *run = run_of(set, clean_ups->items[j]);
            if (!has_run(run) && all_have_run(set, &run->program->declared.set_ups))
                found = is_owed[run - set->items] = true;
        }
    }
    return found;
}
