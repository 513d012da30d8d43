#include "order/algorithm/cover.h"

#include "base/hash.h"
#include "order/algorithm/seeds.h"

enum {
    ORDERS_LEARNT = 32, /* Enough that each test comes before each other in some of them. */
    ORDERS_PER_SLOT = 4,
    MOST_FRUITLESS_ORDERS = 64,
};

static void start(struct cover *cover)
{
    struct ledger *ledger = cover->ledger;
    cover->batch = ledger->lab->width;
    for (size_t row = 0; ledger->lab->follows_any_order && row < pairs_row_count(&ledger->pairs);
         row++)
        if (shard_owns(&ledger->shard, row))
            ARRAY_PUSH(&cover->rows, row);
    order_shuffle(&cover->rows, &ledger->random); /* Neighbouring rows are nearly the same order. */
}

/* Takes the order, and returns it with each test replaced by its entry in the table. */
static struct order renumbered(struct order order, const size_t *table)
{
    for (size_t i = 0; i < order.count; i++)
        order.items[i] = table[order.items[i]];
    return order;
}

static bool is_learning(const struct ledger *ledger)
{
    return ledger_must_learn(ledger) && ledger->learnt.count < ORDERS_LEARNT;
}

static struct order next_order(struct cover *cover)
{
    struct ledger *ledger = cover->ledger;
    if (cover->rows.count > 0)
        return renumbered(pairs_row(&ledger->pairs, cover->rows.items[--cover->rows.count]),
                          ledger->members.items);
    struct order order =
        ledger_must_learn(ledger) && !is_learning(ledger)
            ? order_copy(&ledger->learnt.items[random_below(&ledger->random, ledger->learnt.count)])
            : seed_random_order(ledger->lab, &ledger->random);
    ARRAY_KEEP(&order, !ledger->tests[item].is_left_out);
    if (is_learning(ledger))
        return order;
    AUTO_ORDER all = renumbered(order, ledger->member_number);
    return renumbered(pairs_pick(&ledger->pairs, &all), ledger->members.items);
}

bool cover_more(struct cover *cover)
{
    struct ledger *ledger = cover->ledger;
    AUTO_TRIALS trials = {0};
    uint64_t covered = ledger->pairs.covered;
    bool learns = is_learning(ledger);
    if (covered >= pairs_total(&ledger->pairs) || cover->fruitless >= MOST_FRUITLESS_ORDERS)
        return false;
    if (cover->batch == 0)
        start(cover);
    for (size_t i = 0; i < cover->batch; i++) {
        AUTO_ORDER order = next_order(cover);
        if (order.count > 1)
            trial_list_add(&trials, order_copy(&order));
    }
    size_t planned = trials.count;
    ledger_run(ledger, &trials);
    if (learns)
        ledger_learn(ledger, &trials, planned);
    uint64_t gain = ledger->pairs.covered - covered;
    cover->fruitless = gain > 0 || learns ? 0 : cover->fruitless + cover->batch;
    /* Short orders come in larger batches, so that the slots stay busy. */
    bool were_short = gain * ORDERS_PER_SLOT < ledger->members.count * cover->batch;
    cover->batch = ledger->lab->width * (size_t)(were_short ? ORDERS_PER_SLOT : 1);
    return true;
}

void cover_release(struct cover *cover)
{
    order_release(&cover->rows);
}
