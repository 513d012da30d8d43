#include "adapter/boost/tree.h"

#include "base/map.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

#define LABEL_START ",label=\""
#define LABEL_END "\"];\n"

/* Cuts the last "|LEAD..." off a label, and returns what follows the lead. */
static char *cut_field(char *label, const char *lead)
{
    char *bar = strrchr(label, '|');
    if (!bar || !text_starts_with(bar + 1, lead))
        return NULL;
    *bar = '\0';
    return bar + 1 + strlen(lead);
}

static unsigned cut_number(char *label, const char *lead)
{
    const char *digits = cut_field(label, lead);
    return digits ? (unsigned)strtoul(digits, NULL, 10) : 0;
}

/* It is "NAME|FILE(LINE)|timeout=N|expected failures=N|labels: @A @B", with no escapes. */
static void read_label(struct unit *unit, char *label)
{
    for (char *rest = cut_field(label, "labels: @"), *next; rest; rest = next) {
        if ((next = strstr(rest, " @")))
            *next = '\0', next += strlen(" @");
        string_list_add(&unit->labels, rest);
    }
    unit->expected_failures = cut_number(label, "expected failures=");
    unit->limit_seconds = cut_number(label, "timeout=");
    char *file = cut_field(label, ""), *line = file ? strrchr(file, '(') : NULL;
    if (line && line > file)
        unit->location = xformat("%.*s:%lu", (int)(line - file), file, strtoul(line + 1, NULL, 10));
    const char *above = unit->parent->path;
    unit->path = xformat("%s%s%s", above, *above ? "/" : "", label);
    unit->name = unit->path + strlen(unit->path) - strlen(label);
}

struct reading {
    struct unit_list *units;
    struct unit *suite; /* The one that is open. */
    struct map by_name; /* Such as "tu7". */
    struct {
        ARRAY_OF(struct edge {
            struct unit *from;
            const char *to;
        });
    } edges;
};

/* Returns what follows the unit, or NULL. */
static char *read_unit(struct reading *reading, char *text)
{
    char *label = strstr(text, LABEL_START), *end = label ? strstr(label, LABEL_END) : NULL;
    if (!end || (!reading->suite && reading->units->count > 0))
        return NULL;
    *label = *end = '\0';
    struct unit *unit = xcalloc(1, sizeof *unit);
    *unit = (struct unit){.id = strtoul(text + strlen("tu"), NULL, 10),
                          .is_enabled_by_default = strstr(text, "color=green") != NULL,
                          .parent = reading->suite};
    ARRAY_PUSH(reading->units, unit);
    *strchr(text, '[') = '\0';
    map_put(&reading->by_name, text, unit);
    if (unit->parent) {
        ARRAY_PUSH(&unit->parent->children, unit);
        read_label(unit, label + strlen(LABEL_START));
    } else {
        unit->name = unit->path = xstrdup("");
    }
    return end + strlen(LABEL_END);
}

/* Returns what follows the line, or NULL. */
static char *read_line(struct reading *reading, char *line)
{
    const struct unit_list *units = reading->units;
    struct unit *last = units->count > 0 ? units->items[units->count - 1] : NULL;
    size_t digits = text_starts_with(line, "tu") ? strspn(line + strlen("tu"), "0123456789") : 0;
    if (digits > 0 && text_starts_with(line + strlen("tu") + digits, "[shape="))
        return read_unit(reading, line);
    char *end = strchr(line, '\n');
    if (!end || !last)
        return NULL;
    *end = '\0';
    char *style = strstr(line, "[color=red"), *arrow = strstr(line, " -> ");
    if (strcmp(line, "{") == 0) {
        last->is_suite = true;
        reading->suite = last;
    } else if (strcmp(line, "}") == 0 && reading->suite) {
        reading->suite = reading->suite->parent;
    } else if (style && arrow && arrow < style) {
        *style = '\0';
        ARRAY_PUSH(&reading->edges, (struct edge){last, arrow + strlen(" -> ")});
    }
    return end + 1;
}

bool boost_tree_read(char *text, struct unit_list *units)
{
    struct reading reading = {units};
    char *rest = (char *)text_after(text, "digraph G {rankdir=LR;\n");
    while (rest && *rest)
        rest = read_line(&reading, rest);
    bool is_whole = rest && units->count > 0 && units->items[0]->is_suite && !reading.suite;
    for (size_t i = 0; is_whole && i < reading.edges.count; i++) {
        struct unit *needed = map_get(&reading.by_name, reading.edges.items[i].to);
        if ((is_whole = needed != NULL))
            ARRAY_PUSH(&reading.edges.items[i].from->dependencies, needed);
    }
    map_release(&reading.by_name);
    free(reading.edges.items);
    return is_whole;
}

/* A star is a wildcard only at the two ends. */
static bool name_matches(const char *name, const char *pattern)
{
    bool is_open_before = *pattern == '*',
         is_open_after = text_ends_with(pattern + is_open_before, "*");
    AUTO_FREE char *text =
        xstrndup(pattern + is_open_before, strlen(pattern) - is_open_before - is_open_after);
    if (is_open_before)
        return is_open_after ? strstr(name, text) != NULL : text_ends_with(name, text);
    return is_open_after ? text_starts_with(name, text) : strcmp(name, text) == 0;
}

static void add_by_path(struct unit *suite, const char *filter, struct unit_list *found)
{
    filter += strspn(filter, "/");
    if (!*filter) {
        ARRAY_PUSH(found, suite);
        return;
    }
    size_t length = strcspn(filter, "/");
    for (size_t i = 0; i < suite->children.count; i++) {
        AUTO_FREE char *patterns = xstrndup(filter, length);
        char *rest = patterns, *pattern;
        while ((pattern = strsep(&rest, ",")) &&
               !name_matches(suite->children.items[i]->name, pattern))
            continue;
        if (pattern)
            add_by_path(suite->children.items[i], filter + length, found);
    }
}

static void add_matching(const struct unit_list *units, const char *filter, struct unit_list *found)
{
    if (*filter != '@')
        add_by_path(units->items[0], filter, found);
    for (size_t i = 0; *filter == '@' && i < units->count; i++)
        if (string_list_has(&units->items[i]->labels, filter + 1))
            ARRAY_PUSH(found, units->items[i]);
}

static void enable_one(struct unit *unit, struct unit_list *waiting)
{
    unit->is_enabled = true;
    unit->is_left_out = false;
    for (size_t i = 0; i < unit->dependencies.count; i++)
        if (!unit->dependencies.items[i]->is_enabled)
            ARRAY_PUSH(waiting, unit->dependencies.items[i]);
}

static void enable(struct unit *unit, struct unit_list *waiting)
{
    enable_one(unit, waiting);
    for (size_t i = 0; i < unit->children.count; i++)
        enable(unit->children.items[i], waiting);
}

static void disable(struct unit *unit)
{
    unit->is_enabled = false;
    unit->is_left_out = true;
    for (size_t i = 0; i < unit->children.count; i++)
        disable(unit->children.items[i]);
}

void boost_tree_filter(const struct unit_list *units, const struct string_list *filters)
{
    struct unit_list waiting = {0}, unwanted = {0};
    bool selects = false;
    for (size_t i = 0; i < filters->count; i++) {
        AUTO_FREE char *copy = xstrdup(filters->items[i]);
        for (char *rest = copy, *filter; (filter = strsep(&rest, ":"));) {
            bool has_sign = *filter == '!' || *filter == '+';
            selects |= *filter && !has_sign;
            if (*filter)
                add_matching(units, filter + has_sign, *filter == '!' ? &unwanted : &waiting);
        }
    }
    for (size_t i = 0; i < units->count; i++) {
        units->items[i]->is_enabled = !selects && units->items[i]->is_enabled_by_default;
        units->items[i]->is_left_out = selects;
    }
    while (waiting.count > 0) {
        struct unit *unit = waiting.items[--waiting.count];
        if (unit->is_enabled)
            continue;
        enable(unit, &waiting);
        for (struct unit *outer = unit->parent; outer && outer->parent; outer = outer->parent)
            enable_one(outer, &waiting);
    }
    for (size_t i = 0; i < unwanted.count; i++)
        disable(unwanted.items[i]);
    free(waiting.items);
    free(unwanted.items);
}

static void add_own(const struct unit *unit, struct unit_list *needed)
{
    for (size_t i = 0; i < unit->dependencies.count; i++)
        if (!ARRAY_HAS(needed, unit->dependencies.items[i]))
            ARRAY_PUSH(needed, unit->dependencies.items[i]);
}

static void add_of_outer(const struct unit *unit, struct unit_list *needed)
{
    while ((unit = unit->parent))
        add_own(unit, needed);
}

/* Returns a disabled unit in it, or NULL. */
static const struct unit *add_of_inner(const struct unit *unit, struct unit_list *needed)
{
    const struct unit *disabled = unit->is_enabled ? NULL : unit;
    add_own(unit, needed);
    for (size_t i = 0; !disabled && i < unit->children.count; i++)
        disabled = add_of_inner(unit->children.items[i], needed);
    return disabled;
}

const struct unit *boost_tree_add_dependencies(const struct unit *unit, struct unit_list *needed)
{
    const struct unit *disabled = NULL;
    add_own(unit, needed);
    add_of_outer(unit, needed);
    for (size_t i = 0; !disabled && i < needed->count; i++) {
        add_of_outer(needed->items[i], needed);
        disabled = add_of_inner(needed->items[i], needed);
    }
    return disabled;
}

void boost_tree_release(struct unit_list *units)
{
    for (size_t i = 0; i < units->count; i++) {
        struct unit *unit = units->items[i];
        free(unit->path);
        free(unit->location);
        string_list_release(&unit->labels);
        free(unit->children.items);
        free(unit->dependencies.items);
        free(unit);
    }
    free(units->items);
}
