#include "plan/ties.h"

#include <stdlib.h>

static struct lane *lane_of(const struct lane_set *set, const struct program *program)
{
    for (size_t i = 0; i < set->count; i++)
        if (set->lanes[i].program == program)
            return &set->lanes[i];
    return NULL;
}

static bool has_run(const struct lane *lane)
{
    return !lane || lane->state > LANE_OPEN || (lane->state == LANE_OPEN && lane->unfinished == 0);
}

static bool all_have_run(const struct lane_set *set, const struct program_list *programs)
{
    for (size_t i = 0; i < programs->count; i++)
        if (!has_run(lane_of(set, programs->items[i])))
            return false;
    return true;
}

static void require(struct lane_set *set, struct lane *lane)
{
    if (!lane || lane->is_required)
        return;
    const struct declaration *declared = &lane->program->declared;
    lane->is_required = true;
    for (size_t i = 0; i < declared->set_ups.count; i++)
        require(set, lane_of(set, declared->set_ups.items[i]));
    for (size_t i = 0; i < declared->clean_ups.count; i++)
        require(set, lane_of(set, declared->clean_ups.items[i]));
}

/* Its one test is known without a listing. */
static bool is_wanted(const struct lane *lane)
{
    struct program *program = lane->program;
    const struct schedule_hooks *hooks = &lane->options->hooks;
    struct test_list tests = {0};
    suite_add_test(program_suite(program, NULL), program->declared.name, NULL);
    rules_apply_to_tests(lane->options->rules, program, &tests);
    if (!selection_includes(lane->options->selection, tests.items[0]))
        tests.count = 0;
    if (hooks->narrow)
        hooks->narrow(hooks->context, program, &tests);
    bool wanted = tests.count > 0;
    free(tests.items);
    program_forget_listing(program);
    return wanted;
}

void ties_mark_required(struct lane_set *set)
{
    for (size_t i = 0; i < set->count; i++)
        if (set->lanes[i].program->declared.is_linked && is_wanted(&set->lanes[i]))
            require(set, &set->lanes[i]);
}

bool ties_allow_start(const struct lane_set *set, const struct lane *lane)
{
    const struct declaration *declared = &lane->program->declared;
    return !lane->is_required || lane->options->list_only ||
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
        if (user->is_required && holds(&declared->set_ups, lane->program) &&
            !(has_run(user) && all_have_run(set, &declared->clean_ups)))
            return false;
    }
    return all_have_run(set, &lane->program->declared.clean_ups);
}
