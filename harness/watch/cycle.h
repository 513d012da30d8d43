/* One turn of --watch. It has a process of its own, so each run starts as fresh as any other. */
#pragma once

#include "driver/options.h"
#include "report/terminal.h"

#include <sys/types.h>

enum cycle_kind {
    CYCLE_NONE,
    CYCLE_PROBE, /* Builds in silence, and goes on only if something that a test uses is new. */
    CYCLE_CHANGED,
    CYCLE_FAILED,
    CYCLE_ALL
};

/* What a cycle that has come as far as running tests leaves for the next. Valid when zeroed. */
struct cycle_report {
    uint64_t novelty; /* See changes_novelty. */
    bool has_doubt;
    struct map written; /* The paths that tests wrote, and their folders. It owns them as values. */
    struct string_list used;
};

struct cycle {
    enum cycle_kind kind;
    bool follows_save;  /* A file has changed that is unlikely to be the last cycle's own work. */
    bool follows_error; /* The last cycle to say anything could not build or find its tests. */
    const struct cycle_report *last;
    struct terminal *terminal;
};

enum {
    CYCLE_HAD_NO_NEWS = 99 /* The exit status of a probe that has printed nothing. */
};

/* Forks, and returns the pid, or -1 with errno set. The process leads a group. It writes its report
 * to the pipe `*from_cycle`, which closes when it ends. */
pid_t cycle_start(const struct cycle *cycle, const struct options *options, int *from_cycle);

/* Replaces `report` by the one in `bytes`, if there is one, and returns whether there was. */
bool cycle_report_read(struct cycle_report *report, const struct buffer *bytes);

/* For a file that somebody else has now changed. */
void cycle_report_disown(struct cycle_report *report, const char *path);
void cycle_report_release(struct cycle_report *report);
