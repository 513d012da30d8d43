#include "plan/ties.h"

#include <stdlib.h>
#include <string.h>

static struct lane *lane_of(const struct lane_set *set, const struct program *program)
{
    size_t place = program->declared.place;
    return place < set->count && set->lanes[place].program == program ? &set->lanes[place] : NULL;
}

static bool has_run(const struct lane *lane)
{
    return !lane || lane->is_given_up || lane->state > LANE_OPEN ||
           (lane->state == LANE_OPEN && lane->unfinished == 0);
}

static bool all_have_run(const struct lane_set *set, const struct program_list *programs)
{
    for (size_t i = 0; i < programs->count; i++)
        if (!has_run(lane_of(set, programs->items[i])))
            return false;
    return true;
}

static void require(struct lane_set *set, struct lane *lane);

static void require_fixtures(struct lane_set *set, const struct declaration *declared)
{
    for (size_t i = 0; i < declared->set_ups.count; i++)
        require(set, lane_of(set, declared->set_ups.items[i]));
    for (size_t i = 0; i < declared->clean_ups.count; i++)
        require(set, lane_of(set, declared->clean_ups.items[i]));
}

static void require(struct lane_set *set, struct lane *lane)
{
    if (!lane || lane->is_required)
        return;
    lane->is_required = true;
    if (!lane->program->settings.skip)
        require_fixtures(set, &lane->program->declared);
}

static bool runs_whole(const struct program *program)
{
    return strcmp(program->framework, "plain") == 0 || strcmp(program->framework, "tap") == 0;
}

/* The tests of a whole program and of a folded suite are known without a listing. */
static bool is_wanted(const struct lane *lane)
{
    struct program *program = lane->program;
    const struct schedule_hooks *hooks = &lane->options->hooks;
    struct test_list tests = {0};
    size_t kept = 0;
    if (runs_whole(program))
        program_list_whole(program);
    else if (program->declared.tests.count == 0)
        return true;
    for (size_t i = 0; i < program->declared.tests.count; i++)
        suite_add_test(program_suite(program, NULL), program->declared.tests.items[i].key, NULL);
    rules_apply_to_tests(lane->options->rules, program, &tests);
    for (size_t i = 0; i < tests.count; i++)
        if (selection_includes(lane->options->selection, tests.items[i]))
            tests.items[kept++] = tests.items[i];
    tests.count = kept;
    if (hooks->narrow && runs_whole(program))
        hooks->narrow(hooks->context, program, &tests);
    free(tests.items);
    program_forget_listing(program);
    return tests.count > 0;
}

void ties_mark_required(struct lane_set *set)
{
    for (size_t i = 0; i < set->count; i++)
        set->lanes[i].program->declared.place = i;
    for (size_t i = 0; i < set->count; i++) {
        struct lane *lane = &set->lanes[i];
        if (!lane->program->declared.is_linked || !is_wanted(lane))
            continue;
        if (runs_whole(lane->program))
            require(set, lane);
        else /* The selection still decides about its own tests. */
            require_fixtures(set, &lane->program->declared);
    }
}

bool ties_allow_start(const struct lane_set *set, const struct lane *lane)
{
    const struct declaration *declared = &lane->program->declared;
    return lane->options->list_only ||
           (all_have_run(set, &declared->after) && all_have_run(set, &declared->set_ups));
}

const struct program *ties_failed_set_up(const struct lane_set *set, const struct lane *lane)
{
    const struct program_list *set_ups = &lane->program->declared.set_ups;
    for (size_t i = 0; i < set_ups->count; i++) {
        const struct lane *set_up = lane_of(set, set_ups->items[i]);
        if (set_up && set_up->has_failure)
            return set_up->program;
    }
    return NULL;
}

static bool holds(const struct program_list *programs, const struct program *program)
{
    for (size_t i = 0; i < programs->count; i++)
        if (programs->items[i] == program)
            return true;
    return false;
}

bool ties_allow_close(const struct lane_set *set, const struct lane *lane)
{
    if (!lane->program->declared.is_set_up || !lane->is_required)
        return true;
    for (size_t i = 0; i < set->count; i++) {
        const struct lane *user = &set->lanes[i];
        const struct declaration *declared = &user->program->declared;
        if (holds(&declared->set_ups, lane->program) &&
            !(has_run(user) && all_have_run(set, &declared->clean_ups)))
            return false;
    }
    return all_have_run(set, &lane->program->declared.clean_ups);
}

bool ties_find_owed_clean_ups(const struct lane_set *set, bool *is_owed)
{
    bool found = false;
    for (size_t i = 0; i < set->count; i++) {
        const struct program_list *clean_ups = &set->lanes[i].program->declared.clean_ups;
        for (size_t j = 0; set->lanes[i].has_started_test && j < clean_ups->count; j++) {
            const struct lane *lane = lane_of(set, clean_ups->items[j]);
            if (!has_run(lane) && all_have_run(set, &lane->program->declared.set_ups))
                found = is_owed[lane - set->lanes] = true;
        }
    }
    return found;
}
