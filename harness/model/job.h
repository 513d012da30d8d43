/* The runner pulls jobs from a source and hands each back when it is done. */
#pragma once

#include "base/buffer.h"
#include "model/program.h"
#include "model/result.h"

enum {
    LARGEST_SHUFFLE_SEED = 99999 /* Some frameworks take no larger one. */
};

/* A file in a program's temporary folder. If it is still there when the program is closed, its
 * processes have left something to report, and one more is started for that. */
#define JOB_UNREPORTED_FILE ".unreported"

/* Another file there. Each line of it becomes a caveat when the program is closed. */
#define JOB_CAVEATS_FILE ".caveats"

enum job_kind {
    JOB_LIST,  /* Fills the program's suites and tests. */
    JOB_TESTS, /* Runs tests in one process. */
    JOB_CLOSE, /* Lets the program's server exit in full. No other job of it may be running. */
    JOB_SERVE, /* Starts a fork server, which must run no test. Only the runner makes these. */
};

/* How a job of one test uses its worker. Zeroed, the test does all of its own set-up. */
struct sharing_plan {
    unsigned used_depth; /* It may start from this many steps, if its worker has done them. */
    unsigned made_depth; /* Its worker should do this many steps, for later tests too. */
    bool is_kept;        /* Those are shared whatever they do, and torn down once. */
    bool forks_apart;    /* With no step to share, its worker should still do its own forking. */
};

/* What may have failed a test that would pass alone. */
enum doubt {
    DOUBT_NONE,
    DOUBT_STEP,  /* The set-up that it shared. */
    DOUBT_START, /* The files that its server's start had made have changed. */
};

/* When a job notes what its tests have left changed. agent/state/state.h has the details. */
enum noting {
    NOTING_NONE,
    NOTING_SURVEY,
    NOTING_EXPERIMENT
};

/* In a hidden path, this stands for the job's own temporary folder. */
#define JOB_OWN_FOLDER "$TMPDIR"

/* What a trial's job does besides running its tests. Valid when zeroed. */
struct intervention {
    enum noting noting;
    struct string_list put_back; /* Words of the request, with their tags. */
    struct string_list hidden;   /* Paths. An experiment hides them only from its last test. */
};

struct job {
    enum job_kind kind;
    struct program *program;
    const struct settings *settings;
    struct test_list tests; /* In the order wanted, which some frameworks cannot follow. */
    bool new_process;       /* Start a new process rather than a fork. */
    bool keep_leftovers;    /* What it leaves running lives until the program is closed. */
    bool only_reports;      /* JOB_SERVE: the process for JOB_UNREPORTED_FILE. It serves nothing. */
    bool shuffled;          /* The framework shuffles the tests by `seed`. */
    uint32_t seed;
    unsigned rounds; /* How often the tests run. The last round gives the verdicts. */
    unsigned slots;  /* How many of the runner's slots it takes. */
    struct sharing_plan sharing;
    const struct intervention *intervention; /* NULL for none. Noting fills `state_records`. */
    int64_t limit_us; /* A time limit that is shorter than the test's, or 0. */
    void *owner;      /* For the source's own use. */

    /* A slot's number is also that of its worker. The runner picks one unless this one is free. */
    unsigned slot;

    /* Filled by the runner. */
    struct step *shared_step; /* The last step that its test did not do itself, or NULL. */
    enum doubt doubt;
    int64_t start_us, duration_us;
    struct attempt *attempts;    /* One for each test; not_run if the process never came to it. */
    size_t *sequence;            /* For each test, how many began before it. */
    char *error;                 /* A listing failed, or a process ended badly outside any test. */
    char *leftovers;             /* JOB_CLOSE: the processes that were ended with the server. */
    char *output;                /* JOB_CLOSE: what the server itself printed. */
    struct buffer state_records; /* What the agent saw its tests leave changed. */
    bool cancelled;
};

/* The job starts with the program's settings and one round. A listing or a test takes one slot. */
struct job *job_new(enum job_kind kind, struct program *program);
void job_free(struct job *job);
enum noting job_noting(const struct job *job);

/* What the runner has free. A job for a program that is not open needs a free server. */
struct capacity {
    unsigned slots, total_slots, servers;
    const bool *is_taken; /* For each slot. */
    int64_t now_us;       /* From the start of the run. */
};

struct source {
    /* The next job that fits, or NULL for none now. JOB_CLOSE needs no slot. */
    struct job *(*next)(struct source *source, const struct capacity *free);
    /* Takes the job back. Returns false to cancel all running jobs and start no more. */
    bool (*finished)(struct source *source, struct job *job);
    /* Called about ten times a second. May be NULL. */
    void (*tick)(struct source *source);
    /* Called when a job gets its slots. May be NULL. */
    void (*started)(struct source *source, const struct job *job);
};
