#include "order/algorithm/ledger.h"

#include <stdlib.h>

void ledger_open(struct ledger *ledger, struct lab *lab, struct shard shard)
{
    *ledger = (struct ledger){.lab = lab,
                              .shard = shard,
                              .random = shard.index,
                              .tests = xcalloc(lab->count, sizeof *ledger->tests)};
    for (size_t test = 0; test < lab->count; test++)
        ledger->tests[test].alone = STATUS_NOT_RUN;
}

bool ledger_is_late(const struct ledger *ledger)
{
    return ledger->lab->stopped || ledger->lab->now_us(ledger->lab) >= ledger->deadline_us;
}

static void add_pair(struct ledger *ledger, size_t first, size_t second)
{
    if (!ledger->member_number) {
        ARRAY_PUSH(&ledger->early_pairs, first);
        ARRAY_PUSH(&ledger->early_pairs, second);
    } else if (!ledger->tests[first].is_left_out && !ledger->tests[second].is_left_out) {
        pairs_add(&ledger->pairs, ledger->member_number[first], ledger->member_number[second]);
    }
}

bool ledger_has_pair(const struct ledger *ledger, size_t first, size_t second)
{
    return ledger->member_number && !ledger->tests[first].is_left_out &&
           !ledger->tests[second].is_left_out &&
           pairs_has(&ledger->pairs, ledger->member_number[first], ledger->member_number[second]);
}

void ledger_fix_members(struct ledger *ledger)
{
    if (ledger->member_number)
        return;
    ledger->member_number = xcalloc(ledger->lab->count, sizeof *ledger->member_number);
    for (size_t test = 0; test < ledger->lab->count; test++) {
        struct hunted *known = &ledger->tests[test];
        /* Shards must agree on the members, and each sees only some tests alone. */
        known->is_left_out = ledger->shard.total <= 1 &&
                             (known->alone == STATUS_SKIPPED || known->alone == STATUS_TIMEOUT);
        ledger->member_number[test] = ledger->members.count;
        if (!known->is_left_out)
            ARRAY_PUSH(&ledger->members, test);
    }
    ledger->pairs = (struct pairs){.tests = ledger->members.count, .shard = ledger->shard};
    for (size_t i = 0; i < ledger->early_pairs.count; i += 2)
        add_pair(ledger, ledger->early_pairs.items[i], ledger->early_pairs.items[i + 1]);
    order_release(&ledger->early_pairs);
}

/* NULL unless this verdict may yet be needed as evidence. */
static struct witness *witness_for(struct hunted *known, enum status status)
{
    bool fails_alone = status_is_failure(known->alone);
    if (known->is_settled)
        return NULL;
    if (status_is_failure(status))
        return fails_alone ? NULL : &known->failed;
    return status == STATUS_PASSED && (fails_alone || known->alone == STATUS_NOT_RUN)
               ? &known->passed
               : NULL;
}

static void examine(struct ledger *ledger, const struct trial *trial)
{
    struct order *ran = NULL;
    for (size_t i = 0; i < trial->steps.count; i++) {
        struct trial_step step = trial->steps.items[i];
        struct hunted *known = &ledger->tests[step.test];
        if (i > 0 && !trial->steps.items[i - 1].ran_apart)
            add_pair(ledger, trial->steps.items[i - 1].test, step.test);
        if (known->duration_us == 0 || step.duration_us < known->duration_us)
            known->duration_us = step.duration_us;
        known->failures += status_is_failure(step.status);
        if (trial->order.count == 1 && !trial->order.twice && known->alone == STATUS_NOT_RUN)
            known->alone = step.status;
        struct witness *witness = witness_for(known, step.status);
        if (!witness || (witness->ran && (witness->position <= i || trial->order.twice)))
            continue;
        if (!ran) {
            ran = xcalloc(1, sizeof *ran);
            *ran = trial_before(trial, SIZE_MAX);
            ARRAY_PUSH(&ledger->kept, ran);
        }
        *witness = (struct witness){ran, i};
    }
}

const struct witness *ledger_suspicion(const struct ledger *ledger, size_t test)
{
    const struct hunted *known = &ledger->tests[test];
    const struct witness *witness =
        status_is_failure(known->alone) ? &known->passed : &known->failed;
    return witness->ran && !known->is_settled ? witness : NULL;
}

bool trial_is_cut_short(const struct trial *trial)
{
    return !trial->was_ended && trial->steps.count > 0 && trial->steps.count < trial->order.count;
}

static struct order unreached_tests(const struct ledger *ledger, const struct trial *trial)
{
    if (!trial_is_cut_short(trial))
        return (struct order){0};
    struct order rest = order_copy(&trial->order);
    AUTO_FREE bool *has_run = xcalloc(ledger->lab->count, sizeof *has_run);
    for (size_t i = 0; i < trial->steps.count; i++)
        has_run[trial->steps.items[i].test] = true;
    ARRAY_KEEP(&rest, !has_run[item]);
    return rest;
}

void ledger_run(struct ledger *ledger, struct trial_list *trials)
{
    struct lab *lab = ledger->lab;
    lab->cutoff_us = ledger->deadline_us;
    for (size_t done = 0; done < trials->count && !ledger_is_late(ledger);) {
        lab->run(lab, trials);
        for (size_t end = trials->count; done < end; done++) {
            examine(ledger, &trials->items[done]);
            AUTO_ORDER rest = unreached_tests(ledger, &trials->items[done]);
            if (rest.count > 1)
                trial_list_add(trials, order_copy(&rest));
        }
    }
    lab->cutoff_us = 0;
}

bool ledger_must_learn(const struct ledger *ledger)
{
    return !ledger->lab->follows_any_order && !ledger->lab->predict;
}

/* Joins the parts that crashes cut each trial into. */
void ledger_learn(struct ledger *ledger, const struct trial_list *trials, size_t count)
{
    for (size_t i = 0; i < count && ledger_must_learn(ledger); i++) {
        struct order whole = {.seed = trials->items[i].order.seed};
        for (size_t j = i; j < trials->count; j++) {
            AUTO_ORDER part = trial_before(&trials->items[j], SIZE_MAX);
            if (part.seed == whole.seed && (j == i || j >= count))
                order_append(&whole, &part, 0, part.count);
        }
        ARRAY_PUSH(&ledger->learnt, whole);
    }
}

void ledger_release(struct ledger *ledger)
{
    for (size_t i = 0; i < ledger->learnt.count; i++)
        order_release(&ledger->learnt.items[i]);
    for (size_t i = 0; i < ledger->kept.count; i++) {
        order_release(ledger->kept.items[i]);
        free(ledger->kept.items[i]);
    }
    free(ledger->learnt.items);
    free(ledger->kept.items);
    order_release(&ledger->early_pairs);
    order_release(&ledger->members);
    pairs_release(&ledger->pairs);
    free(ledger->member_number);
    free(ledger->tests);
}
