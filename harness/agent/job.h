/* A job as its own process sees it: the mapped job file, and the records written to it. */
#pragma once

#include "agent/wire.h"

struct agent_test {
    size_t index; /* Its place in the listing. A restarted suite may list it elsewhere. */
    const char *key;
};

struct agent_job {
    struct wire_job_header *header; /* It has the flags and the number of rounds. */
    int argc;
    char **argv;
    struct agent_test *tests;
    size_t test_count;
    const char *report_path; /* What follows WIRE_OWN_ROOT in the arguments, or NULL. */
    char *request;
    size_t request_bytes;
};

/* Maps and parses a job file. The descriptor stays open. */
bool agent_job_open(struct agent_job *job, int fd);
void agent_job_close(struct agent_job *job);

/* For a process that goes on as a layer. The job's arguments and variables stay valid. */
void agent_job_leave(struct agent_job *job);

/* Makes this process the job's own, and gives it the job's environment and directory. */
bool agent_job_enter(struct agent_job *job);

/* The text of the request's next word with this tag, or NULL. Start with NULL for `text`. */
const char *agent_job_next_word(const struct agent_job *job, enum wire_tag tag, const char *text);

/* Whether this is the job's own process rather than a forked copy of it. */
bool agent_job_is_mine(const struct agent_job *job);

/* Appends a record, from any thread. A forked copy of the job's process writes nothing. */
void agent_job_record(const struct agent_job *job, uint32_t kind, size_t position, int64_t value,
                      const char *text, size_t length);

/* The same for a record about no test, whose text is made as printf makes it. */
__attribute__((format(printf, 4, 5))) void agent_job_format(const struct agent_job *job,
                                                            uint32_t kind, int64_t value,
                                                            const char *format, ...);

/* Lets a forked copy of the job's process fail the running test. */
void agent_job_fail_from_copy(const struct agent_job *job, size_t position, const char *text);

/* Whether a copy has done so. Call it at the end of each test. */
bool agent_job_take_failure_of_copy(const struct agent_job *job);

/* Steps through the records written so far. Start with an offset of 0. */
const struct wire_record *agent_job_next_record(const struct agent_job *job, size_t *offset);

int64_t agent_now_us(void);
