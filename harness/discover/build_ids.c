#include "discover/build_ids.h"

#include "base/path.h"
#include "base/text.h"
#include "discover/walk.h"

#include <stdlib.h>
#include <string.h>

enum {
    MANY_PROGRAMS = 6
};

struct naming {
    const char *root;
    const struct build_folder *folder;
    struct map heirs, shared, taken; /* By id. */
};

/* A file outside the build gives no stable id: its path may vary, and other builds may run it
 * too. Automake's tests have the path that they would have inside. */
static bool has_stable_id(const struct naming *naming, const struct program *program)
{
    const char *top = naming->folder->top;
    AUTO_FREE char *path = discovery_file_spelling(naming->root, program->found.path);
    return naming->folder->convention == CONVENTION_AUTOMAKE ||
           (strcmp(path, top) != 0 && path_is_within(top, path));
}

static char *qualified(const char *id, const char *name)
{
    AUTO_FREE char *repaired = text_repaired_string(name);
    return xformat("%s@%s", strcmp(id, ".") == 0 ? "" : id, repaired);
}

static void qualify_id(struct naming *naming, struct program *program)
{
    AUTO_FREE char *start = qualified(program->id, program->declared.name);
    free(program->id);
    program->id = xstrdup(start);
    for (size_t copy = 2; map_get(&naming->taken, program->id); copy++) {
        free(program->id);
        program->id = xformat("%s#%zu", start, copy);
    }
    map_put(&naming->taken, program->id, program);
}

/* An earlier release had a program for each of these tests. */
static void recall_ids(struct program *program, bool has_file_to_itself)
{
    struct declaration *declared = &program->declared;
    for (size_t i = 0; declared->was_whole && i < declared->tests.count; i++)
        declared->tests.items[i].former_suite =
            has_file_to_itself && declared->tests.count == 1
                ? xstrdup(program->id)
                : qualified(program->id, declared->tests.items[i].name);
}

/* One that an earlier release folded keeps the id that it had. */
static bool is_better_heir(const struct declaration *one, const struct declaration *other)
{
    bool was_folded = one->tests.count > 0 && !one->was_whole;
    bool other_was_folded = other->tests.count > 0 && !other->was_whole;
    return was_folded != other_was_folded ? was_folded : one->tests.count > other->tests.count;
}

void build_ids_give(const char *root, const struct build_folder *folder,
                    const struct program_list *programs)
{
    struct naming naming = {root, folder};
    AUTO_FREE bool *is_heir = xcalloc(programs->count, sizeof *is_heir);
    AUTO_FREE bool *is_alone = xcalloc(programs->count, sizeof *is_alone);
    AUTO_FREE char *folder_id = path_from(root, folder->path);
    for (size_t i = 0; i < programs->count; i++) {
        struct program *program = programs->items[i], *heir = map_get(&naming.heirs, program->id);
        if (heir)
            map_put(&naming.shared, program->id, program);
        if (!heir || is_better_heir(&program->declared, &heir->declared))
            map_put(&naming.heirs, program->id, program);
    }
    for (size_t i = 0; i < programs->count; i++) {
        is_heir[i] = map_get(&naming.heirs, programs->items[i]->id) == programs->items[i];
        is_alone[i] = !map_get(&naming.shared, programs->items[i]->id);
    }
    for (size_t i = 0; i < programs->count; i++) {
        struct program *program = programs->items[i];
        bool is_stable = has_stable_id(&naming, program);
        if (!is_stable)
            program_set_id(program, folder->top);
        recall_ids(program, is_stable && is_alone[i]);
        if (!is_stable || !is_heir[i] || (program->declared.tests.count == 0 && !is_alone[i]))
            qualify_id(&naming, program);
        if (programs->count >= MANY_PROGRAMS)
            program->declared.folder_id = text_repaired_string(folder_id);
    }
    map_release(&naming.heirs);
    map_release(&naming.shared);
    map_release(&naming.taken);
}
