/* What handover.h in the agent and handover.h among the adapters agree on. */
#pragma once

#include "agent/wire.h"

#define CHECK_FORK_POINT "check"
#define CMOCKA_FORK_POINT "cmocka"
#define GLIB_FORK_POINT "glib"

enum handover_record_kind {
    /* In a listing. Text: why the program has to run whole, as a phrase to follow "because". */
    RECORD_HANDOVER_REFUSED = RECORD_PRIVATE,
    RECORD_HANDOVER,         /* Value: its number in the process, from 1. */
    RECORD_CHECK_EARLY_EXIT, /* Check has passed a test that exited early with status 0. */
};
