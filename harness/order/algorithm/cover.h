/* The blind search: orders in which tests follow one another that never have before. */
#pragma once

#include "order/algorithm/ledger.h"

/* Set `ledger` and zero the rest. */
struct cover {
    struct ledger *ledger;
    struct order rows; /* The rows of the Williams square that are still to run. */
    size_t batch, fruitless;
};

/* Runs a few more orders. Returns false if no more pairs can be had. */
bool cover_more(struct cover *cover);
void cover_release(struct cover *cover);
