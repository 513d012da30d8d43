#include "changes/use.h"

#include "base/hash.h"

#include <stdlib.h>
#include <string.h>

enum {
    KEY_BYTES = 24
};

struct stored_use {
    struct use use;
    char key[KEY_BYTES];
};

struct stored_set {
    struct use_set set;
    char key[KEY_BYTES];
};

bool use_is_of_source(const struct use *use)
{
    return use->kind >= USE_SHAPE;
}

bool use_is_of_path(const struct use *use)
{
    return use->kind != USE_VARIABLE && use->kind != USE_VARIABLE_NAMES;
}

/* A map takes text. This is far quicker than printf, and a run spells millions. */
static void spell(uint64_t digest, char key[KEY_BYTES])
{
    for (; digest > 0; digest >>= 6)
        *key++ = (char)('0' + (digest & 63));
    *key = '\0';
}

static const char *keep_name(struct use_table *table, const char *name)
{
    char *kept = map_get(&table->names, name);
    if (!kept) {
        kept = xstrdup(name);
        map_put(&table->names, kept, kept);
    }
    return kept;
}

struct use *use_of(struct use_table *table, enum use_kind kind, const char *name, uint32_t line,
                   uint64_t value)
{
    const uint64_t numbers[] = {kind, line, value};
    char key[KEY_BYTES];
    spell(hash_text(name, hash_bytes(numbers, sizeof numbers, 0)), key);
    struct stored_use *stored = map_get(&table->uses, key);
    if (!stored) {
        stored = xcalloc(1, sizeof *stored);
        stored->use =
            (struct use){kind, keep_name(table, name), line, value, .serial = table->uses.count};
        map_put(&table->uses, memcpy(stored->key, key, strlen(key)), stored);
    }
    return &stored->use;
}

void use_list_add_all(struct use_list *list, const struct use_list *more)
{
    for (size_t i = 0; i < more->count; i++)
        ARRAY_PUSH(list, more->items[i]);
}

void use_list_release(struct use_list *list)
{
    free(list->items);
    *list = (struct use_list){0};
}

static int compare_serials(const void *left, const void *right)
{
    size_t first = (*(struct use *const *)left)->serial;
    size_t second = (*(struct use *const *)right)->serial;
    return COMPARE(first, second);
}

void use_list_put_in_order(struct use_list *list)
{
    size_t sorted = 1, kept = 0;
    while (sorted < list->count && list->items[sorted - 1]->serial < list->items[sorted]->serial)
        sorted++;
    if (sorted >= list->count)
        return;
    ARRAY_SORT(list, compare_serials);
    for (size_t i = 0; i < list->count; i++)
        if (kept == 0 || list->items[kept - 1] != list->items[i])
            list->items[kept++] = list->items[i];
    list->count = kept;
}

struct use_set *use_set_of(struct use_table *table, struct use_list *list)
{
    char key[KEY_BYTES];
    use_list_put_in_order(list);
    size_t bytes = list->count * sizeof(struct use *);
    spell(hash_bytes(list->items, bytes, 0), key);
    struct stored_set *stored = map_get(&table->sets, key);
    if (!stored) {
        stored = xcalloc(1, sizeof *stored);
        stored->set.uses =
            (struct use_list){xcalloc(list->count, sizeof(struct use *)), list->count};
        if (bytes > 0)
            memcpy(stored->set.uses.items, list->items, bytes);
        map_put(&table->sets, memcpy(stored->key, key, strlen(key)), stored);
    }
    return &stored->set;
}

bool use_set_has(const struct use_set *set, const struct use *use)
{
    return set->uses.count > 0 &&
           bsearch(&use, set->uses.items, set->uses.count, sizeof(struct use *), compare_serials);
}

uint64_t use_table_new_mark(struct use_table *table)
{
    return ++table->last_mark;
}

void use_table_release(struct use_table *table)
{
    for (size_t i = 0; i < table->sets.capacity; i++)
        if (table->sets.entries[i].key)
            use_list_release(&((struct use_set *)table->sets.entries[i].value)->uses);
    for (size_t i = 0; i < table->uses.capacity; i++)
        if (table->uses.entries[i].key)
            free(((struct use *)table->uses.entries[i].value)->part);
    map_release_with_values(&table->sets);
    map_release_with_values(&table->uses);
    map_release_with_values(&table->names);
}
