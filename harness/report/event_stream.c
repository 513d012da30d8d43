#include "report/event_stream.h"

#include "base/ci_log.h"
#include "base/output.h"
#include "model/json.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static void write_line(struct event_stream *stream, json_t *object)
{
    AUTO_FREE char *text = json_dumps(object, JSON_COMPACT);
    json_decref(object);
    if (stream->fault)
        return;
    AUTO_BUFFER line = {0};
    buffer_format(&line, "%s\n", (char *)memory_required(text));
    ci_log_disarm_report(&line, SPELL_IN_JSON);
    if (!output_write(stream->fd, line.data, line.length))
        stream->fault = errno;
}

static bool is_whole(const struct event_stream *stream, struct error *error)
{
    errno = stream->fault;
    return !stream->fault || error_set_errno(error, "cannot write %s", stream->path);
}

bool event_stream_open(struct event_stream *stream, const char *path, struct error *error)
{
    int fd = output_open(path, O_CREAT | O_TRUNC);
    path = strcmp(path, "-") == 0 ? "standard output" : path;
    if (fd < 0)
        return error_set_errno(error, "cannot write %s", path);
    *stream = (struct event_stream){path, fd};
    write_line(stream, json_pack("{ss si ss}", "event", "run_started", "format", JSON_FORMAT,
                                 "kind", "events"));
    return is_whole(stream, error);
}

void event_stream_follow(struct event_stream *stream, const struct event *event)
{
    if (!stream->path)
        return;
    if (event->kind == EVENT_SUITE_LISTED)
        write_line(stream,
                   json_pack("{ss ss sI}", "event", "suite_listed", "suite", event->suite->suite,
                             "tests", (json_int_t)event->tests->count));
    else if (event->kind == EVENT_TEST_STARTED)
        write_line(stream, json_pack("{ss ss}", "event", "test_started", "id", event->test->id));
    else if (event->kind == EVENT_TEST_FINISHED)
        write_line(stream, json_pack("{ss so}", "event", "test_finished", "test",
                                     result_to_json(event->result)));
    else if (event->kind == EVENT_SUITE_ERROR)
        write_line(stream, json_pack("{ss so}", "event", "suite_error", "error",
                                     suite_error_to_json(event->error)));
    else if (event->kind == EVENT_NOTICE && !event->is_restated)
        write_line(stream,
                   json_pack("{ss so}", "event", "note", "text", json_of_text(event->text)));
}

bool event_stream_finish(struct event_stream *stream, const struct results *results,
                         int exit_status, struct error *error)
{
    if (stream->path)
        write_line(stream, json_pack("{ss sb so si}", "event", "run_finished", "complete",
                                     results->complete, "summary", tally_to_json(&results->tally),
                                     "exit_status", exit_status));
    if (stream->path && close(stream->fd) < 0 && !stream->fault)
        stream->fault = errno;
    stream->fd = -1;
    return is_whole(stream, error);
}

void event_stream_close(struct event_stream *stream)
{
    if (stream->path && stream->fd >= 0)
        close(stream->fd);
    *stream = (struct event_stream){0};
}
