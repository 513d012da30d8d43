/* Turns the agent's records of what was left changed into a list, with names for addresses. */
#pragma once

#include "base/map.h"
#include "order/state/change.h"

/* Valid when zeroed. */
struct state_reader {
    bool skips_locations;        /* They take a search of the debug information or the code. */
    struct string_list left_out; /* Phrases for what limits have kept out of its lists. */
    struct string_list paths;
    struct map variables; /* Of each of `paths`. */
};

#define AUTO_STATE_READER CLEANUP(state_reader_release) struct state_reader

void leaked_state_read(struct state_reader *reader, const char *records, size_t length,
                       struct state_list *state);
void state_reader_release(struct state_reader *reader);
