#include "changes/compare.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

void knowledge_release(struct knowledge *knowledge)
{
    use_table_release(&knowledge->table);
    world_release(&knowledge->world);
    sources_release(&knowledge->sources);
}

static uint64_t present_value(struct knowledge *knowledge, const struct use *use)
{
    return world_value(&knowledge->world, use->kind, use->name);
}

static bool is_split(const struct version *version)
{
    return version && version->state == VERSION_SPLIT;
}

static bool has_no_effects(const struct knowledge *knowledge, const struct use *use)
{
    const struct version *version = sources_find(&knowledge->sources, use->value);
    return use->kind == USE_EFFECTS && is_split(version) && version->effects == 0;
}

static void want_versions(struct knowledge *knowledge, const struct use *use)
{
    AUTO_FREE char *path = world_path_of(&knowledge->world, use->name);
    uint64_t now = present_value(knowledge, use);
    struct version *old = sources_find(&knowledge->sources, use->value);
    sources_want(&knowledge->sources, old);
    if (old && now != 0)
        sources_want(&knowledge->sources, sources_read(&knowledge->sources, path, now));
}

/* Returns whether the part is the same in the present version. */
static bool follow_part(struct knowledge *knowledge, struct use *use)
{
    uint64_t now = present_value(knowledge, use);
    const struct version *old = sources_find(&knowledge->sources, use->value);
    const struct version *new = sources_find(&knowledge->sources, now);
    const struct function_outline *was = NULL, *is = NULL;
    if (!is_split(new)) /* pytest itself reports a file of tests that it cannot compile. */
        return has_no_effects(knowledge, use);
    if (!is_split(old) || (use->kind == USE_SHAPE && old->shape != new->shape) ||
        (use->kind == USE_EFFECTS && old->effects != new->effects))
        return false;
    if (use->kind == USE_FUNCTION) {
        was = version_function_at(old, use->line);
        is = was ? version_function_with_key(new, was->key) : NULL;
        use->part = was ? xstrdup(was->name) : NULL;
        if (!is || is->body != was->body)
            return false;
    }
    use->successor = use_of(&knowledge->table, use->kind, use->name, is ? is->line : 0, now);
    return true;
}

void compare_uses(struct knowledge *knowledge, const struct program *program,
                  const struct use_list *uses)
{
    AUTO_USE_LIST parts = {0};
    for (size_t i = 0; i < uses->count; i++) {
        struct use *use = uses->items[i];
        if (use->is_checked)
            continue;
        use->is_checked = true;
        use->has_changed = use->value == USE_UNKNOWN || use->value != present_value(knowledge, use);
        if (use->has_changed && use_is_of_source(use)) {
            want_versions(knowledge, use);
            ARRAY_PUSH(&parts, use);
        }
    }
    sources_split_wanted(&knowledge->sources, program);
    for (size_t i = 0; i < parts.count; i++)
        parts.items[i]->has_changed = !follow_part(knowledge, parts.items[i]);
}

/* A file's content says more than its size, which has often changed with it. */
const struct use *compare_find_change(struct use_set *set)
{
    for (size_t i = 0; !set->is_checked && i < set->uses.count; i++) {
        const struct use *use = set->uses.items[i];
        if (use->has_changed && (!set->changed || set->changed->kind == USE_LOOK))
            set->changed = use;
    }
    set->is_checked = true;
    return set->changed;
}

void compare_describe(struct knowledge *knowledge, const struct use *changed, struct buffer *out)
{
    const char *name = changed->name;
    if (changed->kind == USE_VARIABLE)
        buffer_format(out, "the variable %s has changed", name);
    else if (changed->kind == USE_VARIABLE_NAMES)
        buffer_add_text(out, "it takes the whole environment, where a variable is new or gone");
    else if (changed->value == USE_UNKNOWN)
        buffer_format(out, "%s changed while the test last ran", name);
    else if (changed->value == 0)
        buffer_format(out, "%s is new", name);
    else if (present_value(knowledge, changed) == 0)
        buffer_format(out, "%s is gone", name);
    else if (changed->kind == USE_NAMES || changed->kind == USE_MODULE_NAMES)
        buffer_format(out, "the folder %s has other names in it", name);
    else if (changed->kind == USE_PACKAGE_NAMES)
        buffer_format(out, "other packages are installed in %s", name);
    else if (changed->part)
        buffer_format(out, "%s in %s has changed", changed->part, name);
    else if (use_is_of_source(changed) &&
             is_split(sources_find(&knowledge->sources, present_value(knowledge, changed))))
        buffer_format(out, "%s has changed outside its functions", name);
    else
        buffer_format(out, "%s has changed", name);
}

/* Python loads parts of its own library only if it finds no bytecode, and the agent parts of itself
 * only for some tests. */
static bool is_loaded_file(const struct knowledge *knowledge, const struct use *use)
{
    bool is_standard = strstr(use->name, "/lib/python") && !strstr(use->name, "-packages/");
    const char *agent = world_name_of(&knowledge->world, knowledge->sources.agent_folder);
    const char *rest = text_after(use->name, agent);
    return (use->kind == USE_CONTENT || use->kind == USE_SHAPE || use->kind == USE_EFFECTS) &&
           use->value != 0 && !is_standard && !(rest && *rest == '/');
}

/* A mere attribute may be a property, so the text of a module does not show all that it runs. */
static const struct use *find_function_only_in(const struct use_set *first,
                                               const struct use_set *second)
{
    for (size_t i = 0; i < first->uses.count; i++)
        if (first->uses.items[i]->kind == USE_FUNCTION &&
            !use_set_has(second, first->uses.items[i]))
            return first->uses.items[i];
    return NULL;
}

static void add_only_in_first(const struct knowledge *knowledge, const struct use_set *first,
                              const struct use_set *second, struct use_list *only)
{
    AUTO_MAP names = {0};
    for (size_t i = 0; i < second->uses.count; i++)
        if (is_loaded_file(knowledge, second->uses.items[i]))
            map_put(&names, second->uses.items[i]->name, second->uses.items[i]);
    for (size_t i = 0; i < first->uses.count; i++)
        if (is_loaded_file(knowledge, first->uses.items[i]) &&
            !map_get(&names, first->uses.items[i]->name))
            ARRAY_PUSH(only, first->uses.items[i]);
}

char *compare_starts(struct knowledge *knowledge, const struct program *program,
                     struct use_set *old, const struct use_set *new)
{
    AUTO_USE_LIST different = {0};
    add_only_in_first(knowledge, new, old, &different);
    size_t added = different.count;
    add_only_in_first(knowledge, old, new, &different);
    const struct use *telling = NULL;
    for (size_t i = 0; !telling && i < different.count; i++)
        telling = different.items[i]->kind == USE_EFFECTS ? NULL : different.items[i];
    for (size_t i = 0; !telling && i < different.count; i++)
        sources_want(&knowledge->sources,
                     sources_find(&knowledge->sources, different.items[i]->value));
    sources_split_wanted(&knowledge->sources, program);
    for (size_t i = 0; i < different.count; i++) {
        const struct use *use = different.items[i];
        if (telling ? use == telling : !has_no_effects(knowledge, use))
            return xformat("its suite's start %s %s", i < added ? "now reads" : "no longer reads",
                           use->name);
    }
    old = compare_bring_forward(knowledge, old);
    const struct use *function = find_function_only_in(new, old);
    function = function ? function : find_function_only_in(old, new);
    return function ? xformat("its suite's start now runs other functions of %s", function->name)
                    : NULL;
}

struct use_set *compare_bring_forward(struct knowledge *knowledge, struct use_set *set)
{
    AUTO_USE_LIST list = {0};
    bool has_successor = false;
    for (size_t i = 0; !set->successor && i < set->uses.count; i++) {
        struct use *use = set->uses.items[i];
        has_successor |= use->successor != NULL;
        ARRAY_PUSH(&list, use->successor ? use->successor : use);
    }
    if (!set->successor)
        set->successor = has_successor ? use_set_of(&knowledge->table, &list) : set;
    return set->successor;
}
