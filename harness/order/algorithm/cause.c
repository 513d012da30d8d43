#include "order/algorithm/cause.h"

#include "order/algorithm/reduce.h"

enum {
    SINGLE_GUESSES = 4,
    GROWTH = 4,
    MOST_SPLITS = 24,
    REPEATS = 2,
};

/* The likeliest come last, which is where inquiry_reduce looks first. */
static void add_range(const struct inquiry *inquiry, size_t first, size_t end,
                      struct trial_list *trials)
{
    AUTO_ORDER candidates = {0};
    while (end > first)
        ARRAY_PUSH(&candidates, --end);
    inquiry_add_trial(inquiry, &candidates, trials);
}

/* Runs the trials from `first` on, as many at a time as the lab can, up to the first that works. */
static bool try_in_turn(struct inquiry *inquiry, struct trial_list *trials, size_t first)
{
    struct lab *lab = inquiry->lab;
    for (size_t i = first; i < trials->count && !lab->stopped; i++) {
        struct trial *trial = &trials->items[i];
        if (trial->steps.count == 0)
            lab->run(lab, &(struct trial_list){trial, SMALLER(lab->width, trials->count - i)});
        if (inquiry_sees_effect(inquiry, trial)) {
            inquiry_narrow(inquiry, trial_before(trial, inquiry->test));
            return true;
        }
    }
    return false;
}

/* To put back half of something can do harm, and so hide that another candidate is the cure. A set
 * that does harm is therefore split. The last of the trials has all candidates. */
static bool try_halves(struct inquiry *inquiry, struct trial_list *trials)
{
    for (size_t next = trials->count - 1, splits = 0; next < trials->count && splits < MOST_SPLITS;
         next++) {
        const struct trial *trial = &trials->items[next];
        size_t count = trial->order.count - 1, end = trial->order.items[0] + 1;
        if (count < 2 || trial_status(trial, inquiry->test) != STATUS_CRASHED)
            continue;
        add_range(inquiry, end - count, end - count / 2, trials);
        add_range(inquiry, end - count / 2, end, trials);
        splits++;
        if (try_in_turn(inquiry, trials, trials->count - 2))
            return true;
    }
    return false;
}

static bool find_cure(struct inquiry *inquiry)
{
    AUTO_TRIALS trials = {0};
    size_t count = inquiry->test;
    for (size_t i = 0; i < SMALLER(count, SINGLE_GUESSES); i++)
        add_range(inquiry, i, i + 1, &trials);
    for (size_t end = SINGLE_GUESSES; count > 1 && end < GROWTH * count; end *= GROWTH)
        add_range(inquiry, 0, SMALLER(end, count), &trials);
    return count > 0 && (try_in_turn(inquiry, &trials, 0) || try_halves(inquiry, &trials));
}

struct order cause_find(struct lab *lab)
{
    struct inquiry inquiry = {.lab = lab, .test = lab->count - 1, .fails_alone = true, .tries = 1};
    if (!find_cure(&inquiry) || !inquiry_reduce(&inquiry) ||
        inquiry_count(&inquiry, &inquiry.suspects, REPEATS) < REPEATS || lab->stopped)
        order_release(&inquiry.suspects);
    return inquiry.suspects;
}
