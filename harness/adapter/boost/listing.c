#include "adapter/boost/boost.h"

#include "adapter/boost/tree.h"
#include "adapter/records.h"
#include "agent/boost/protocol.h"
#include "base/file.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

enum {
    LARGEST_LISTING = 1 << 30
};

/* Its filters have no escapes. It replaces these characters itself, except in a test_case that the
 * program constructs directly. */
static bool can_be_selected(const struct unit *unit)
{
    return *unit->name && !strpbrk(unit->name, ":,/") && !strchr("@+!*", *unit->name) &&
           unit->name[strlen(unit->name) - 1] != '*';
}

static void add_steps(struct program *program, const struct evidence *evidence,
                      const struct unit_list *units)
{
    const struct buffer *records = &evidence->records;
    AUTO_FREE bool *is_step = xcalloc(UINT16_MAX + 1, sizeof *is_step); /* By the ids of suites. */
    size_t offset = 0;
    if (!records_find(evidence, RECORD_BOOST_MAIN_STEP))
        return;
    for (const struct wire_record *record;
         (record = wire_next_record(records->data, records->length, &offset));)
        if (record->kind == RECORD_BOOST_SUITE_STEP)
            is_step[(uint16_t)record->value] = true;
    for (size_t i = 0; i < units->count; i++) {
        struct unit *unit = units->items[i];
        unit->step = unit->parent ? unit->parent->step : program_add_step(program, NULL, "main");
        if (!unit->is_suite || !is_step[(uint16_t)unit->id])
            continue;
        AUTO_FREE char *name =
            xformat(unit->parent ? "the fixture of %s" : "the global fixtures%s", unit->path);
        unit->step = program_add_step(program, unit->step, name);
    }
}

/* A test has the labels of its suites, and the shortest of their limits. */
static void inherit(struct test *test, const struct unit *unit, int64_t default_limit_us)
{
    unsigned limit_seconds = 0;
    for (; unit; unit = unit->parent) {
        for (size_t i = 0; i < unit->labels.count; i++)
            if (!string_list_has(&test_own_settings(test)->labels, unit->labels.items[i]))
                string_list_add_owned(&test_own_settings(test)->labels,
                                      text_repaired_string(unit->labels.items[i]));
        if (unit->limit_seconds > 0 && (limit_seconds == 0 || unit->limit_seconds < limit_seconds))
            limit_seconds = unit->limit_seconds;
    }
    /* The framework enforces it on the test alone, so harness only has to outlast it. */
    if (limit_seconds > 0)
        test->timeout_us = limit_seconds * SECOND_US + default_limit_us;
}

static void add_test(struct program *program, const struct unit *unit, const struct unit *master)
{
    struct unit_list needed = {0};
    const struct unit *disabled = boost_tree_add_dependencies(unit, &needed);
    AUTO_BUFFER key = {0};
    buffer_add_text(&key, unit->path);
    for (size_t i = 0; i < needed.count; i++)
        buffer_format(&key, ":%s", needed.items[i]->path);
    struct test *test = suite_add_test(program_suite(program, NULL), key.data, unit->path);
    test->location = xstrdup_optional(unit->location);
    test->allowed_failures = unit->expected_failures;
    test->step = step_at_depth(needed.count > 0 ? master->step : unit->step, WIRE_MOST_STEPS);
    inherit(test, unit, program->settings.timeout_us);
    if (!unit->is_enabled) /* Selecting it would enable it. */
        test_own_settings(test)->skip = xstrdup("disabled");
    else if (disabled)
        test_own_settings(test)->skip =
            xformat("it depends on %s, which is disabled", disabled->path);
    free(needed.items);
}

bool boost_read_listing(const struct job *job, const struct evidence *evidence, struct error *error)
{
    struct program *program = job->program;
    AUTO_BUFFER text = {0};
    AUTO_STRING_LIST filters = {0};
    CLEANUP(boost_tree_release) struct unit_list units = {0};
    if (!process_end_is_clean(evidence->end) ||
        !file_read(evidence->report_path, LARGEST_LISTING, &text, NULL) || text.length == 0 ||
        !boost_tree_read(text.data, &units))
        return error_set(error, "with --list_content it gave no listing");
    for (size_t i = 1; i < units.count; i++) {
        if (can_be_selected(units.items[i]))
            continue;
        error_set(error, "Boost.Test's filters cannot select its test %s", units.items[i]->path);
        launch_ask_for_whole(&program->launch, error->message);
        return false;
    }
    boost_add_filters(&program->settings, &filters);
    boost_tree_filter(&units, &filters);
    add_steps(program, evidence, &units);
    for (size_t i = 0; i < units.count; i++)
        if (!units.items[i]->is_suite && !units.items[i]->is_left_out)
            add_test(program, units.items[i], units.items[0]);
    return true;
}
