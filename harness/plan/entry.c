#include "plan/entry.h"

#include "adapter/adapter.h"
#include "base/path.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

struct entry entry_of_program(const struct program *program)
{
    const struct declaration *declared = &program->declared;
    struct entry entry = {declared->name, declared->former_suite};
    if (declared->tests.count > 0)
        return (struct entry){0};
    if (!entry.former_suite && (declared->was_whole || program->adapter->whole))
        entry.former_suite = program->id;
    if (!entry.name && entry.former_suite)
        entry.name = path_name(program->found.path);
    return entry;
}

static char *id_in(const char *suite, const char *name)
{
    AUTO_FREE char *repaired = text_repaired_string(name);
    return xformat("%s::%s", suite, repaired);
}

bool entry_matches(struct entry entry, const char *text,
                   bool (*matches)(const char *name, const char *text))
{
    if (!entry.name)
        return false;
    AUTO_FREE char *id = entry.former_suite ? id_in(entry.former_suite, entry.name) : NULL;
    return matches(entry.name, text) ||
           (id && (matches(id, text) || matches(entry.former_suite, text)));
}

static void move_record(struct timings *timings, const struct map *current, struct entry entry,
                        const char *suite, const char *name)
{
    struct timed_suite *former =
        entry.former_suite ? map_get(&timings->suites_by_id, entry.former_suite) : NULL;
    if (!former)
        return;
    AUTO_FREE char *old_id = id_in(entry.former_suite, entry.name), *id = id_in(suite, name);
    struct timed_test *old = map_get(&timings->tests_by_id, old_id);
    if (strcmp(old_id, id) == 0)
        return;
    if (old && !map_get(&timings->tests_by_id, id)) {
        struct timed_test *test = timings_test(timings, suite, id);
        test->duration_us = old->duration_us;
        test->status = former->is_unfinished ? STATUS_NOT_RUN : old->status;
    }
    if (old)
        *old = (struct timed_test){.id = old->id, .steps = old->steps, .is_gone = true};
    if (!map_get(current, former->id))
        former->is_unfinished = false;
}

void entry_update_timings(struct timings *timings, const struct program_list *programs)
{
    AUTO_MAP current = {0};
    for (size_t i = 0; i < programs->count; i++)
        map_put(&current, programs->items[i]->id, programs->items[i]);
    for (size_t i = 0; i < programs->count; i++) {
        const struct program *program = programs->items[i];
        const struct declaration *declared = &program->declared;
        if (declared->tests.count == 0 && declared->former_suite)
            move_record(timings, &current, entry_of_program(program), program->id, declared->name);
        for (size_t j = 0; j < declared->tests.count; j++) {
            const struct declared_test *test = &declared->tests.items[j];
            move_record(timings, &current, (struct entry){test->name, test->former_suite},
                        program->id, test->key);
        }
    }
}
