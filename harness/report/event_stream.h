/* A run as JSON Lines, each written as it happens. When zeroed, it writes nothing. */
#pragma once

#include "report/results.h"

struct event_stream {
    const char *path; /* Not owned. */
    int fd;
    int fault; /* The errno of the first write that failed. */
};

/* Empties the file and writes the first line. "-" is standard output. */
MUST_CHECK bool event_stream_open(struct event_stream *stream, const char *path,
                                  struct error *error);
void event_stream_follow(struct event_stream *stream, const struct event *event);

/* Writes the last line. Fails if any line was lost. */
MUST_CHECK bool event_stream_finish(struct event_stream *stream, const struct results *results,
                                    int exit_status, struct error *error);
void event_stream_close(struct event_stream *stream);
