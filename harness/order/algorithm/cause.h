/* Finds the few pieces of state that matter among many, by putting some of them back.
 *
 * The lab's last test stands for the finding's test, and each other for putting back one candidate,
 * the likeliest first. The last test passes if that undid the culprits' effect, fails if it made no
 * difference, and crashes if it did some other harm. */
#pragma once

#include "order/algorithm/trial.h"

/* Returns the candidates that are enough and are all needed, or none. */
struct order cause_find(struct lab *lab);
