#include "opinfo/registry.h"

#include "opinfo/support.h"

#include <stdlib.h>
#include <string.h>

#define ATTRIBUTE(field)                                                            \
    {                                                                               \
#field, offsetof(struct opinfo, field), sizeof(((struct opinfo *)0)->field) \
    }

static const struct attribute {
    const char *name;
    size_t offset, size;
} attributes[] = {
    ATTRIBUTE(family),       ATTRIBUTE(operation),       ATTRIBUTE(aliases),
    ATTRIBUTE(dtypes),       ATTRIBUTE(untested_dtypes), ATTRIBUTE(variants),
    ATTRIBUTE(traits),       ATTRIBUTE(domain),          ATTRIBUTE(ulps),
    ATTRIBUTE(relative),     ATTRIBUTE(floor),           ATTRIBUTE(exact_unary),
    ATTRIBUTE(exact_binary), ATTRIBUTE(reference),       ATTRIBUTE(samples),
    ATTRIBUTE(errors),       ATTRIBUTE(make_samples),    ATTRIBUTE(make_errors),
    ATTRIBUTE(known),        ATTRIBUTE(backend),         ATTRIBUTE(symbol),
    ATTRIBUTE(kernel),       ATTRIBUTE(unary_f32),       ATTRIBUTE(unary_f64),
    ATTRIBUTE(binary_f32),   ATTRIBUTE(binary_f64),
};

/* The descriptions of one operator. The losers are kept, so that the order of registration
 * decides neither the winner nor whether there is a collision. */
struct layers {
    struct opinfo *items;
    size_t count;
};

struct entry {
    char *name;
    struct layers layers;
    struct opinfo merged;
};

static struct entry **entries;
static size_t entry_count;

static struct scope {
    struct entry *entry;
    struct layers before;
} * scopes;
static size_t scope_count;

static struct opinfo_consumer *consumers;
static size_t consumer_count;

static void *grown(void *array, size_t count, size_t size)
{
    return checked(reallocarray(array, count + 1, size));
}

static bool is_zero(const void *start, size_t size)
{
    for (const char *byte = start; size > 0; size--)
        if (*byte++)
            return false;
    return true;
}

bool copy_sized(void *to, size_t size, const void *from)
{
    size_t given = *(const size_t *)from;
    memset(to, 0, size);
    memcpy(to, from, given < size ? given : size);
    return given <= size || is_zero((const char *)from + size, given - size);
}

static bool is_set(const struct opinfo *description, const struct attribute *attribute)
{
    return !is_zero((const char *)description + attribute->offset, attribute->size);
}

/* The description of the highest level that sets the attribute; with NULL, of any. */
static const struct opinfo *winner(const struct layers *layers, const struct attribute *attribute)
{
    const struct opinfo *best = NULL;
    for (const struct opinfo *it = layers->items; it < layers->items + layers->count; it++)
        if ((!attribute || is_set(it, attribute)) && (!best || it->level > best->level))
            best = it;
    return best;
}

static void merge(struct entry *entry)
{
    const struct opinfo *top = winner(&entry->layers, NULL);
    entry->merged = (struct opinfo){.size = sizeof entry->merged, .name = entry->name, .level = -1};
    if (!top)
        return;
    entry->merged.file = top->file;
    entry->merged.line = top->line;
    entry->merged.level = top->level;
    for (const struct attribute *it = attributes; it < attributes + LENGTH_OF(attributes); it++) {
        const struct opinfo *from = winner(&entry->layers, it);
        if (from)
            memcpy((char *)&entry->merged + it->offset, (const char *)from + it->offset, it->size);
    }
}

static struct entry *find_entry(const char *name)
{
    for (size_t i = 0; name && i < entry_count; i++)
        if (strcmp(entries[i]->name, name) == 0)
            return entries[i];
    return NULL;
}

static struct entry *add_entry(const char *name)
{
    struct entry *entry = checked(calloc(1, sizeof *entry));
    entry->name = checked(strdup(name));
    entries = grown(entries, entry_count, sizeof *entries);
    return entries[entry_count++] = entry;
}

static const char *collision(const struct layers *layers, const struct opinfo *new)
{
    for (size_t i = 0; i < layers->count; i++) {
        const struct opinfo *old = &layers->items[i];
        for (size_t a = 0; old->level == new->level &&a < LENGTH_OF(attributes); a++)
            if (is_set(old, &attributes[a]) && is_set(new, &attributes[a]))
                return text("%s: .%s is set twice at level %d, at %s:%d and at %s:%d; use a "
                            "higher level, OPINFO_SCOPED or opinfo_reset",
                            new->name, attributes[a].name, new->level, old->file, old->line,
                            new->file, new->line);
    }
    return NULL;
}

static bool is_valid_name(const char *name)
{
    return name && name[0] && !strpbrk(name, "/ \n");
}

const char *opinfo_register(const struct opinfo *description)
{
    struct opinfo new;
    if (!copy_sized(&new, sizeof new, description))
        return text("%s:%d: the description needs a newer library", new.file, new.line);
    if (!is_valid_name(new.name))
        return text("%s:%d: an operator needs a name without spaces or /", new.file, new.line);
    struct entry *entry = find_entry(new.name);
    const char *error = entry ? collision(&entry->layers, &new) : NULL;
    if (error)
        return error;
    entry = entry ? entry : add_entry(new.name);
    entry->layers.items = grown(entry->layers.items, entry->layers.count, sizeof new);
    entry->layers.items[entry->layers.count++] = new;
    merge(entry);
    return NULL;
}

const char *opinfo_reset(const char *name, const char *attribute)
{
    struct entry *entry = find_entry(name);
    if (!entry)
        return text("no operator is named %s", name);
    for (const struct attribute *it = attributes; it < attributes + LENGTH_OF(attributes); it++) {
        if (strcmp(it->name, attribute) != 0)
            continue;
        for (size_t i = 0; i < entry->layers.count; i++)
            memset((char *)&entry->layers.items[i] + it->offset, 0, it->size);
        merge(entry);
        return NULL;
    }
    return text("no attribute is named %s", attribute);
}

const struct opinfo *opinfo_find(const char *name)
{
    const struct entry *entry = find_entry(name);
    return entry && entry->layers.count ? &entry->merged : NULL;
}

const struct opinfo *registry_operator(size_t index)
{
    return index < entry_count ? &entries[index]->merged : NULL;
}

void opinfo_require_(const char *error)
{
    if (error)
        give_up("%s", error);
}

size_t opinfo_begin_scope_(const struct opinfo *description)
{
    opinfo_require_(opinfo_register(description));
    struct entry *entry = checked(find_entry(description->name));
    struct layers before = {.count = entry->layers.count - 1};
    before.items = grown(NULL, before.count, sizeof *before.items);
    memcpy(before.items, entry->layers.items, before.count * sizeof *before.items);
    scopes = grown(scopes, scope_count, sizeof *scopes);
    scopes[scope_count] = (struct scope){entry, before};
    return scope_count++;
}

void opinfo_end_scope_(const size_t *depth)
{
    while (scope_count > *depth) {
        const struct scope *scope = &scopes[--scope_count];
        free(scope->entry->layers.items);
        scope->entry->layers = scope->before;
        merge(scope->entry);
    }
}

void opinfo_end_scopes(void)
{
    opinfo_end_scope_(&(size_t){0});
}

const char *opinfo_register_consumer(const struct opinfo_consumer *consumer)
{
    struct opinfo_consumer new;
    if (!copy_sized(&new, sizeof new, consumer))
        return text("%s:%d: the consumer needs a newer library", new.file, new.line);
    if (!is_valid_name(new.name) || !new.check)
        return text("%s:%d: a consumer needs a .check, and a name without spaces or /", new.file,
                    new.line);
    for (size_t i = 0; i < consumer_count; i++)
        if (strcmp(consumers[i].name, new.name) == 0)
            return text("the consumer %s is registered twice, at %s:%d and at %s:%d", new.name,
                        consumers[i].file, consumers[i].line, new.file, new.line);
    consumers = grown(consumers, consumer_count, sizeof new);
    consumers[consumer_count++] = new;
    return NULL;
}

const struct opinfo_consumer *registry_consumer(size_t index)
{
    return index < consumer_count ? &consumers[index] : NULL;
}
