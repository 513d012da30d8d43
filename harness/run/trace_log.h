/* The runner's end of a traced job's log. See agent/trace/log.h. */
#pragma once

#include "model/trace.h"

/* Valid when zeroed, as one that is closed. */
struct trace_log {
    char *setting; /* What tells the job's process where it is. */
    int fd;
    uint64_t room, read_bytes;
};

/* Nothing below `scratch` will be noted. On failure errno says why. */
MUST_CHECK bool trace_log_open(struct trace_log *log, const char *tracer, const char *scratch);

/* `intervention` may be NULL. */
MUST_CHECK bool trace_log_prepare_trial(struct trace_log *log, const char *own_folder,
                                        const struct intervention *intervention);

/* Fills in `gap`, and the notes that have come since the last call. */
void trace_log_read(struct trace_log *log, struct trace *trace);
void trace_log_close(struct trace_log *log);
