#include "driver/merge_proof.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

struct proof {
    struct results *results;
    const struct string_list *files;
    struct string_list *problems;
};

/* A set of tests, in a form that can be compared. */
struct census {
    size_t count;
    uint64_t digest;
};

static char *name_of_run(const struct proof *proof, size_t run)
{
    const struct shard *shard = &proof->results->runs.items[run].shard;
    if (shard->total == 0)
        return xstrdup(proof->files->items[run]);
    return xformat("shard %u/%u (%s)", shard->index, shard->total, proof->files->items[run]);
}

static bool same_plan(const struct shard *left, const struct shard *right)
{
    return left->total == right->total && left->plan_digest == right->plan_digest;
}

/* The first run of the split that most runs have, so that the odd one out gets the blame. */
static size_t find_reference(const struct results *results)
{
    size_t best = 0, most = 0;
    for (size_t i = 0; i < results->runs.count && most <= results->runs.count / 2; i++) {
        size_t alike = 0;
        for (size_t j = 0; j < results->runs.count; j++)
            alike += same_plan(&results->runs.items[i].shard, &results->runs.items[j].shard);
        if (alike > most) {
            best = i;
            most = alike;
        }
    }
    return best;
}

static const char *explain_mismatch(const struct shard *odd, const struct shard *reference)
{
    if (odd->total == 0 || reference->total == 0)
        return "only one of them is a shard";
    if (odd->total != reference->total)
        return "it is from a split into another number of shards";
    if (odd->timings_digest != reference->timings_digest)
        return "it was split by other timings";
    return "it is from another split, with other suites, another root or other filters";
}

static void check_run(const struct proof *proof, size_t place, size_t reference)
{
    const struct run_summary *runs = proof->results->runs.items, *run = &runs[place];
    AUTO_FREE char *name = name_of_run(proof, place), *other = name_of_run(proof, reference);
    if (!same_plan(&run->shard, &runs[reference].shard))
        string_list_format(proof->problems, "%s does not match %s: %s", name, other,
                           explain_mismatch(&run->shard, &runs[reference].shard));
    if (!run->finished)
        string_list_format(proof->problems,
                           "%s is incomplete: it was interrupted, or could not find all its tests",
                           name);
    if (run->only_failed && run->shard.total > 0)
        string_list_format(proof->problems,
                           "%s is incomplete: under --failed it ran only some of its tests", name);
}

static void check_shards(const struct proof *proof)
{
    const struct results *results = proof->results;
    size_t reference = find_reference(results);
    unsigned total = results->runs.items[reference].shard.total;
    AUTO_FREE const char **file_of_shard = xcalloc(total + 1, sizeof *file_of_shard);
    for (size_t i = 0; i < results->runs.count; i++) {
        const struct shard *shard = &results->runs.items[i].shard;
        check_run(proof, i, reference);
        if (total == 0 || shard->total != total)
            continue;
        if (file_of_shard[shard->index])
            string_list_format(proof->problems, "shard %u/%u is there twice: in %s and in %s",
                               shard->index, total, file_of_shard[shard->index],
                               proof->files->items[i]);
        file_of_shard[shard->index] = proof->files->items[i];
    }
    for (unsigned index = 1; index <= total; index++)
        if (!file_of_shard[index])
            string_list_format(proof->problems, "shard %u/%u is missing", index, total);
}

/* What one run says of a suite. Programs that share an id have a summary each. */
struct listing {
    struct census listed, selected;
    unsigned run;
    bool linked;
};

/* Reads the summaries from `*place` that have its suite and run, and moves past them. */
static struct listing next_listing(const struct suite_summary_list *suites, size_t *place)
{
    const struct suite_summary *first = &suites->items[*place];
    struct listing listing = {.run = first->run};
    for (; *place < suites->count; ++*place) {
        const struct suite_summary *suite = &suites->items[*place];
        if (suite->run != first->run || strcmp(suite->suite, first->suite) != 0)
            break;
        listing.listed.count += suite->listed;
        listing.listed.digest += suite->list_digest;
        listing.selected.count += suite->selected;
        listing.selected.digest += suite->selected_digest;
        listing.linked |= suite->linked;
    }
    return listing;
}

static bool census_equal(struct census left, struct census right)
{
    return left.count == right.count && left.digest == right.digest;
}

struct suite_check {
    struct listing listing; /* The first one seen, or for a linked suite the largest. */
    struct census found;
    bool is_disputed;
};

/* Shards may differ on a linked suite, since one may have run it only for another test's sake. */
static void add_listing(const struct proof *proof, const char *suite, struct suite_check *check,
                        struct listing listing)
{
    const struct listing *first = &check->listing;
    if (listing.linked) {
        if (listing.selected.count > first->selected.count)
            check->listing = listing;
        return;
    }
    if (check->is_disputed || (census_equal(listing.listed, first->listed) &&
                               census_equal(listing.selected, first->selected)))
        return;
    AUTO_FREE char *one = name_of_run(proof, first->run), *other = name_of_run(proof, listing.run);
    check->is_disputed = true;
    string_list_format(proof->problems,
                       "%s: %s and %s found different tests in it (%zu and %zu); give all "
                       "shards the same build and configuration",
                       suite, one, other, first->selected.count, listing.selected.count);
}

static int badness(enum status status)
{
    return status_is_failure(status) ? 3 : status == STATUS_FLAKY ? 2 : status != STATUS_NOT_RUN;
}

static void note_doubled(const struct proof *proof, const struct result_row *first,
                         const struct result_row *second)
{
    AUTO_FREE char *one = name_of_run(proof, first->run), *other = name_of_run(proof, second->run);
    string_list_format(proof->problems, "%s is there twice: in %s and in %s", first->id, one,
                       other);
}

static void drop_doubles(const struct proof *proof, const struct map *checks, bool complain)
{
    struct results *results = proof->results;
    size_t kept = 0;
    for (size_t i = 0; i < results->tests.count; i++) {
        struct result_row row = results->tests.items[i];
        struct result_row *last = kept > 0 ? &results->tests.items[kept - 1] : NULL;
        if (!last || strcmp(last->id, row.id) != 0) {
            results->tests.items[kept++] = row;
            continue;
        }
        const struct suite_check *check = map_get(checks, row.suite);
        if (complain && !(check && check->listing.linked && last->run != row.run))
            note_doubled(proof, last, &row);
        struct result_row dropped = row;
        if (badness(row.status) > badness(last->status)) {
            dropped = *last;
            *last = row;
        }
        results->tally.tests[dropped.status]--;
        free(dropped.id);
    }
    results->tests.count = kept;
}

static void count_tests(const struct proof *proof, const struct map *checks)
{
    const char *unlisted = NULL;
    for (size_t i = 0; i < proof->results->suites.count; i++) {
        const struct suite_summary *suite = &proof->results->suites.items[i];
        struct suite_check *check = map_get(checks, suite->suite);
        check->found.count += suite->unchanged;
        check->found.digest += suite->unchanged_digest;
    }
    for (size_t i = 0; i < proof->results->tests.count; i++) {
        const struct result_row *row = &proof->results->tests.items[i];
        struct suite_check *check = map_get(checks, row->suite);
        if (check) {
            check->found.count++;
            check->found.digest += id_digest(row->id);
        } else if (row->suite != unlisted) {
            unlisted = row->suite;
            string_list_format(proof->problems, "%s has results, but no shard listed it", unlisted);
        }
    }
}

static void check_count(const struct proof *proof, const char *suite,
                        const struct suite_check *check)
{
    struct census selected = check->listing.selected;
    if (check->is_disputed || census_equal(selected, check->found))
        return;
    AUTO_FREE char *name = name_of_run(proof, check->listing.run);
    string_list_format(proof->problems, "%s: %s selected %zu test%s, but the results hold %zu%s",
                       suite, name, selected.count, text_plural(selected.count), check->found.count,
                       selected.count == check->found.count ? " with other ids" : "");
}

void results_prove_whole(struct results *results, const struct string_list *files,
                         struct string_list *problems)
{
    const struct proof proof = {results, files, problems};
    const struct suite_summary_list *suites = &results->suites;
    AUTO_FREE struct suite_check *storage = xcalloc(suites->count, sizeof *storage);
    AUTO_MAP checks = {0};
    results_sort(results);
    check_shards(&proof);
    /* What is wrong with a shard would be repeated for each of its suites and tests. */
    bool shards_are_sound = problems->count == 0;
    bool compares_listings = shards_are_sound && results->runs.items[0].shard.total > 0;
    for (size_t place = 0; place < suites->count;) {
        const char *suite = suites->items[place].suite;
        struct suite_check *check = map_get(&checks, suite), *fresh = &storage[place];
        struct listing listing = next_listing(suites, &place);
        if (!check) {
            fresh->listing = listing;
            map_put(&checks, suite, fresh);
        } else if (compares_listings) {
            add_listing(&proof, suite, check, listing);
        }
    }
    drop_doubles(&proof, &checks, problems->count == 0);
    if (!compares_listings)
        return;
    count_tests(&proof, &checks);
    for (size_t i = 0; i < suites->count; i++)
        if (map_get(&checks, suites->items[i].suite) == &storage[i])
            check_count(&proof, suites->items[i].suite, &storage[i]);
}
