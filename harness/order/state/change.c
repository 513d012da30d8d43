#include "order/state/change.h"

#include "base/path.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

void state_list_add(struct state_list *list, const struct state_change *change)
{
    struct state_change copy = *change;
    copy.kind = xstrdup(change->kind);
    copy.name = xstrdup(change->name);
    copy.location = xstrdup_optional(change->location);
    copy.put_back = (struct string_list){0};
    string_list_add_all(&copy.put_back, &change->put_back);
    ARRAY_PUSH(list, copy);
}

void state_list_add_file(struct state_list *list, const char *path)
{
    AUTO_FREE char *here = realpath(".", NULL);
    AUTO_FREE char *shown = here ? path_from(here, path) : xstrdup(path);
    AUTO_FREE char *name = text_repaired_string(shown);
    state_list_add(list, &(struct state_change){STATE_FILE, name, .weight = STATE_DIRECT,
                                                .put_back = {(char **)&path, 1}});
}

void state_list_release(struct state_list *list)
{
    for (size_t i = 0; i < list->count; i++) {
        free(list->items[i].kind);
        free(list->items[i].name);
        free(list->items[i].location);
        string_list_release(&list->items[i].put_back);
    }
    free(list->items);
    *list = (struct state_list){0};
}

bool state_change_same(const struct state_change *left, const struct state_change *right)
{
    if (left->offset != right->offset || strcmp(left->name, right->name) != 0 ||
        strcmp(left->kind, right->kind) != 0)
        return false;
    if (left->offset) /* Their locations are only hints. */
        return true;
    return strcmp(left->location ? left->location : "", right->location ? right->location : "") ==
           0;
}

/* The names of the other kinds speak for themselves. */
static const char *introduction(const char *kind)
{
    static const char *const phrases[][2] = {
        {"heap", "memory reached from "},
        {"environment", "environment variable "},
        {"signal", "handling of "},
        {"descriptor", "descriptor of "},
        {"thread", "thread "},
        {"library", "loaded library "},
        {"fixture", "value of fixture "},
        {"module", "import of "},
        {"operator", "operator "},
        {STATE_FILE, "file "},
    };
    for (size_t i = 0; i < ARRAY_SIZE(phrases); i++)
        if (strcmp(kind, phrases[i][0]) == 0)
            return phrases[i][1];
    return "";
}

void state_change_describe(const struct state_change *change, struct buffer *out)
{
    buffer_add_text(out, introduction(change->kind));
    text_add_printable(out, change->name);
    if (!change->location)
        return;
    buffer_add_text(out, " (");
    text_add_printable(out, change->location);
    buffer_add_char(out, ')');
}
