#include "order/algorithm/bisect.h"

#include "order/algorithm/find_order.h"

#include <stdlib.h>

/* A test that fails by chance passes for a victim about once in a million, whatever its rate. */
enum {
    FIRST_RUNS = 4,
    NOISY_RUNS = 40,
    LEAST_NOISY_EFFECTS = 14,
    EFFECTS_PER_STRAY = 4, /* Extra effects needed for each one seen without a culprit. */
    PATIENT_TRIES = 4,
};

static const struct order nothing;

static struct order without_culprit(const struct order *suspects, size_t position)
{
    return suspects->twice ? nothing : order_without(suspects, position);
}

static size_t culprit_count(const struct order *suspects)
{
    return suspects->twice ? 1 : suspects->count;
}

struct reruns {
    unsigned with, without; /* Effects with all suspects, and the most with one left out. */
    size_t weakest;         /* The suspect that was left out for that. */
};

static struct reruns rerun(const struct inquiry *inquiry, const struct order *suspects,
                           unsigned runs)
{
    struct reruns seen = {.with = inquiry_count(inquiry, suspects, runs)};
    for (size_t i = 0; i < culprit_count(suspects) && seen.without < seen.with; i++) {
        AUTO_ORDER others = without_culprit(suspects, i);
        unsigned effects = inquiry_count(inquiry, &others, runs);
        if (effects > seen.without)
            seen = (struct reruns){seen.with, effects, i};
    }
    return seen;
}

/* A command without a seed is easier to read, and survives the adding of tests. */
static void drop_needless_seed(struct inquiry *inquiry)
{
    AUTO_ORDER plain = order_copy(&inquiry->suspects);
    ARRAY_PUSH(&plain, inquiry->test);
    if (!plain.seed || !order_is_declared(&plain))
        return;
    plain.seed = 0;
    plain.count--;
    if (inquiry_count(inquiry, &plain, 1) > 0)
        inquiry->suspects.seed = 0;
}

/* Drops each suspect that the effect does not need. Returns whether the rest are confirmed. */
static bool confirm(struct inquiry *inquiry, struct conclusion *conclusion)
{
    drop_needless_seed(inquiry);
    while (culprit_count(&inquiry->suspects) > 0 && !inquiry->lab->stopped) {
        conclusion->evidence.runs = CONFIRMING_RUNS;
        struct reruns seen = rerun(inquiry, &inquiry->suspects, CONFIRMING_RUNS);
        bool is_clear = seen.with == CONFIRMING_RUNS && seen.without == 0;
        if (!is_clear && seen.without < CONFIRMING_RUNS) {
            conclusion->evidence.runs = NOISY_RUNS;
            seen = rerun(inquiry, &inquiry->suspects, NOISY_RUNS);
            is_clear = seen.with >= LEAST_NOISY_EFFECTS + EFFECTS_PER_STRAY * seen.without;
        }
        conclusion->evidence.shown = seen.with;
        if (is_clear || seen.without == 0)
            return is_clear && !inquiry->lab->stopped;
        order_replace(&inquiry->suspects, without_culprit(&inquiry->suspects, seen.weakest));
    }
    return false;
}

/* Returns how many of the runs failed. */
static unsigned run_alone(struct inquiry *inquiry, unsigned runs)
{
    struct inquiry for_failure = {.lab = inquiry->lab, .test = inquiry->test};
    return inquiry_count(&for_failure, &nothing, runs);
}

static bool find_order(struct inquiry *inquiry, const struct bisect_request *request)
{
    bool must_fail = request->start_failed_before && !inquiry->fails_alone;
    for (unsigned try = 0; try < (must_fail ? CONFIRMING_RUNS : 1); try++) {
        if (find_order_in(inquiry, request->start))
            return true;
        inquiry->tries = must_fail ? PATIENT_TRIES : 1;
    }
    return !must_fail && (find_order_by_repeating(inquiry) ||
                          find_order_by_searching(inquiry, request->thorough));
}

static bool find_culprits(struct inquiry *inquiry, struct conclusion *conclusion)
{
    AUTO_ORDER start = order_copy(&inquiry->suspects);
    if (inquiry_reduce(inquiry) && confirm(inquiry, conclusion))
        return true;
    /* No suspect is left if the effect has shown with none. */
    if (inquiry->lab->stopped || inquiry->suspects.count == 0 || inquiry->tries > 1)
        return false;
    inquiry->tries = PATIENT_TRIES;
    order_replace(&inquiry->suspects, order_copy(&start));
    return inquiry_reduce(inquiry) && confirm(inquiry, conclusion);
}

static void conclude_without_culprit(struct inquiry *inquiry, bool has_varied,
                                     struct conclusion *conclusion)
{
    conclusion->evidence.runs = 2 * CONFIRMING_RUNS;
    conclusion->evidence.shown = run_alone(inquiry, conclusion->evidence.runs);
    unsigned as_before = inquiry->fails_alone ? conclusion->evidence.runs : 0;
    conclusion->evidence.outlives_process =
        conclusion->evidence.shown == conclusion->evidence.runs - as_before;
    if (has_varied || conclusion->evidence.shown != as_before)
        conclusion->kind = FINDING_FLAKY;
    else
        conclusion->kind = inquiry->fails_alone ? FINDING_ALWAYS_FAILS : FINDING_NONE;
    if (conclusion->evidence.shown > 0 || inquiry->fails_alone)
        order_release(&inquiry->suspects);
}

static void investigate(struct inquiry *inquiry, const struct bisect_request *request,
                        struct conclusion *conclusion)
{
    /* The first run is by itself, before any other can leave something behind. */
    inquiry->fails_alone = request->alone_before == STATUS_NOT_RUN
                               ? run_alone(inquiry, 1) > 0
                               : status_is_failure(request->alone_before);
    bool has_varied =
        run_alone(inquiry, FIRST_RUNS - 1) != (inquiry->fails_alone ? FIRST_RUNS - 1 : 0);
    if (!has_varied && find_order(inquiry, request)) {
        has_varied = true;
        if (find_culprits(inquiry, conclusion)) {
            conclusion->kind = inquiry->fails_alone      ? FINDING_BRITTLE
                               : inquiry->suspects.twice ? FINDING_SELF
                                                         : FINDING_VICTIM;
            return;
        }
    } else if (!has_varied && request->start_failed_before && !inquiry->fails_alone) {
        has_varied = true;
        size_t position = order_find(request->start, inquiry->test);
        order_replace(&inquiry->suspects, order_slice(request->start, 0, position));
    }
    if (!inquiry->lab->stopped)
        conclude_without_culprit(inquiry, has_varied, conclusion);
}

static struct conclusion bisect_once(struct lab *lab, const struct bisect_request *request)
{
    struct inquiry inquiry = {.lab = lab, .test = request->test, .tries = 1};
    struct conclusion conclusion = {.test = request->test};
    investigate(&inquiry, request, &conclusion);
    conclusion.culprits = inquiry.suspects;
    if (lab->stopped)
        conclusion.kind = FINDING_UNFINISHED;
    return conclusion;
}

/* Trials that run at once may meet at a port, and one trial may leave a file for the next. Neither
 * makes a test flaky. */
static void ask_again_apart(struct lab *lab, struct bisect_request request, bool shares_files,
                            struct conclusion *conclusion)
{
    unsigned width = lab->width;
    request.alone_before = STATUS_NOT_RUN;
    request.start_failed_before = request.thorough = false;
    lab->width = 1;
    struct conclusion apart = bisect_once(lab, &request);
    lab->width = width;
    apart.evidence.only_side_by_side = apart.kind == FINDING_NONE &&
                                       !conclusion->evidence.outlives_process &&
                                       conclusion->evidence.shown > CONFIRMING_RUNS / 2;
    bool stands =
        apart.kind == FINDING_ALWAYS_FAILS ||
        (apart.kind == FINDING_NONE && !shares_files && !apart.evidence.only_side_by_side);
    order_release(stands ? &apart.culprits : &conclusion->culprits);
    if (!stands)
        *conclusion = apart;
}

struct conclusion bisect(struct lab *lab, const struct bisect_request *request)
{
    size_t trials_before = lab->trials;
    if (lab->narrowed)
        lab->narrowed(lab, request->test, NULL);
    struct conclusion conclusion = bisect_once(lab, request);
    bool shares_files = lab->shares_files && lab->shares_files(lab, request->test);
    if (conclusion.kind == FINDING_FLAKY &&
        (shares_files || (lab->width > 1 && !conclusion.evidence.outlives_process)))
        ask_again_apart(lab, *request, shares_files, &conclusion);
    conclusion.evidence.trials = lab->trials - trials_before;
    return conclusion;
}
