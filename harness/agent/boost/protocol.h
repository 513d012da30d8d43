/* What the agent and the adapter of Boost.Test agree on. A test's key is a filter: its path, and
 * then the path of each unit that it depends on, with colons between them. */
#pragma once

#include "agent/wire.h"

#define BOOST_FORK_POINT "boost"
#define BOOST_REPORT_FLAG "--report_sink="

/* These come only if the agent can reach inside the framework. */
enum boost_record_kind {
    /* In a listing. */
    RECORD_BOOST_MAIN_STEP = RECORD_PRIVATE,
    RECORD_BOOST_SUITE_STEP, /* Value: the id of a suite whose fixtures are a step. */

    /* In a job of one test, for a program that switches its report off or sends it elsewhere. */
    RECORD_BOOST_TEST_ENDED,
    RECORD_BOOST_UNIT_SKIPPED, /* The test, a suite around it or one that it depends on. */
};
