#include "order/state/naming.h"

#include "order/algorithm/seeds.h"
#include "order/state/experiment.h"
#include "order/state/leaked_state.h"
#include "order/state/ranking.h"

#include <stdlib.h>

enum {
    HARMLESS_TESTS = 3,
    MOST_TRIED_AS_HARMLESS = 3 * HARMLESS_TESTS,
    MOST_VAIN_SEARCHES = 3, /* In one group. */
};

struct naming {
    struct process_lab *lab;
    struct state_reader reader;
    struct state_list harmless[HARMLESS_TESTS];
    size_t harmless_count;
};

static enum noting noting_of(const struct process_lab *lab)
{
    return lab->apart ? NOTING_NONE : NOTING_EXPERIMENT;
}

/* The files are those written before the test that it may have noticed. */
static void read_state(struct naming *naming, const struct trial *trial, size_t test,
                       struct state_list *state)
{
    const struct treatment *treatment = trial->treatment;
    const struct footprint *footprint = &treatment->footprint;
    AUTO_STRING_LIST paths = {0};
    AUTO_MAP old_files = {0};
    for (size_t i = 0; i < footprint->count; i++) {
        const struct touch *touch = &footprint->items[i];
        if (!(touch->uses & FILE_WRITTEN_EARLY) ||
            !footprint_notices(&naming->lab->records[test].footprint, touch))
            continue;
        string_list_add(&paths, touch->file->path);
        if (!touch->file->is_private && !file_is_new(touch->file))
            map_put(&old_files, touch->file->path, touch->file);
    }
    string_list_sort(&paths);
    leaked_state_read(&naming->reader, treatment->state_records.data,
                      treatment->state_records.length, state);
    for (size_t i = paths.count; i-- > 0;) { /* A file says more than the folder that it is in. */
        state_list_add_file(state, paths.items[i]);
        if (map_get(&old_files, paths.items[i]))
            string_list_release(&state->items[state->count - 1].put_back);
    }
}

/* Tests from all over the suite, and first those that have never failed. */
static struct order harmless_candidates(const struct process_lab *lab,
                                        const struct conclusion *conclusion)
{
    AUTO_ORDER involved = experiment_order(conclusion);
    AUTO_ORDER all = order_declared(lab->tests.count);
    struct order candidates = {0};
    uint64_t random = 0;
    order_shuffle(&all, &random);
    for (int has_failed = 0; has_failed < 2; has_failed++) {
        for (size_t i = 0; i < all.count && candidates.count < MOST_TRIED_AS_HARMLESS; i++) {
            const struct test_record *record = &lab->records[all.items[i]];
            if (record->has_passed && status_is_failure(record->last_failure) == has_failed &&
                order_find(&involved, all.items[i]) == involved.count)
                ARRAY_PUSH(&candidates, all.items[i]);
        }
    }
    return candidates;
}

/* Each runs before the conclusion's test, since many tests may do what the culprits do. */
static void note_harmless_tests(struct naming *naming, const struct conclusion *conclusion)
{
    struct lab *lab = &naming->lab->lab;
    AUTO_ORDER candidates = harmless_candidates(naming->lab, conclusion);
    for (size_t next = 0; next < candidates.count && naming->harmless_count < HARMLESS_TESTS;) {
        AUTO_EXPERIMENTS pairs = {0};
        while (next < candidates.count && naming->harmless_count + pairs.count < HARMLESS_TESTS) {
            struct order pair = order_copy(&ORDER_OF(candidates.items[next], conclusion->test));
            next++;
            if (!seed_fit(lab, &pair) && conclusion->culprits.seed)
                pair.seed = conclusion->culprits.seed; /* The best guess. */
            experiments_add(&pairs, pair, NOTING_EXPERIMENT);
        }
        lab->run(lab, &pairs);
        for (size_t i = 0; i < pairs.count; i++) {
            const struct trial *pair = &pairs.items[i];
            if (pair->steps.count == 2 && (pair->steps.items[1].test != conclusion->test ||
                                           !experiment_shows_effect(conclusion, pair)))
                read_state(naming, pair, conclusion->test,
                           &naming->harmless[naming->harmless_count++]);
        }
    }
}

/* Runs the control, and for a victim also notes what it changes by itself. Returns the leads. */
static size_t rank_changes(struct naming *naming, const struct conclusion *conclusion,
                           struct trial_list *controls, struct state_list *ranked)
{
    CLEANUP(state_list_release) struct state_list changed = {0};
    CLEANUP(state_list_release) struct state_list by_victim = {0};
    struct process_lab *lab = naming->lab;
    experiments_add(controls, experiment_order(conclusion), noting_of(lab));
    if (conclusion->kind == FINDING_VICTIM && !lab->apart)
        experiments_add(controls, order_copy(&ORDER_OF(conclusion->test)), NOTING_SURVEY);
    lab->lab.run(&lab->lab, controls);
    if (controls->count > 1)
        read_state(naming, &controls->items[1], conclusion->test, &by_victim);
    string_list_release(&naming->reader.left_out);
    read_state(naming, &controls->items[0], conclusion->test, &changed);
    state_discount(&changed, &by_victim);
    return state_rank(&changed, naming->harmless, naming->harmless_count, ranked);
}

/* Returns whether it has confirmed a cause. */
static bool search_cause(struct naming *naming, const struct conclusion *conclusion,
                         struct finding *finding)
{
    AUTO_EXPERIMENTS controls = {0};
    CLEANUP(state_list_release) struct state_list ranked = {0};
    AUTO_ORDER cause = {0};
    size_t leads = rank_changes(naming, conclusion, &controls, &ranked);
    /* An effect that comes and goes would seem to be cured by anything. */
    bool is_steady = conclusion->evidence.shown == conclusion->evidence.runs;
    if (is_steady && experiment_shows_effect(conclusion, &controls.items[0]))
        cause = experiment_find_cause(naming->lab, conclusion, &controls.items[0], &ranked);
    else if (is_steady && !finding->note && !naming->lab->lab.stopped)
        finding->note = xstrdup(
            "the effect did not show while harness compared the process, so no cause was tried");
    if (cause.count == 0 && !finding->note && naming->lab->lab.stopped)
        finding->note = xstrdup("no time was left to confirm a cause");
    for (size_t i = 0; i < cause.count; i++)
        ranked.items[cause.items[i]].is_confirmed = true;
    for (size_t i = 0; i < ranked.count; i++)
        if (ranked.items[i].is_confirmed)
            state_list_add(&finding->state, &ranked.items[i]);
    for (size_t i = 0; i < leads; i++)
        if (!ranked.items[i].is_confirmed)
            state_list_add(&finding->state, &ranked.items[i]);
    string_list_add_all(&finding->state_left_out, &naming->reader.left_out);
    return cause.count > 0;
}

static void copy_state(struct finding *finding, const struct finding *model)
{
    for (size_t i = 0; i < model->state.count; i++)
        state_list_add(&finding->state, &model->state.items[i]);
    string_list_add_all(&finding->state_left_out, &model->state_left_out);
}

/* Gives the model's state to each of the open findings that its cause explains, and closes it. */
static void spread_cause(struct process_lab *lab, const struct conclusion *conclusions,
                         struct finding *findings, const struct finding *model, struct order *open)
{
    AUTO_FREE struct conclusion *others = xcalloc(open->count, sizeof *others);
    AUTO_FREE bool *is_cured = xcalloc(open->count, sizeof *is_cured);
    for (size_t i = 0; i < open->count; i++)
        others[i] = conclusions[open->items[i]];
    experiment_try_cause(lab, others, open->count,
                         &(struct state_list){model->state.items, finding_causes(model)}, is_cured);
    for (size_t i = 0; i < open->count; i++)
        if (is_cured[i])
            copy_state(&findings[open->items[i]], model);
    ARRAY_KEEP(open, finding_causes(&findings[item]) == 0);
}

void naming_do(struct process_lab *lab, const struct conclusion *conclusions,
               struct finding *findings, size_t count)
{
    struct naming naming = {lab};
    AUTO_ORDER open = order_declared(count);
    const struct finding *vain = NULL;
    order_reverse(&open);
    search_set_activity(lab->search, "looking for what was left changed");
    if (!lab->apart)
        note_harmless_tests(&naming, conclusions);
    for (unsigned vain_searches = 0;
         open.count > 0 && vain_searches < MOST_VAIN_SEARCHES && !lab->lab.stopped;) {
        size_t next = open.items[--open.count];
        if (search_cause(&naming, &conclusions[next], &findings[next])) {
            spread_cause(lab, conclusions, findings, &findings[next], &open);
        } else {
            vain = &findings[next];
            vain_searches++;
        }
    }
    for (size_t i = 0; vain && i < open.count; i++)
        copy_state(&findings[open.items[i]], vain);
    for (size_t i = 0; i < naming.harmless_count; i++)
        state_list_release(&naming.harmless[i]);
    state_reader_release(&naming.reader);
}
