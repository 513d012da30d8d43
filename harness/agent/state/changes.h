/* Tells the runner of changes, and knows which of them the job wants put back. */
#pragma once

#include "agent/state/support.h"

void changes_begin(const struct agent_job *noted);

/* Writes a RECORD_STATE. Returns whether that change is to be put back. */
bool changes_record(const char *kind, const char *name, const char *location,
                    enum wire_weight weight, uint64_t digest);

/* Says that a limit keeps something from being compared or listed. */
void changes_record_limit(const char *left_out);

/* `path` is absolute, here and below. */
void changes_record_library(const char *path, bool is_program);
void changes_record_line(const struct wire_changed_line *line);

/* Bytes of a library's data that are to be put back, measured like the values of its symbols. */
struct wanted_bytes {
    const char *word; /* NULL at first. */
    uint64_t offset, size;
};

/* Steps to the next such range in this library. Returns false after the last. */
bool changes_next_bytes(const char *path, bool is_thread_local, struct wanted_bytes *bytes);
bool changes_want_bytes(void);
