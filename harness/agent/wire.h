/* What the runner and the processes it starts say to each other.
 *
 * The runner talks to servers: a keeper, which starts programs, the fork server inside a suite, and
 * the layers of its workers. Each has a SOCK_SEQPACKET channel that carries struct wire_message. A
 * job comes with two memory files: one gets its output (see capture.h), and the job file holds a
 * header, the request and then the records. The job's process maps the job file, so its records
 * survive closed descriptors and crashes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    WIRE_VERSION = 3,
    WIRE_AGENT_FD = 60, /* Where a started suite finds its channel or its job file. */
    WIRE_OWN_LOCK_FD = WIRE_AGENT_FD + 1, /* A lock on this file is the agent's, not the suite's. */
    WIRE_MAX_FDS = 3,
    WIRE_TEXT_BYTES = 200,
    WIRE_OUTPUT_MODE = 01600, /* Tells a job's pipe from all others, under any descriptor. */
    WIRE_MOST_STEPS = 32,     /* Set-up that is nested deeper is not shared. */
};

/* "MODE:FORK-POINT:PROGRAM". MODE is "serve" or "job". The agent stays dormant in any program of
 * another file name, such as the shell of a wrapper script. */
#define WIRE_AGENT_VARIABLE "HARNESS_AGENT"
/* The LD_PRELOAD that the runner itself runs under, if there is one. */
#define WIRE_PRELOAD_VARIABLE "HARNESS_AGENT_PRELOAD"

/* The worker of a job, from 0, and the number of workers. */
#define WIRE_WORKER_VARIABLE "HARNESS_WORKER"
#define WIRE_WORKERS_VARIABLE "HARNESS_WORKERS"
/* The names that a job's two files have in /proc. */
#define WIRE_JOB_FILE_NAME "harness-job"
#define WIRE_OUTPUT_FILE_NAME "harness-output"

/* In an argument this becomes /proc/self/task/PID/root. A path with that prefix exists only for
 * the job's own process, so a forked copy of a test cannot write the test's report. */
#define WIRE_OWN_ROOT "\001own-root\001"

/* The descriptors of a WIRE_START. */
enum {
    WIRE_OUTPUT_FD,
    WIRE_JOB_FD,
    WIRE_EXTRA_FD /* A channel if the job may serve, or the file for WIRE_SPLIT_OUTPUT. */
};

enum wire_kind {
    WIRE_START,  /* To a server: start a job. */
    WIRE_SIGNAL, /* To a server: send signal `value` to the job's process group. */

    WIRE_FINISH,    /* To a server: end all descendants, then exit in full. */
    WIRE_HELLO,     /* `value` is WIRE_VERSION. With a text, forking is unsafe for that reason. */
    WIRE_ENDED,     /* `value` is the wait status, and the text names processes left behind. */
    WIRE_STOPPED,   /* The job's process was stopped by a signal. */
    WIRE_NO_FORK,   /* `value` is errno. */
    WIRE_LEFTOVERS, /* The text names processes that were ended with the server. */
};

enum wire_flag {
    WIRE_LISTING = 1 << 0,
    WIRE_FULL_EXIT = 1 << 1,
    WIRE_KEEP_LEFTOVERS = 1 << 2, /* Processes left behind live until the server ends. */
    WIRE_PASS_JOB = 1 << 3,       /* The keeper leaves the job file at WIRE_AGENT_FD. */
    WIRE_TRACE_CRASH = 1 << 4,
    WIRE_NOTE_STATE = 1 << 5, /* See state/state.h. */
    /* With one of these two the job has a channel, and may become a layer of a worker. */
    WIRE_SERVE_AT_ONCE = 1 << 6,
    WIRE_SERVE_AFTER_STEP = 1 << 7,
    WIRE_KEEP_STEP = 1 << 8, /* It shares that step whatever it did, and tears it down once. */
    WIRE_TRY_EXIT = 1 << 9,  /* A listing tries the exit handlers from before the fork. */
    WIRE_OWN_EXIT = 1 << 10, /* They passed, so a test runs them. */
    WIRE_SURVEY = 1 << 11,   /* With WIRE_NOTE_STATE. If it has several tests, each gets a fork. */
    /* About its output. */
    WIRE_COUNT_OUTPUT = 1 << 16, /* The server keeps `output_bytes` in the header up to date. */
    WIRE_SPLIT_OUTPUT = 1 << 17, /* Standard output also goes to a file of its own. */
    WIRE_AWAIT_OUTPUT = 1 << 18, /* Processes left behind get a moment to finish printing. */
    /* Only with WIRE_ENDED. */
    WIRE_NO_DESCENDANTS = 1 << 19, /* The server has no other process below it. */
};

/* What a server or a layer says about itself. */
enum wire_trait {
    WIRE_KNOWS_WORKER = 1 << 0, /* Its start read the worker's number, so it can serve no other. */
    WIRE_SERVES_ALONE = 1 << 1, /* It must see each test start and end, so it has no layers. */
    WIRE_DOUBTFUL = 1 << 2,     /* Its step may have left something that only works unforked. */
};

struct wire_message {
    uint32_t kind, job;
    int32_t value;
    /* With WIRE_START enum wire_flag, and with WIRE_HELLO enum wire_trait. With WIRE_ENDED it has
     * WIRE_AWAIT_OUTPUT if that output had not ended, and may have WIRE_NO_DESCENDANTS. */
    uint32_t flags;
    int64_t start_us, end_us, cpu_us, max_rss_kib;
    char text[WIRE_TEXT_BYTES];
};

struct wire_job_header {
    uint64_t file_bytes, request_bytes;
    uint64_t record_bytes; /* Grows only by whole records. */
    uint32_t flags, rounds;
    int32_t pid, group;
    int32_t start_errno;    /* Why the program could not be run. */
    int32_t crashed_thread; /* Set by a process that stops itself to have its stack read. */
    int64_t crashed_us;
    int64_t output_bytes;     /* In the output file, or WIRE_BEING_MOVED. */
    uint32_t overflowed;      /* A record did not fit. */
    uint32_t copy_has_failed; /* A forked copy of the running test has recorded a failure. */
};

/* The request is a series of NUL-terminated strings. Each starts with one of these tags. */
enum wire_tag {
    WIRE_ARGUMENT = 'a',
    WIRE_ENVIRONMENT = 'e', /* NAME=VALUE sets and NAME unsets. */
    WIRE_DIRECTORY = 'd',
    WIRE_TRACE = 'r',          /* The setting that names its log. See trace/log.h. */
    WIRE_TEST = 't',           /* The index in the listing, a space, and the key. */
    WIRE_PUT_BACK = 'p',       /* A wire_state_key, in hexadecimal. */
    WIRE_PUT_BACK_BYTES = 'b', /* "OFFSET SIZE IS-THREAD-LOCAL LIBRARY", in hexadecimal. */
};

enum wire_record_kind {
    /* In a listing. */
    RECORD_SUITE,    /* Later tests and errors belong to the file at this absolute path. */
    RECORD_LISTED,   /* Text: the key, then a NUL and the name if that differs. Value: the test's
                        own time limit in microseconds, or 0. */
    RECORD_ERROR,    /* Some tests could not be listed. In a run: the test fails its suite. */
    RECORD_LIST_END, /* Without it, a listing is not trusted. */
    /* In both: "file:line" of the test listed last, or of the test's first failure. */
    RECORD_LOCATION,
    /* In a run. */
    RECORD_BEGIN,
    RECORD_MESSAGE,
    RECORD_FAILURE,       /* A message that fails the test, however it ends. */
    RECORD_EXPECT_SIGNAL, /* From here on, death by signal `value` completes the test. */
    RECORD_EXPECT_EXIT,   /* From here on, exit status `value` completes the test. */
    RECORD_END,           /* Value: enum wire_outcome. */
    /* In a listing. Set-up that is wider than one test is a tree of steps, numbered from 1. */
    RECORD_STEP, /* The next step. Text: its name. Value: the step that comes before it, or 0. */
    RECORD_NEEDS_STEP,   /* Value: the last step of the test listed last. */
    RECORD_WORKER_GROUP, /* The test listed last runs on one worker with all that have this text. */
    /* In a run, where the position is the step's depth, from 1. */
    RECORD_STEP_DONE,  /* Value: microseconds. Text: why it cannot be shared, if that is known. */
    RECORD_STEP_FILE,  /* Text: a path outside TMPDIR that the step wrote. */
    RECORD_STEP_INPUT, /* Text: a path that the step looked at. Value: enum wire_input. */

    RECORD_CAVEAT, /* Text: how the suite's own runner would differ. The summary gives it once. */
    /* After a listing with WIRE_TRY_EXIT. The last one counts. */
    RECORD_EXIT_TRIAL,    /* Text: empty, or what is wrong with the handlers, such as "are slow". */
    RECORD_UNSTEADY_ID,   /* The test listed last has one. See model/family.h. */
    RECORD_LABEL,         /* In a listing. Text: a label of the test listed last. */
    RECORD_CAUGHT_SIGNAL, /* In a run. Value: the signal that the framework saw end the test. */
    RECORD_TRAITS, /* In a traced listing. Value: a digest of what the test listed last was given.
                    */
    RECORD_APART, /* In a run. The test has a fork of its own, so no later test sees what it did. */
    /* With WIRE_NOTE_STATE, at WIRE_NO_POSITION. */
    RECORD_STATE = 32,    /* Text: a digit for the weight, then kind, name and location with NULs
                             between them. Value: a digest of the new value. */
    RECORD_STATE_LIBRARY, /* Later lines belong to this file. Value: whether it is the program. */
    RECORD_STATE_LINE,    /* Text: struct wire_changed_line. */
    RECORD_STATE_LIMIT,   /* Text: what a limit has kept from being compared or listed. */
    /* Kinds from here on mean something only to one runtime and its adapter. */
    RECORD_PRIVATE = 64,
};

/* What a step learned about a path. Its layer is of no more use once that has changed. */
enum wire_input {
    WIRE_WAS_MISSING,
    WIRE_WAS_THERE,
    WIRE_WAS_READ
};

enum wire_outcome {
    WIRE_PASSED,
    WIRE_FAILED,
    WIRE_SKIPPED,
    WIRE_XFAILED,
    WIRE_CRASHED, /* These two are for a framework that outlives its test. */
    WIRE_TIMED_OUT
};

/* Criterion has no expected failures, so a skip whose reason starts with this counts as one. */
#define WIRE_XFAIL_LEAD "expected failure: "

#define WIRE_BEING_MOVED (-1)
#define WIRE_NO_POSITION UINT32_MAX
#define WIRE_LINE_BYTES 64

/* How likely a change is to affect other tests, from the least to the most. */
enum wire_weight {
    WIRE_INCIDENTAL,
    WIRE_UNNAMED,
    WIRE_IN_LIBRARY,
    WIRE_DIRECT
};

/* WIRE_LINE_BYTES of a library's data in which something changed. A mask has a bit per byte. */
struct wire_changed_line {
    uint64_t offset; /* This is measured like the values of the library's symbols. */
    uint64_t changed, was_zero;
    uint64_t heap_changed; /* What these bytes point to has changed. */
    uint8_t bytes[WIRE_LINE_BYTES];
    uint64_t is_thread_local;
};

/* `length` bytes of text follow, then a NUL, then padding to a multiple of 8. */
struct wire_record {
    uint32_t kind, position; /* The test's place in the job. */
    uint64_t length;
    int64_t value, time_us, output_offset;
};

/* Names the change of a RECORD_STATE with this text, whatever its weight. */
static inline uint64_t wire_state_key(const char *text, size_t length)
{
    uint64_t key = 0;
    for (size_t i = 1; i < length; i++)
        key = (key ^ (unsigned char)text[i]) * UINT64_C(0x100000001b3) + 1;
    return key;
}

static inline uint64_t wire_padded(uint64_t bytes)
{
    return (bytes + 7) & ~UINT64_C(7);
}

static inline uint64_t wire_records_offset(const struct wire_job_header *header)
{
    return sizeof *header + wire_padded(header->request_bytes);
}

/* Steps through `size` bytes of records. Returns NULL at the end and at a damaged record. */
const struct wire_record *wire_next_record(const char *records, size_t size, size_t *offset);

static inline const char *wire_record_text(const struct wire_record *record)
{
    return (const char *)(record + 1);
}

bool wire_send(int channel, const struct wire_message *message, const int *fds, size_t fd_count);

/* Returns 1 for a message, 0 when the other side is gone and -1 when none is waiting. Unused
 * entries of `fds` become -1. With NULL for `fds`, no descriptor is accepted. */
int wire_receive(int channel, struct wire_message *message, int *fds);
