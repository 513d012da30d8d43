#include "model/json.h"
#include "order/findings.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    HEXADECIMAL = 16
};

static json_t *strings_if_any(const struct string_list *list)
{
    return list->count > 0 ? json_of_strings(list) : NULL;
}

static json_t *finding_to_json(const struct finding *finding)
{
    json_t *state = json_array();
    for (size_t i = 0; i < finding->state.count; i++) {
        const struct state_change *change = &finding->state.items[i];
        json_array_append_new(state, json_pack("{ss so so* sb}", "kind", change->kind, "name",
                                               json_of_text(change->name), "location",
                                               json_of_text(change->location), "confirmed",
                                               change->is_confirmed));
    }
    return json_pack(
        "{ss ss so ss* si so so* so so* so*}", "kind", finding_kind_name(finding->kind), "test",
        finding->test, "culprits", json_of_strings(&finding->culprits), "through",
        finding->culprits.count > 0 ? finding_route_name(finding->route) : NULL, "group",
        (int)finding->group, "state", state, "state_left_out",
        strings_if_any(&finding->state_left_out), "reproduce", json_of_text(finding->reproduce),
        "failure", json_of_text(finding->failure), "note", json_of_text(finding->note));
}

static json_t *shard_to_json(const struct shard *shard)
{
    return json_pack("{si si so*}", "index", (int)shard->index, "total", (int)shard->total,
                     "plan_digest",
                     shard->plan_digest ? json_sprintf("%016" PRIx64, shard->plan_digest) : NULL);
}

static json_t *merged_shards_to_json(const struct findings *findings)
{
    json_t *shards = findings->merged_shards.count > 0 ? json_array() : NULL;
    for (size_t i = 0; i < findings->merged_shards.count; i++) {
        json_t *shard = shard_to_json(&findings->merged_shards.items[i].shard);
        json_object_set_new(shard, "complete",
                            json_boolean(findings->merged_shards.items[i].complete));
        json_array_append_new(shards, shard);
    }
    return shards;
}

json_t *findings_to_json(const struct findings *findings)
{
    json_t *list = json_array(), *errors = json_array(), *pairs = NULL, *unfinished = NULL;
    for (size_t i = 0; i < findings->list.count; i++)
        json_array_append_new(list, finding_to_json(&findings->list.items[i]));
    for (size_t i = 0; i < findings->errors.count; i++)
        json_array_append_new(errors, suite_error_to_json(&findings->errors.items[i]));
    if (findings->counts_pairs)
        pairs = json_pack("{sI sI}", "covered", (json_int_t)findings->covered_pairs, "total",
                          (json_int_t)findings->total_pairs);
    if (findings->unfinished)
        unfinished = json_pack("{ss so}", "test", findings->unfinished, "suspects",
                               json_of_strings(&findings->suspects));
    return json_pack(
        "{si ss sb sI so* so* so* so so so* so* so* so*}", "format", JSON_FORMAT, "kind",
        "findings", "complete", findings->complete, "trials", (json_int_t)findings->trials, "pairs",
        pairs, "shard", findings->shard.total > 0 ? shard_to_json(&findings->shard) : NULL,
        "shards", merged_shards_to_json(findings), "findings", list, "errors", errors, "unfinished",
        unfinished, "unreached", strings_if_any(&findings->unreached), "unconfirmed",
        strings_if_any(&findings->unconfirmed), "notes", strings_if_any(&findings->notes));
}

static bool read_state(json_t *changes, struct state_list *state)
{
    for (size_t i = 0; i < json_array_size(changes); i++) {
        json_t *json = json_array_get(changes, i);
        struct state_change change = {
            (char *)json_text_of(json, "kind"), (char *)json_text_of(json, "name"),
            (char *)json_text_of(json, "location"),
            .is_confirmed = json_is_true(json_object_get(json, "confirmed"))};
        if (!change.kind || !change.name)
            return false;
        state_list_add(state, &change);
    }
    return true;
}

static bool read_finding(json_t *json, struct findings *findings)
{
    const char *kind = json_text_of(json, "kind"), *route = json_text_of(json, "through");
    struct finding read = {.kind = FINDING_VICTIM};
    if (!kind || !json_text_of(json, "test") || !json_text_of(json, "reproduce"))
        return false;
    while (read.kind < FINDING_UNFINISHED && strcmp(finding_kind_name(read.kind), kind) != 0)
        read.kind++;
    for (enum finding_route each = 0; route && each < FINDING_ROUTE_COUNT; each++)
        read.route = strcmp(finding_route_name(each), route) == 0 ? each : read.route;
    read.test = xstrdup(json_text_of(json, "test"));
    read.reproduce = xstrdup(json_text_of(json, "reproduce"));
    read.failure = xstrdup_optional(json_text_of(json, "failure"));
    read.note = xstrdup_optional(json_text_of(json, "note"));
    json_add_strings(&read.culprits, json_object_get(json, "culprits"));
    json_add_strings(&read.state_left_out, json_object_get(json, "state_left_out"));
    struct finding *finding = findings_add(findings, read);
    return read_state(json_object_get(json, "state"), &finding->state) &&
           finding->kind != FINDING_UNFINISHED;
}

static bool read_shard(json_t *json, struct shard *shard)
{
    int64_t index = json_amount(json_object_get(json, "index")),
            total = json_amount(json_object_get(json, "total"));
    const char *digest = json_text_of(json, "plan_digest");
    *shard = (struct shard){(unsigned)index, (unsigned)total,
                            digest ? strtoull(digest, NULL, HEXADECIMAL) : 0};
    return index >= 1 && index <= total && total <= MAX_SHARDS;
}

static bool read_shards(json_t *json, struct findings *findings)
{
    json_t *merged = json_object_get(json, "shards");
    for (size_t i = 0; i < json_array_size(merged); i++) {
        struct hunted_shard each = {
            .complete = json_is_true(json_object_get(json_array_get(merged, i), "complete"))};
        if (!read_shard(json_array_get(merged, i), &each.shard))
            return false;
        ARRAY_PUSH(&findings->merged_shards, each);
    }
    return !json_object_get(json, "shard") ||
           read_shard(json_object_get(json, "shard"), &findings->shard);
}

bool findings_from_json(json_t *json, struct findings *findings, struct error *error)
{
    json_t *list = json_object_get(json, "findings"), *pairs = json_object_get(json, "pairs");
    json_t *unfinished = json_object_get(json, "unfinished");
    *findings =
        (struct findings){.complete = json_is_true(json_object_get(json, "complete")),
                          .trials = (size_t)json_amount(json_object_get(json, "trials")),
                          .counts_pairs = pairs != NULL,
                          .covered_pairs = (uint64_t)json_amount(json_object_get(pairs, "covered")),
                          .total_pairs = (uint64_t)json_amount(json_object_get(pairs, "total")),
                          .unfinished = xstrdup_optional(json_text_of(unfinished, "test"))};
    json_add_strings(&findings->suspects, json_object_get(unfinished, "suspects"));
    json_add_strings(&findings->unreached, json_object_get(json, "unreached"));
    json_add_strings(&findings->unconfirmed, json_object_get(json, "unconfirmed"));
    json_add_strings(&findings->notes, json_object_get(json, "notes"));
    if (!json_is_array(list))
        return error_set(error, "it has no list of findings");
    for (size_t i = 0; i < json_array_size(list); i++)
        if (!read_finding(json_array_get(list, i), findings))
            return error_set(error, "its finding number %zu is damaged", i + 1);
    return read_shards(json, findings) || error_set(error, "its shard is not one of K/N");
}
