/* The order that a build system imposes among programs: dependencies, set-ups and clean-ups. A
 * set-up or clean-up is always a program that is run whole. */
#pragma once

#include "plan/lane.h"

struct lane_set {
    struct lane *lanes;
    size_t count;
};

/* Marks the tied programs that are selected, and the set-ups and clean-ups that those need. */
void ties_mark_required(struct lane_set *set);

/* Whether all that must come before this lane has run its tests. */
bool ties_allow_start(const struct lane_set *set, const struct lane *lane);

/* A set-up of this lane that failed, or NULL. */
const struct program *ties_failed_set_up(const struct lane_set *set, const struct lane *lane);

/* Whether a set-up's daemons are no longer needed. */
bool ties_allow_close(const struct lane_set *set, const struct lane *lane);

/* Marks, by their lanes' places, the clean-ups that have not run although a set-up or a user of
 * their fixture has started. Returns whether there is one. */
bool ties_find_owed_clean_ups(const struct lane_set *set, bool *is_owed);
