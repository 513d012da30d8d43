/* What the runner passes on of the log that a job's processes keep when they are traced. */
#pragma once

#include "model/job.h"

/* A process that goes on to fork others has two parts: one until it is ready for that, and one from
 * then to its end. Any other has only a last part. */
struct trace {
    const struct job *job;
    uint32_t process, parent; /* Numbers within the run. The parent is 0 if it was not forked. */
    bool is_last;
    const char *gap;     /* NULL, or why notes may be missing, as a phrase such as "is slow". */
    struct buffer notes; /* See agent/trace/log.h. */
    const char *folder;  /* The process's own temporary folder, which is still there. */
};

struct trace_reader {
    void (*read)(struct trace_reader *reader, const struct trace *trace);
    bool is_for_trials; /* It wants only paths, but also those in the job's own folder. */
};
