/* What the user asked for, parsed. The table in cli/options.c says which commands take what. */
#pragma once

#include "plan/select.h"
#include "report/reports.h"
#include "run/options.h"

struct changes;

struct shuffle {
    uint32_t seed;  /* 0 without --shuffle. */
    bool is_random; /* The user gave no seed, so this one was drawn. */
};

struct options {
    struct string_list operands;
    struct string_list paths; /* If there are any, these are searched in place of the operands. */
    struct string_list rerun_words, selection_words; /* RERUN_ALWAYS and RERUN_IF_SHARED. */

    const char *root, *config, *python;
    bool builds;

    struct selection selection;
    bool only_failed, only_changed;
    struct shard shard;
    const char *timings;

    struct settings settings; /* Its arguments are the words after "--". */
    struct runner_options runner;
    struct shuffle shuffle;
    unsigned repeat, fail_fast;
    bool fail_flaky;

    struct report_options reports;
    bool verbose, debug, no_capture;

    /* Zeroed unless harness is a LOG_DRIVER. It then keeps no record. */
    struct {
        struct reporter *observer; /* It gets every event. */
        const char *invocation, *redirections, *rerun_command;
    } driver;

    bool watches;
    /* Zeroed unless this is a run of --watch. */
    struct {
        const char *reason_for_all; /* If set, --changed records but leaves nothing out. */
        void (*after_run)(void *context, struct changes *changes);
        void *context;
    } watch;

    /* hunt and bisect */
    int64_t budget_us;
    const char *reset, *from;
    bool once;
    struct string_list hidden;

    /* replay */
    struct string_list sizes;
    unsigned seed, threads;
    const char *baseline, *emit, *source;
};
