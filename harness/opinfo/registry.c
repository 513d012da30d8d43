#include "opinfo/registry.h"

#include "opinfo/support.h"

#include <stdlib.h>
#include <string.h>

#define ATTRIBUTE(field) #field, offsetof(struct opinfo, field), sizeof(((struct opinfo *)0)->field)

static const struct attribute {
    const char *name;
    size_t offset, size;
} attributes[] = {
    {ATTRIBUTE(family)},       {ATTRIBUTE(operation)},       {ATTRIBUTE(aliases)},
    {ATTRIBUTE(dtypes)},       {ATTRIBUTE(untested_dtypes)}, {ATTRIBUTE(variants)},
    {ATTRIBUTE(traits)},       {ATTRIBUTE(domain)},          {ATTRIBUTE(ulps)},
    {ATTRIBUTE(relative)},     {ATTRIBUTE(floor)},           {ATTRIBUTE(exact_unary)},
    {ATTRIBUTE(exact_binary)}, {ATTRIBUTE(reference)},       {ATTRIBUTE(samples)},
    {ATTRIBUTE(errors)},       {ATTRIBUTE(make_samples)},    {ATTRIBUTE(make_errors)},
    {ATTRIBUTE(known)},        {ATTRIBUTE(backend)},         {ATTRIBUTE(symbol)},
    {ATTRIBUTE(kernel)},       {ATTRIBUTE(unary_f32)},       {ATTRIBUTE(unary_f64)},
    {ATTRIBUTE(binary_f32)},   {ATTRIBUTE(binary_f64)},      {ATTRIBUTE(dense)},
    {ATTRIBUTE(alignment)},    {ATTRIBUTE(overread)},        {ATTRIBUTE(large_samples)},
};

/* The descriptions of one operator, at all levels. Overridden ones are kept, so that the order of
 * registration decides neither which one wins nor whether two collide. */
struct layers {
    struct opinfo *items;
    size_t count;
};

struct registered {
    char *name;
    struct layers layers;
    struct opinfo merged;
};

static struct registered **operators;
static size_t operator_count;

struct scope {
    struct registered *op;
    struct layers before;
};

static struct scope *scopes;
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

/* Returns the highest description that sets the attribute, or the highest of all for NULL. */
static const struct opinfo *winner(const struct layers *layers, const struct attribute *attribute)
{
    const struct opinfo *best = NULL;
    for (const struct opinfo *it = layers->items; it < layers->items + layers->count; it++)
        if ((!attribute || is_set(it, attribute)) && (!best || it->level > best->level))
            best = it;
    return best;
}

static void merge(struct registered *op)
{
    const struct opinfo *top = winner(&op->layers, NULL);
    op->merged = (struct opinfo){.size = sizeof op->merged, .name = op->name, .level = -1};
    if (!top)
        return;
    op->merged.file = top->file;
    op->merged.line = top->line;
    op->merged.level = top->level;
    for (const struct attribute *it = attributes; it < attributes + LENGTH_OF(attributes); it++) {
        const struct opinfo *from = winner(&op->layers, it);
        if (from)
            memcpy((char *)&op->merged + it->offset, (const char *)from + it->offset, it->size);
    }
}

static struct registered *find_operator(const char *name)
{
    for (size_t i = 0; name && i < operator_count; i++)
        if (strcmp(operators[i]->name, name) == 0)
            return operators[i];
    return NULL;
}

static struct registered *add_operator(const char *name)
{
    struct registered *op = checked(calloc(1, sizeof *op));
    op->name = checked(strdup(name));
    operators = grown(operators, operator_count, sizeof *operators);
    return operators[operator_count++] = op;
}

static const char *collision(const struct layers *layers, const struct opinfo *added)
{
    for (size_t i = 0; i < layers->count; i++) {
        const struct opinfo *old = &layers->items[i];
        for (size_t a = 0; old->level == added->level && a < LENGTH_OF(attributes); a++)
            if (is_set(old, &attributes[a]) && is_set(added, &attributes[a]))
                return text("%s: .%s is set twice at level %d, at %s:%d and at %s:%d; use a "
                            "higher level, OPINFO_SCOPED or opinfo_reset",
                            added->name, attributes[a].name, added->level, old->file, old->line,
                            added->file, added->line);
    }
    return NULL;
}

static bool is_valid_name(const char *name)
{
    return name && name[0] && !strpbrk(name, "/ \n");
}

const char *opinfo_register(const struct opinfo *description)
{
    struct opinfo added;
    if (!copy_sized(&added, sizeof added, description))
        return text("%s:%d: the description needs a newer library", added.file, added.line);
    if (!is_valid_name(added.name))
        return text("%s:%d: an operator needs a name without spaces or /", added.file, added.line);
    struct registered *op = find_operator(added.name);
    const char *error = op ? collision(&op->layers, &added) : NULL;
    if (error)
        return error;
    op = op ? op : add_operator(added.name);
    op->layers.items = grown(op->layers.items, op->layers.count, sizeof added);
    op->layers.items[op->layers.count++] = added;
    merge(op);
    return NULL;
}

const char *opinfo_reset(const char *name, const char *attribute)
{
    struct registered *op = find_operator(name);
    if (!op)
        return text("no operator is named %s", name);
    for (const struct attribute *it = attributes; it < attributes + LENGTH_OF(attributes); it++) {
        if (strcmp(it->name, attribute) != 0)
            continue;
        for (size_t i = 0; i < op->layers.count; i++)
            memset((char *)&op->layers.items[i] + it->offset, 0, it->size);
        merge(op);
        return NULL;
    }
    return text("no attribute is named %s", attribute);
}

const struct opinfo *opinfo_find(const char *name)
{
    const struct registered *op = find_operator(name);
    return op && op->layers.count ? &op->merged : NULL;
}

const struct opinfo *registry_operator(size_t index)
{
    return index < operator_count ? &operators[index]->merged : NULL;
}

void opinfo_require_(const char *error)
{
    if (error)
        give_up("%s", error);
}

size_t opinfo_begin_scope_(const struct opinfo *description)
{
    opinfo_require_(opinfo_register(description));
    struct registered *op = checked(find_operator(description->name));
    struct layers before = {.count = op->layers.count - 1};
    before.items = grown(NULL, before.count, sizeof *before.items);
    memcpy(before.items, op->layers.items, before.count * sizeof *before.items);
    scopes = grown(scopes, scope_count, sizeof *scopes);
    scopes[scope_count] = (struct scope){op, before};
    return scope_count++;
}

void opinfo_end_scope_(const size_t *depth)
{
    while (scope_count > *depth) {
        const struct scope *scope = &scopes[--scope_count];
        free(scope->op->layers.items);
        scope->op->layers = scope->before;
        merge(scope->op);
    }
}

void opinfo_end_scopes(void)
{
    opinfo_end_scope_(&(size_t){0});
}

const char *opinfo_register_consumer(const struct opinfo_consumer *consumer)
{
    struct opinfo_consumer added;
    if (!copy_sized(&added, sizeof added, consumer))
        return text("%s:%d: the consumer needs a newer library", added.file, added.line);
    if (!is_valid_name(added.name) || !added.check)
        return text("%s:%d: a consumer needs a .check, and a name without spaces or /", added.file,
                    added.line);
    for (size_t i = 0; i < consumer_count; i++)
        if (strcmp(consumers[i].name, added.name) == 0)
            return text("the consumer %s is registered twice, at %s:%d and at %s:%d", added.name,
                        consumers[i].file, consumers[i].line, added.file, added.line);
    consumers = grown(consumers, consumer_count, sizeof added);
    consumers[consumer_count++] = added;
    return NULL;
}

const struct opinfo_consumer *registry_consumer(size_t index)
{
    return index < consumer_count ? &consumers[index] : NULL;
}
