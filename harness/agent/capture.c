#include "agent/capture.h"

#include "agent/job.h"
#include "agent/room.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    /* A pipe is left alone for this long after each look, so that a line of output does not cost a
     * switch to the server. Most tests end before the first look. */
    REST_US = 5000,
    BUSY_BYTES = 16 * 1024, /* A pipe that once held this much gets no more rest. */
    FULL_BYTES = 60 * 1024,
    LARGEST_PIPE = 1 << 20,
    NO_JOB = 0,
};

struct stream {
    uint32_t job;
    int pipe, file; /* The pipe is -1 once it has no writer. */
    int copy;       /* A second file that gets the same bytes, or -1. Not owned. */
    bool is_busy, has_lost_output;
    int64_t bytes, rests_until_us;
    struct wire_job_header *header; /* Mapped only with WIRE_COUNT_OUTPUT. */
};

static struct {
    struct stream *items;
    size_t count, capacity;
    bool saw_full_pipe; /* A rest has held up a job, and would do so to others like it. */
} streams;

void capture_reset(void)
{
    streams.count = 0;
}

static bool make_room(void)
{
    struct stream *items =
        room_for(streams.items, streams.count + 2, &streams.capacity, sizeof *items);
    if (items)
        streams.items = items;
    return items != NULL;
}

static struct stream *add_stream(uint32_t job, int *file, int *end)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return NULL;
    struct stream *stream = &streams.items[streams.count++];
    *stream = (struct stream){
        job, ends[0], *file, -1, streams.saw_full_pipe, .rests_until_us = agent_now_us() + REST_US};
    *file = -1;
    *end = ends[1];
    return stream;
}

static bool map_header(struct stream *stream, int job_fd)
{
    void *memory =
        mmap(NULL, sizeof *stream->header, PROT_READ | PROT_WRITE, MAP_SHARED, job_fd, 0);
    stream->header = memory == MAP_FAILED ? NULL : memory;
    return stream->header != NULL;
}

/* Neither pipe rests, so that the two come together nearly in the order of writing. */
static bool add_standard_output(struct stream *errors, int *file, int *end)
{
    struct stream *output = add_stream(errors->job, file, end);
    if (!output)
        return false;
    output->copy = errors->file;
    output->is_busy = errors->is_busy = true;
    return true;
}

bool capture_open(const struct wire_message *request, int *fds, int ends[2])
{
    struct stream *stream =
        make_room() ? add_stream(request->job, &fds[WIRE_OUTPUT_FD], &ends[1]) : NULL;
    if (!stream)
        return false;
    ends[0] = ends[1];
    bool is_counted = request->flags & WIRE_COUNT_OUTPUT;
    bool is_open = request->flags & WIRE_SPLIT_OUTPUT
                       ? add_standard_output(stream, &fds[WIRE_EXTRA_FD], &ends[0])
                       : !is_counted || map_header(stream, fds[WIRE_JOB_FD]);
    if (is_open && (is_counted || fds[WIRE_EXTRA_FD] >= 0))
        fchmod(ends[1], WIRE_OUTPUT_MODE);
    if (!is_open)
        capture_close_ends(ends);
    return is_open;
}

void capture_close_ends(const int ends[2])
{
    close(ends[0]);
    if (ends[1] != ends[0])
        close(ends[1]);
}

static void close_stream(const struct stream *stream)
{
    if (stream->pipe >= 0)
        close(stream->pipe);
    close(stream->file);
    if (stream->header)
        munmap(stream->header, sizeof *stream->header);
}

void capture_enter(const int ends[2])
{
    dup2(ends[0], STDOUT_FILENO);
    dup2(ends[1], STDERR_FILENO);
    capture_close_ends(ends);
    for (size_t i = 0; i < streams.count; i++)
        close_stream(&streams.items[i]);
}

static void publish(const struct stream *stream, int64_t bytes)
{
    if (stream->header)
        __atomic_store_n(&stream->header->output_bytes, bytes, __ATOMIC_SEQ_CST);
}

/* Closing the pipe stops the writer. The limit on file sizes must not also end the server. */
static void give_up(struct stream *stream)
{
    sigset_t too_large;
    sigemptyset(&too_large);
    sigaddset(&too_large, SIGXFSZ);
    sigtimedwait(&too_large, NULL, &(struct timespec){0});
    stream->has_lost_output = true;
}

/* Moves what is in the pipe now, and returns whether there was anything. */
static bool move(struct stream *stream)
{
    if (stream->pipe < 0)
        return false;
    off_t start = stream->bytes;
    publish(stream, WIRE_BEING_MOVED);
    ssize_t moved = splice(stream->pipe, NULL, stream->file, NULL, LARGEST_PIPE, SPLICE_F_NONBLOCK);
    stream->bytes += moved > 0 ? moved : 0;
    publish(stream, stream->bytes);
    stream->is_busy |= moved >= BUSY_BYTES;
    streams.saw_full_pipe |= moved >= FULL_BYTES;
    if (moved < 0 ? errno != EAGAIN
                  : moved > 0 && stream->copy >= 0 &&
                        sendfile(stream->copy, stream->file, &start, (size_t)moved) != moved)
        give_up(stream);
    if (moved == 0 || stream->has_lost_output) {
        close(stream->pipe);
        stream->pipe = -1;
    }
    return moved > 0;
}

static void drop_stream(struct stream *stream)
{
    close_stream(stream);
    *stream = streams.items[--streams.count];
}

bool capture_wait(int channel, const sigset_t *mask, int64_t deadline_us)
{
    size_t count = streams.count;
    struct pollfd watched[count + 1];
    int64_t now_us = agent_now_us();
    for (size_t i = 0; i < count; i++) {
        const struct stream *stream = &streams.items[i];
        bool rests = !stream->is_busy && stream->rests_until_us > now_us;
        watched[i] = (struct pollfd){rests ? -1 : stream->pipe, POLLIN, 0};
        if (rests && stream->rests_until_us < deadline_us)
            deadline_us = stream->rests_until_us;
    }
    watched[count] = (struct pollfd){channel, POLLIN, 0};
    int64_t wait_us = deadline_us > now_us ? deadline_us - now_us : 0;
    struct timespec wait = {wait_us / 1000000, wait_us % 1000000 * 1000};
    /* A signal comes from a job that has ended, or from own_output_flush. */
    bool was_signalled =
        ppoll(watched, count + 1, deadline_us < INT64_MAX ? &wait : NULL, mask) < 0;
    for (size_t i = count; i-- > 0;) {
        struct stream *stream = &streams.items[i];
        if ((was_signalled || watched[i].revents) && move(stream))
            stream->rests_until_us = agent_now_us() + REST_US;
        if (stream->job == NO_JOB && stream->pipe < 0)
            drop_stream(stream);
    }
    return watched[count].revents != 0;
}

static bool has_writer(const struct stream *stream)
{
    struct pollfd end = {stream->pipe, 0, 0};
    return stream->pipe >= 0 && poll(&end, 1, 0) == 0;
}

bool capture_is_open(uint32_t job)
{
    for (size_t i = 0; i < streams.count; i++)
        if (streams.items[i].job == job && has_writer(&streams.items[i]))
            return true;
    return false;
}

/* A leftover process must neither block on the pipe nor die of it. */
static void discard_from_now(struct stream *stream)
{
    int pipe = stream->pipe, nowhere = pipe < 0 ? -1 : open("/dev/null", O_WRONLY | O_CLOEXEC);
    if (nowhere < 0) {
        drop_stream(stream);
        return;
    }
    stream->pipe = -1;
    close_stream(stream);
    *stream = (struct stream){NO_JOB, pipe, nowhere, -1};
}

bool capture_end(uint32_t job)
{
    bool is_whole = true;
    for (size_t i = 0; i < streams.count; i++) {
        struct stream *stream = &streams.items[i];
        if (stream->job != job)
            continue;
        if (move(stream)) /* The second look finds the pipe's end. */
            move(stream);
        is_whole &= !stream->has_lost_output;
    }
    for (size_t i = streams.count; i-- > 0;)
        if (streams.items[i].job == job)
            discard_from_now(&streams.items[i]);
    return is_whole;
}

void capture_end_all(void)
{
    for (size_t i = 0; i < streams.count; i++)
        move(&streams.items[i]);
    while (streams.count > 0)
        drop_stream(&streams.items[0]);
}
