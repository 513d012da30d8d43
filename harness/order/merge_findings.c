/* `harness merge` of findings: joins those of sharded hunts, and proves that no shard is missing.
 */
#include "base/command.h"
#include "base/text.h"
#include "driver/commands.h"
#include "order/report/console.h"
#include "order/report/files.h"

#include <stdlib.h>

struct joining {
    struct findings all;
    struct string_list problems;
    const char **paths; /* For each shard from 1, the file that has it, or NULL. */
    struct shard plan;  /* That of the first shard. */
    const char *first_path;
};

/* A finding with culprits says more than one without, and one with a cause more still. */
static int worth_of(const struct finding *finding)
{
    return finding_kind_has_culprits(finding->kind) + (finding_causes(finding) > 0);
}

/* Several shards may find the same test. */
static void take_findings(struct finding_list *all, struct finding_list *more)
{
    AUTO_MAP positions = {0};
    for (size_t i = 0; i < all->count; i++)
        map_put(&positions, all->items[i].test, &all->items[i]);
    for (size_t i = 0; i < more->count; i++) {
        struct finding *known = map_get(&positions, more->items[i].test), found = more->items[i];
        more->items[i].group = !known;
        if (known && worth_of(&found) > worth_of(known)) {
            more->items[i] = *known;
            more->items[i].group = 0;
            *known = found;
        }
    }
    for (size_t i = 0; i < more->count; i++) {
        if (more->items[i].group)
            ARRAY_PUSH(all, more->items[i]);
        else
            finding_release(&more->items[i]);
    }
    more->count = 0;
}

static void add_new(struct string_list *all, const struct string_list *more)
{
    for (size_t i = 0; i < more->count; i++)
        if (!string_list_has(all, more->items[i]))
            string_list_add(all, more->items[i]);
}

static bool take_shard(struct joining *joining, const struct hunted_shard *each, const char *path,
                       struct error *error)
{
    const struct shard *shard = &each->shard;
    if (!joining->paths) {
        joining->paths = xcalloc(shard->total + 1, sizeof *joining->paths);
        joining->plan = *shard;
        joining->first_path = path;
    }
    if (shard->total != joining->plan.total)
        return error_set(error, "%s is one of %u shards, but %s is one of %u", path, shard->total,
                         joining->first_path, joining->plan.total);
    if (shard->plan_digest && joining->plan.plan_digest &&
        shard->plan_digest != joining->plan.plan_digest)
        return error_set(error, "%s and %s did not hunt among the same tests", joining->first_path,
                         path);
    if (joining->paths[shard->index])
        return error_set(error, "shard %u/%u is in both %s and %s", shard->index, shard->total,
                         joining->paths[shard->index], path);
    joining->paths[shard->index] = path;
    ARRAY_PUSH(&joining->all.merged_shards, *each);
    if (!each->complete)
        string_list_format(&joining->problems, "the hunt of shard %u/%u is not complete",
                           shard->index, shard->total);
    return true;
}

static bool take_file(struct joining *joining, json_t *document, const char *path, bool is_alone,
                      struct error *error)
{
    CLEANUP(findings_release) struct findings read;
    struct findings *all = &joining->all;
    struct error damage;
    if (!findings_from_json(document, &read, &damage))
        return error_set(error, "cannot read %s: %s", path, damage.message);
    if (read.shard.total > 0)
        ARRAY_PUSH(&read.merged_shards, (struct hunted_shard){read.shard, read.complete});
    if (read.merged_shards.count == 0 && !is_alone)
        return error_set(
            error, "%s is not from a hunt with --shard, so it cannot be joined with others", path);
    if (read.merged_shards.count == 0 && !read.complete)
        string_list_format(&joining->problems, "the search of %s is not complete", path);
    for (size_t i = 0; i < read.merged_shards.count; i++)
        if (!take_shard(joining, &read.merged_shards.items[i], path, error))
            return false;
    take_findings(&all->list, &read.list);
    all->trials += read.trials;
    all->counts_pairs |= read.counts_pairs;
    all->covered_pairs += read.covered_pairs;
    all->total_pairs += read.total_pairs;
    for (size_t i = 0; i < read.unreached.count; i++)
        string_list_add_owned(&all->unreached,
                              read.shard.total ? xformat("in shard %u/%u, %s", read.shard.index,
                                                         read.shard.total, read.unreached.items[i])
                                               : xstrdup(read.unreached.items[i]));
    add_new(&all->unconfirmed, &read.unconfirmed);
    add_new(&all->notes, &read.notes);
    if (read.unfinished && !all->unfinished) {
        all->unfinished = xstrdup(read.unfinished);
        string_list_add_all(&all->suspects, &read.suspects);
    }
    return true;
}

static void find_missing_shards(struct joining *joining)
{
    AUTO_STRING_LIST missing = {0};
    AUTO_BUFFER names = {0};
    for (unsigned index = 1; index <= joining->plan.total; index++)
        if (!joining->paths[index])
            string_list_format(&missing, "%u/%u", index, joining->plan.total);
    text_add_some(&names, &missing);
    if (missing.count > 0)
        string_list_format(&joining->problems,
                           missing.count > 1 ? "shards %s are missing" : "shard %s is missing",
                           names.data);
}

static void regroup(struct findings *all)
{
    struct finding_list loose = all->list;
    AUTO_STRING_LIST unconfirmed = all->unconfirmed;
    all->list = (struct finding_list){0};
    all->unconfirmed = (struct string_list){0};
    for (size_t i = 0; i < loose.count; i++)
        findings_add(all, loose.items[i]);
    free(loose.items);
    for (size_t i = 0; i < unconfirmed.count; i++)
        if (!findings_about(all, unconfirmed.items[i]))
            string_list_add(&all->unconfirmed, unconfirmed.items[i]);
}

static int report(struct joining *joining, const struct report_options *wanted)
{
    struct findings *all = &joining->all;
    struct findings_console console = {terminal_open(reports_console_stream(wanted))};
    unsigned printed = 0;
    for (size_t i = 0; i < all->list.count; i++) {
        if (all->list.items[i].group > printed)
            findings_console_print(&console, all, i, 0, 0);
        printed = LARGER(printed, all->list.items[i].group);
    }
    for (size_t i = 0; i < all->errors.count; i++)
        command_warn("%s: %s", all->errors.items[i].suite, all->errors.items[i].message);
    for (size_t i = 0; i < joining->problems.count; i++)
        command_warn("%s", joining->problems.items[i]);
    all->complete = joining->problems.count == 0;
    findings_console_summarise(&console, all, 0);
    return findings_write_reports(all, wanted,
                                  !all->complete        ? EXIT_NO_ANSWER
                                  : all->list.count > 0 ? EXIT_RED
                                                        : EXIT_GREEN);
}

static int join(struct joining *joining, const struct options *options, const json_t *documents)
{
    struct error error;
    size_t count = json_array_size(documents);
    if (options->reports.tap || options->reports.events) {
        error_set(&error, "findings cannot be written with --%s",
                  options->reports.tap ? "tap" : "events");
        return command_fail(&error);
    }
    for (size_t i = 0; i < count; i++)
        if (!take_file(joining, json_array_get(documents, i), options->operands.items[i],
                       count == 1, &error))
            return command_fail(&error);
    find_missing_shards(joining);
    regroup(&joining->all);
    return report(joining, &options->reports);
}

int merge_findings(const struct options *options, const json_t *documents,
                   const struct suite_error_list *errors)
{
    struct joining joining = {0};
    for (size_t i = 0; i < errors->count; i++)
        suite_error_list_add(&joining.all.errors, errors->items[i].suite, errors->items[i].message);
    int status = join(&joining, options, documents);
    findings_release(&joining.all);
    string_list_release(&joining.problems);
    free(joining.paths);
    return status;
}
