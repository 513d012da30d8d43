/* How a program's processes are started. */
#pragma once

#include <stdbool.h>

enum launch_mode {
    LAUNCH_BARE,       /* Each job is a new process without the agent. */
    LAUNCH_WITH_AGENT, /* Each job is a new process, with the agent in it. */
    LAUNCH_FORK,       /* Jobs are forked from the program's server. */
};

/* Why a program is not forked although its framework can be. */
enum fallback {
    FALLBACK_NONE,
    FALLBACK_STATIC,
    FALLBACK_OTHER_MACHINE,
    FALLBACK_SCRIPT,
    FALLBACK_NO_SERVER,
    FALLBACK_OTHER_AGENT,
    FALLBACK_SERVER_DIED,
    FALLBACK_START_FILES,
    FALLBACK_WHOLE,   /* The detail says why. */
    FALLBACK_REFUSED, /* The adapter or the agent decided so, and the detail says why. */
};

/* What an adapter can ask for when it fails a listing. */
enum after_listing {
    KEEP_LISTING_ERROR,
    LIST_AGAIN, /* It has learnt something, and its next request differs. */
    RUN_WHOLE,  /* The program becomes one test. See launch_ask_for_whole. */
};

/* What a forked test does with the exit handlers from before the fork. */
enum exit_handlers {
    EXIT_HANDLERS_SKIPPED,
    EXIT_HANDLERS_OWN, /* Those of the program, and of libraries that are not the system's. */
    EXIT_HANDLERS_ALL,
};

/* Discovery chooses the mode, and the runner lowers it if forking does not work. */
struct launch {
    enum launch_mode mode;
    enum fallback fallback;
    char *detail;
    bool knows_worker; /* Its start reads the worker's number, so each worker starts it anew. */
    enum exit_handlers exit_handlers;
    bool unguarded_report; /* Its report cannot use REPORT_GUARDED. */
    enum after_listing after_listing;
};

/* `detail` may be NULL. */
void launch_fall_back(struct launch *launch, enum launch_mode mode, enum fallback fallback,
                      const char *detail);

/* Has the program run as one test, in place of a listing or after one that fails. `reason` is a
 * phrase to follow "because". */
void launch_ask_for_whole(struct launch *launch, const char *reason);

#define LAUNCH_RUNS_WHOLE ", so it runs whole" /* How the reason ends then. */

/* Why it is not forked, as a phrase to follow "because", or NULL. The caller frees it. */
char *launch_explain(const struct launch *launch);
