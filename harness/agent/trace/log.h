/* The log in which all processes of a job note what they use, under --changed and in trials.
 *
 * It is a memory file that each of them maps: a header, a table of the notes that it has already,
 * and then the notes in the order of their first use. Any thread, signal handler or child of vfork
 * may add one, so there is no lock. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* "INODE:PATH" of the log. The tracer takes this out of the environment, with the others that load
 * it, and puts them back for each program that is started. */
#define TRACE_VARIABLE_NAME "HARNESS_TRACE"

/* In /proc it starts like a job's file, which forks may share too. */
#define TRACE_FILE_NAME "harness-job-trace"

enum {
    TRACE_SEEN_SLOTS = 1 << 18,
    TRACE_HIDDEN_BYTES = 64 << 10
};

enum trace_kind {
    /* The text is an absolute path. The value is from observe.h, and from before the call. */
    TRACE_READ,    /* Value: the stamp. */
    TRACE_LOOK,    /* Value: the look. Other: the presence. */
    TRACE_LIST,    /* Value: all names. Other: those of modules. */
    TRACE_MADE,    /* Nothing is left of what the path held. Other: the presence. */
    TRACE_CHANGED, /* A write keeps what the file held. Value: the presence. */
    /* From a runtime that knows which functions run. */
    TRACE_SEARCH,         /* A module may be here. Value: the presence. */
    TRACE_MODULE,         /* The file's top level has run. Value: the stamp. */
    TRACE_PRIVATE_MODULE, /* It holds tests, and no other module imports it. */
    TRACE_SEEN_MODULE,    /* This job can see into such a module. */
    TRACE_FUNCTION,       /* The function that starts at `line` has run. */
    /* Only in a trial. */
    TRACE_WANTED,    /* It would have made the path, which was there already. */
    TRACE_LAST_TEST, /* The last test of an experiment starts here. */

    TRACE_VARIABLE,    /* Text: its name. */
    TRACE_ENVIRONMENT, /* Text: the program that may read any variable. */
    TRACE_RUNTIME,     /* From here on, notes name their actor. Text: the interpreter. */
    TRACE_ANY_FILE,    /* A file of any name may hold tests. */
    TRACE_SOCKET,      /* It has made one. */
    TRACE_DOUBT,       /* Text: what cannot be followed, as a phrase such as "uses io_uring". */
};

/* On whose behalf a file is used. */
enum trace_actor {
    TRACE_BY_SUITE,
    TRACE_BY_IMPORT,
    TRACE_BY_FRAMEWORK,
    /* These two keep a copy of what they have read, and later only look whether that still holds.
     */
    TRACE_BY_SOURCE_READER,
    TRACE_BY_PACKAGE_FINDER /* The value of its TRACE_LIST has only the names of packages. */
};

/* The text follows, with a NUL and padding to a multiple of 8. */
struct trace_note {
    uint32_t size; /* With the text. It is written last. */
    uint32_t kind, actor, line;
    uint64_t value, other;
    int64_t time_ns; /* Only in a trial. It is after the look at the path, and before the call. */
};

struct trace_header {
    uint64_t claimed_bytes; /* Of notes. It is more than there is room for if one did not fit. */
    int32_t awaited;        /* Programs that were started, less those that have opened the log. */
    bool has_begun, has_made_link, is_hiding;
    char tracer[PATH_MAX];  /* The library to preload. */
    char scratch[PATH_MAX]; /* What is below this folder is the run's own, and is not noted. */
    /* Only for a trial, which wants nothing but paths: its TMPDIR, where they are noted too. */
    char own_folder[PATH_MAX];
    /* Absolute paths, each with a NUL. While `is_hiding`, the Nth leads to TRACE_STAND_IN and N in
     * `own_folder`. So the job does not find what is there, and nothing has to be removed. */
    char hidden[TRACE_HIDDEN_BYTES];
};

#define TRACE_STAND_IN "/.harness-hidden-"

#define TRACE_SEEN_OFFSET sizeof(struct trace_header)
#define TRACE_NOTES_OFFSET (TRACE_SEEN_OFFSET + TRACE_SEEN_SLOTS * sizeof(uint64_t))

static inline const char *trace_note_text(const struct trace_note *note)
{
    return (const char *)(note + 1);
}

/* Returns NULL at the end. A test could have overwritten the log, or have died within a note. */
static inline const struct trace_note *trace_next_note(const char *notes, size_t length,
                                                       size_t *offset)
{
    size_t left = length - *offset;
    const struct trace_note *note = left > sizeof *note ? (const void *)(notes + *offset) : NULL;
    if (!note || note->size <= sizeof *note || note->size > left || note->size % 8 != 0 ||
        !memchr(trace_note_text(note), '\0', note->size - sizeof *note))
        return NULL;
    *offset += note->size;
    return note;
}
