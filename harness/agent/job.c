#include "agent/job.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* Keeps room for a test's last records, however many messages came before. */
enum {
    RESERVED_BYTES = 64 * 1024,
    LONGEST_TEXT = 256 * 1024
};

static pthread_mutex_t record_lock = PTHREAD_MUTEX_INITIALIZER;

int64_t agent_now_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000) + now.tv_nsec / 1000;
}

static char *next_entry(const struct agent_job *job, char *entry)
{
    char *request = (char *)(job->header + 1);
    entry = entry ? entry + strlen(entry) + 1 : request;
    return entry < request + job->header->request_bytes ? entry : NULL;
}

static size_t count_entries(const struct agent_job *job, char tag)
{
    size_t count = 0;
    for (char *entry = NULL; (entry = next_entry(job, entry));)
        count += entry[0] == tag;
    return count;
}

/* Always a private copy: a test's own forks must not share their arguments. */
static char *expand_argument(const char *argument)
{
    const char *mark = strstr(argument, WIRE_OWN_ROOT);
    char *expanded;
    if (!mark)
        return strdup(argument);
    if (asprintf(&expanded, "%.*s/proc/self/task/%d/root%s", (int)(mark - argument), argument,
                 getpid(), mark + strlen(WIRE_OWN_ROOT)) < 0)
        return NULL;
    return expanded;
}

bool agent_job_open(struct agent_job *job, int fd)
{
    struct stat status;
    *job = (struct agent_job){0};
    if (fstat(fd, &status) < 0)
        return false;
    void *memory = mmap(NULL, (size_t)status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (memory == MAP_FAILED)
        return false;
    job->header = memory;
    /* A second copy of argv keeps the strings reachable for leak checkers when main drops some. */
    size_t slots = count_entries(job, WIRE_ARGUMENT) + 1;
    job->argv = calloc(2 * slots, sizeof *job->argv);
    job->tests = calloc(count_entries(job, WIRE_TEST) + 1, sizeof *job->tests);
    if (!job->argv || !job->tests)
        return false;
    for (char *entry = NULL; (entry = next_entry(job, entry));) {
        if (entry[0] == WIRE_ARGUMENT) {
            char *argument = expand_argument(entry + 1);
            if (!argument)
                return false;
            job->argv[slots + (size_t)job->argc] = argument;
            job->argv[job->argc++] = argument;
        } else if (entry[0] == WIRE_TEST) {
            char *space;
            size_t index = strtoul(entry + 1, &space, 10);
            job->tests[job->test_count++] = (struct agent_test){index, space + 1};
        }
    }
    return true;
}

void agent_job_close(struct agent_job *job)
{
    for (int i = 0; i < job->argc; i++)
        free(job->argv[i]);
    free(job->argv);
    free(job->tests);
    if (job->header)
        munmap(job->header, job->header->file_bytes);
    *job = (struct agent_job){0};
}

static bool change_environment(const char *setting)
{
    const char *equals = strchr(setting, '=');
    if (!equals)
        return unsetenv(setting) == 0;
    char *name = strndup(setting, (size_t)(equals - setting));
    bool done = name && setenv(name, equals + 1, 1) == 0;
    free(name);
    return done;
}

bool agent_job_enter(struct agent_job *job)
{
    job->header->pid = job->header->group = getpid();
    for (char *entry = NULL; (entry = next_entry(job, entry));) {
        if (entry[0] == WIRE_ENVIRONMENT && !change_environment(entry + 1))
            return false;
        if (entry[0] == WIRE_DIRECTORY && chdir(entry + 1) < 0)
            return false;
    }
    return true;
}

bool agent_job_is_mine(const struct agent_job *job)
{
    return job->header && job->header->pid == getpid();
}

/* Where the output stands, so that the tests of a shared process each get their own part. */
static int64_t output_offset(const struct agent_job *job, uint32_t kind)
{
    struct stat status;
    bool needed = job->test_count > 1 && kind == RECORD_BEGIN;
    return needed && fstat(STDERR_FILENO, &status) == 0 ? status.st_size : 0;
}

void agent_job_record(const struct agent_job *job, uint32_t kind, size_t position, int64_t value,
                      const char *text, size_t length)
{
    if (!agent_job_is_mine(job))
        return;
    struct wire_job_header *header = job->header;
    pthread_mutex_lock(&record_lock);
    uint64_t offset = wire_records_offset(header) + header->record_bytes;
    uint64_t room = header->file_bytes - offset;
    bool is_message = kind == RECORD_MESSAGE || kind == RECORD_FAILURE || kind >= RECORD_PRIVATE;
    length = length > LONGEST_TEXT ? LONGEST_TEXT : length;
    uint64_t size = sizeof(struct wire_record) + wire_padded(length + 1);
    if (size + (is_message ? RESERVED_BYTES : 0) <= room) {
        struct wire_record *record = (struct wire_record *)((char *)header + offset);
        *record = (struct wire_record){.kind = kind,
                                       .position = (uint32_t)position,
                                       .length = length,
                                       .value = value,
                                       .time_us = agent_now_us(),
                                       .output_offset = output_offset(job, kind)};
        if (length > 0)
            memcpy(record + 1, text, length);
        __atomic_store_n(&header->record_bytes, header->record_bytes + size, __ATOMIC_RELEASE);
    } else {
        header->overflowed = true;
    }
    pthread_mutex_unlock(&record_lock);
}

const struct wire_record *agent_job_next_record(const struct agent_job *job, size_t *offset)
{
    return wire_next_record((const char *)job->header + wire_records_offset(job->header),
                            job->header->record_bytes, offset);
}
