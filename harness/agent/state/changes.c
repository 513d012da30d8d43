#include "agent/state/changes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_RECORD = 1024,
    HEXADECIMAL = 16
};

static const struct agent_job *job;

void changes_begin(const struct agent_job *noted)
{
    job = noted;
}

static void record(uint32_t kind, int64_t value, const void *text, size_t length)
{
    agent_job_record(job, kind, WIRE_NO_POSITION, value, text, length);
}

bool changes_record(const char *kind, const char *name, const char *location,
                    enum wire_weight weight, uint64_t digest)
{
    char text[LONGEST_RECORD];
    size_t length = (size_t)snprintf(text, sizeof text, "%c%.32s%c%.400s%c%.400s", '0' + weight,
                                     kind, '\0', name, '\0', location);
    record(RECORD_STATE, (int64_t)digest, text, length);
    for (const char *key = NULL; (key = agent_job_next_word(job, WIRE_PUT_BACK, key));)
        if (strtoull(key, NULL, HEXADECIMAL) == wire_state_key(text, length))
            return true;
    return false;
}

void changes_record_limit(const char *left_out)
{
    record(RECORD_STATE_LIMIT, 0, left_out, strlen(left_out));
}

void changes_record_library(const char *path, bool is_program)
{
    record(RECORD_STATE_LIBRARY, is_program, path, strlen(path));
}

void changes_record_line(const struct wire_changed_line *line)
{
    record(RECORD_STATE_LINE, 0, line, sizeof *line);
}

bool changes_next_bytes(const char *path, bool is_thread_local, struct wanted_bytes *bytes)
{
    while ((bytes->word = agent_job_next_word(job, WIRE_PUT_BACK_BYTES, bytes->word))) {
        char *rest;
        bytes->offset = strtoull(bytes->word, &rest, HEXADECIMAL);
        bytes->size = strtoull(rest, &rest, HEXADECIMAL);
        if (strtoul(rest, &rest, HEXADECIMAL) == is_thread_local && strcmp(rest + 1, path) == 0)
            return true;
    }
    return false;
}

bool changes_want_bytes(void)
{
    return agent_job_next_word(job, WIRE_PUT_BACK_BYTES, NULL) != NULL;
}
