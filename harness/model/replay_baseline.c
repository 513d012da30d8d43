#include "model/replay_baseline.h"

#include "base/text.h"
#include "model/json.h"

#include <string.h>

static bool check_document(json_t *document, const char *path, struct error *error)
{
    json_int_t format;
    const char *kind;
    if (json_unpack(document, "{sI ss}", "format", &format, "kind", &kind) != 0 ||
        strcmp(kind, "replay") != 0 ||
        (format <= JSON_FORMAT && !json_is_array(json_object_get(document, "nodes"))))
        return error_set(error, "--baseline %s was not written by `harness replay --json`", path);
    return format <= JSON_FORMAT ||
           error_set(error, "--baseline %s has format %lld, and this harness reads format %d", path,
                     format, JSON_FORMAT);
}

json_t *replay_baseline_parse(const struct buffer *text, const char *path, struct error *error)
{
    json_error_t fault;
    json_t *document = json_loadb(buffer_text(text), text->length, 0, &fault), *nodes = NULL;
    if (!document)
        error_set(error, "%s:%d: the baseline is not JSON: %s", path, fault.line, fault.text);
    else if (check_document(document, path, error))
        nodes = json_incref(json_object_get(document, "nodes"));
    json_decref(document);
    return nodes;
}

static char *key_of(json_t *entry)
{
    json_int_t graph;
    const char *name, *op;
    if (json_unpack(entry, "{sI ss ss}", "graph", &graph, "name", &name, "op", &op) != 0)
        return xstrdup("");
    return xformat("%lld %s %s", graph, name, op);
}

static json_t *timed_by_key(json_t *nodes)
{
    json_t *index = json_object(), *entry;
    size_t i;
    json_array_foreach(nodes, i, entry)
    {
        AUTO_FREE char *key = key_of(entry);
        if (json_is_number(json_object_get(entry, "median_us")))
            json_object_set(index, key, entry);
    }
    return index;
}

bool replay_baseline_match(struct replay *replay, json_t *nodes, struct error *error)
{
    json_t *index = timed_by_key(nodes);
    size_t matched = 0, unmatched = 0;
    for (size_t i = 0; i < replay->nodes.count; i++) {
        struct replay_node *node = &replay->nodes.items[i];
        if (!node->is_selected)
            continue;
        AUTO_FREE char *key = key_of(node->facts);
        json_t *entry = json_object_get(index, key);
        node->has_baseline = entry != NULL;
        node->baseline.median_us = json_number_value(json_object_get(entry, "median_us"));
        node->baseline.spread_us = json_number_value(json_object_get(entry, "spread_us"));
        ++*(entry ? &matched : &unmatched);
    }
    json_decref(index);
    if (unmatched > 0)
        string_list_add_owned(&replay->notices, xformat("the baseline has no time for %zu call%s",
                                                        unmatched, text_plural(unmatched)));
    return matched > 0 ||
           error_set(error,
                     "the baseline has a time for none of these calls; is it of this graph?");
}
