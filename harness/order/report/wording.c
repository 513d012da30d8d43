#include "order/report/wording.h"

#include "base/text.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    VICTIMS_PER_CHANGE = 4 /* A list of tests may be this many times as long as one of changes. */
};

struct finding_group findings_group(const struct findings *findings, unsigned group, size_t first)
{
    struct finding_group members = {0};
    for (size_t i = first; i < findings->list.count; i++)
        if (findings->list.items[i].group == group)
            ARRAY_PUSH(&members, &findings->list.items[i]);
    return members;
}

const char *wording_name(const char *prefix, const char *id)
{
    const char *name = prefix ? text_after(id, prefix) : NULL;
    return name ? name : id;
}

const char *wording_verdict(const struct finding *finding)
{
    switch (finding->kind) {
    case FINDING_VICTIM:
        return " fails after ";
    case FINDING_BRITTLE:
        return " fails alone, and passes after ";
    case FINDING_SELF:
        return finding->route == THROUGH_OUTSIDE ? " fails when it runs again without a reset"
                                                 : " fails when it runs twice in one process";
    case FINDING_FLAKY:
        return " is flaky: its verdict varies with no change of order";
    default:
        return " always fails: alone, and in every order tried";
    }
}

void wording_add_culprits(const char *prefix, const struct finding *finding, struct buffer *out)
{
    size_t count = finding->kind == FINDING_SELF ? 0 : finding->culprits.count;
    buffer_add_text(out, finding->route == THROUGH_IMPORT ? "the import of " : "");
    for (size_t i = 0; i < count; i++)
        buffer_format(out, "%s%s",
                      i == 0          ? ""
                      : i + 1 < count ? ", "
                                      : " and ",
                      wording_name(prefix, finding->culprits.items[i]));
}

struct lines {
    void (*add)(void *context, const char *label, const char *text);
    void *context;
};

static void add_list(const struct lines *lines, const char *label, const struct string_list *texts,
                     size_t most)
{
    size_t shown = texts->count - 1 > most ? SMALLER(most, texts->count) : texts->count;
    for (size_t i = 0; i < shown; i++)
        lines->add(lines->context, i == 0 ? label : "", texts->items[i]);
    if (shown == texts->count)
        return;
    AUTO_FREE char *rest = xformat("and %zu more, which --json lists", texts->count - shown);
    lines->add(lines->context, "", rest);
}

static void add_change(struct string_list *texts, const struct state_change *change)
{
    AUTO_BUFFER text = {0};
    state_change_describe(change, &text);
    if (!change->is_confirmed || !string_list_has(texts, buffer_text(&text)))
        string_list_add(texts, buffer_text(&text));
}

static const char *fix_for(const struct finding *finding, size_t members)
{
    if (finding->kind == FINDING_BRITTLE)
        return members > 1 ? "set that up for each of these tests"
                           : "set that up for this test too";
    return finding->culprits.count > 1 ? "make the culprit that changes that undo it when it ends"
           : finding->kind == FINDING_SELF ? "make the test undo that when it ends"
                                           : "make the culprit undo that when it ends";
}

static void add_state(const struct lines *lines, const struct finding_group *group, size_t most)
{
    const struct finding *model = group->items[0];
    AUTO_STRING_LIST causes = {0};
    AUTO_STRING_LIST others = {0};
    size_t unexplained = 0;
    for (size_t i = group->count; i-- > 0;)
        model = finding_causes(group->items[i]) == 0 ? (unexplained++, group->items[i]) : model;
    for (size_t i = 0; i < group->count; i++)
        for (size_t j = 0; j < finding_causes(group->items[i]); j++)
            add_change(&causes, &group->items[i]->state.items[j]);
    for (size_t i = finding_causes(model); i < model->state.count; i++)
        add_change(&others, &model->state.items[i]);
    add_list(lines, "caused by:", &causes, most);
    if (unexplained > 0 && causes.count > 0) {
        AUTO_FREE char *text = xformat("but that is confirmed for only %zu of these %zu tests",
                                       group->count - unexplained, group->count);
        lines->add(lines->context, "", text);
    }
    if (unexplained == 0 && others.count > 0 && most != SIZE_MAX) {
        AUTO_FREE char *text = xformat("%zu other thing%s, which --json lists", others.count,
                                       text_plural(others.count));
        lines->add(lines->context, "also changed:", text);
    } else if (others.count > 0) {
        add_list(lines, unexplained > 0 ? "left changed:" : "also changed:", &others, most);
    } else if (causes.count == 0 && finding_kind_has_culprits(model->kind)) {
        lines->add(lines->context, "left changed:",
                   model->route == THROUGH_OUTSIDE ? "something outside its process, such as a file"
                                                   : "nothing identified");
    }
    if (unexplained > 0)
        add_list(lines, "not compared:", &model->state_left_out, most);
    if (causes.count > 0 && model->culprits.count > 0)
        lines->add(lines->context, "fix:", fix_for(model, group->count));
}

void wording_each_line(const char *prefix, const struct finding_group *group, size_t most,
                       void (*add)(void *context, const char *label, const char *text),
                       void *context)
{
    const struct finding *first = group->items[0];
    const struct lines lines = {add, context};
    AUTO_STRING_LIST fellows = {0};
    for (size_t i = 1; i < group->count; i++)
        string_list_add(&fellows, wording_name(prefix, group->items[i]->test));
    add_list(&lines, fellows.count > 1 ? "so do:" : "so does:", &fellows,
             most == SIZE_MAX ? most : VICTIMS_PER_CHANGE * most);
    add_state(&lines, group, most);
    add(context, "reproduce:", first->reproduce);
    if (first->failure)
        add(context, "failure:", first->failure);
    if (first->note)
        add(context, "note:", first->note);
}

void wording_add_count(const struct findings *findings, struct buffer *out)
{
    size_t count = findings->list.count;
    if (count == 0)
        buffer_add_text(out, "nothing found");
    else
        buffer_format(out, "%zu finding%s", count, text_plural(count));
    if (findings->groups < count)
        buffer_format(out, " (%u group%s)", findings->groups, text_plural(findings->groups));
}

/* Rounded down, so that 100% means all. */
static char *describe_pairs(const struct findings *findings)
{
    double thousandths =
        (double)(uint64_t)((long double)findings->covered_pairs * 1000 / findings->total_pairs);
    AUTO_FREE char *share = thousandths == 0 && findings->covered_pairs > 0
                                ? xstrdup("under 0.1")
                                : xformat("%g", thousandths / 10);
    return xformat("%" PRIu64 " of %" PRIu64 " ordered pairs ran back to back (%s%%)",
                   findings->covered_pairs, findings->total_pairs, share);
}

void wording_add_remarks(const char *prefix, const struct findings *findings,
                         struct string_list *out)
{
    AUTO_STRING_LIST names = {0};
    AUTO_BUFFER some = {0};
    for (size_t i = 0; i < findings->notes.count; i++)
        string_list_format(out, "note: %s", findings->notes.items[i]);
    for (size_t i = 0; i < findings->unconfirmed.count; i++)
        string_list_add(&names, wording_name(prefix, findings->unconfirmed.items[i]));
    text_add_some(&some, &names);
    if (names.count > 0)
        string_list_format(out, "failed at least once, but the hunt ended before it knew why: %s",
                           some.data);
    for (size_t i = 0; i < findings->unreached.count; i++)
        string_list_format(out, "not reached: %s", findings->unreached.items[i]);
    if (findings->total_pairs > 0)
        string_list_add_owned(out, describe_pairs(findings));
}
