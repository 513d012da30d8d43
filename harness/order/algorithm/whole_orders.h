/* Running all tests in one process, so that each comes before each other at some time. */
#pragma once

#include "order/algorithm/ledger.h"

/* The declared order and its reverse, or shuffles if no seed gives that. Returns false if the time
 * was up first. */
bool whole_orders_run(struct ledger *ledger);
