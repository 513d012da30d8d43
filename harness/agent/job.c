#include "agent/job.h"

#include "agent/own_output.h"
#include "agent/trace/tracer.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum {
    /* Messages may not use this room, so that a test's last records always fit. */
    RESERVED_BYTES = 64 * 1024,
    LONGEST_TEXT = 256 * 1024,
    /* A run's limit on tests. Refusing them here spares the runner from storing them all first. */
    MOST_LISTED = 2000000,
    OWN_ROOT_BYTES = sizeof "/proc/self/task/4294967295/root"
};

static pthread_mutex_t record_lock = PTHREAD_MUTEX_INITIALIZER;

int64_t agent_now_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000) + now.tv_nsec / 1000;
}

/* Most jobs fit in here, with those of the layers that they come from. It avoids malloc, whose
 * first call after a fork is slow. */
static struct {
    size_t used, count;
    _Alignas(void *) char bytes[4096];
} small_blocks;

static void *take_block(size_t size)
{
    if (wire_padded(size) > sizeof small_blocks.bytes - small_blocks.used)
        return malloc(size);
    char *block = small_blocks.bytes + small_blocks.used;
    small_blocks.used += wire_padded(size);
    small_blocks.count++;
    return block;
}

static void return_block(void *block)
{
    uintptr_t offset = (uintptr_t)block - (uintptr_t)small_blocks.bytes;
    if (offset >= sizeof small_blocks.bytes)
        free(block);
    else if (--small_blocks.count == 0)
        small_blocks.used = 0;
}

static char *next_word(char *request, size_t size, char *word)
{
    word = word ? word + strlen(word) + 1 : request;
    return word < request + size ? word : NULL;
}

static size_t count_words(char *request, size_t size, char tag)
{
    size_t count = 0;
    for (char *word = NULL; (word = next_word(request, size, word));)
        count += word[0] == tag;
    return count;
}

/* Copies the request into the job, and expands the first WIRE_OWN_ROOT among its arguments. */
static void copy_request(struct agent_job *job, char *request, size_t size)
{
    char *end = job->request;
    for (char *word = NULL; (word = next_word(request, size, word));) {
        const char *rest = word;
        const char *mark =
            word[0] == WIRE_ARGUMENT && !job->report_path ? strchr(word, WIRE_OWN_ROOT[0]) : NULL;
        if (mark && strncmp(mark, WIRE_OWN_ROOT, strlen(WIRE_OWN_ROOT)) == 0) {
            end += sprintf(end, "%.*s/proc/self/task/%d/root", (int)(mark - word), word, getpid());
            job->report_path = end;
            rest = mark + strlen(WIRE_OWN_ROOT);
        }
        end = stpcpy(end, rest) + 1;
    }
    job->request_bytes = (size_t)(end - job->request);
}

static struct agent_test parse_test(const char *text)
{
    size_t index = 0;
    for (; *text != ' '; text++)
        index = index * 10 + (size_t)(*text - '0');
    return (struct agent_test){index, text + 1};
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
    char *shared = (char *)(job->header + 1);
    size_t size = job->header->request_bytes;
    size_t arguments = count_words(shared, size, WIRE_ARGUMENT) + 1;
    size_t tests = count_words(shared, size, WIRE_TEST);
    /* The request is copied so that a test's forks do not share arguments and environment. */
    job->argv = take_block(arguments * sizeof *job->argv + tests * sizeof *job->tests + size +
                           OWN_ROOT_BYTES);
    if (!job->argv)
        return false;
    job->tests = (struct agent_test *)(job->argv + arguments);
    job->request = (char *)(job->tests + tests);
    copy_request(job, shared, size);
    for (char *word = NULL; (word = next_word(job->request, job->request_bytes, word));) {
        if (word[0] == WIRE_ARGUMENT)
            job->argv[job->argc++] = word + 1;
        else if (word[0] == WIRE_TEST)
            job->tests[job->test_count++] = parse_test(word + 1);
    }
    job->argv[job->argc] = NULL;
    return true;
}

void agent_job_close(struct agent_job *job)
{
    return_block(job->argv);
    if (job->header)
        munmap(job->header, job->header->file_bytes);
    *job = (struct agent_job){0};
}

void agent_job_leave(struct agent_job *job)
{
    /* The environment and the suite still point into the block. A leak checker must see that. */
    static void *volatile blocks[WIRE_MOST_STEPS + 1];
    static size_t count;
    blocks[count++ % (sizeof blocks / sizeof *blocks)] = job->argv;
    munmap(job->header, job->header->file_bytes);
    *job = (struct agent_job){0};
}

bool agent_job_enter(struct agent_job *job)
{
    job->header->pid = job->header->group = getpid();
    for (char *word = NULL; (word = next_word(job->request, job->request_bytes, word));) {
        /* glibc's putenv unsets a name that comes without a value. */
        if (word[0] == WIRE_ENVIRONMENT && putenv(word + 1) != 0)
            return false;
        if (word[0] == WIRE_TRACE && &harness_tracer)
            harness_tracer.open_log(word + 1);
        if (word[0] == WIRE_DIRECTORY && chdir(word + 1) < 0)
            return false;
    }
    return true;
}

const char *agent_job_next_word(const struct agent_job *job, enum wire_tag tag, const char *text)
{
    for (char *word = (char *)text; (word = next_word(job->request, job->request_bytes, word));)
        if (word[0] == (char)tag)
            return word + 1;
    return NULL;
}

bool agent_job_is_mine(const struct agent_job *job)
{
    return job->header && job->header->pid == getpid();
}

/* Returns how much output there is so far. It divides the output among the tests of a job. */
static int64_t output_offset(const struct agent_job *job, uint32_t kind)
{
    bool needed = job->test_count > 1 && kind == RECORD_BEGIN;
    int64_t count = needed ? own_output_count(job->header, STDERR_FILENO) : 0;
    return count > 0 ? count : 0;
}

static void append(const struct agent_job *job, uint32_t kind, size_t position, int64_t value,
                   const char *text, size_t length)
{
    struct wire_job_header *header = job->header;
    uint64_t offset = wire_records_offset(header) + header->record_bytes;
    uint64_t room = header->file_bytes - offset;
    bool is_message = kind == RECORD_MESSAGE || kind == RECORD_FAILURE || kind >= RECORD_PRIVATE;
    length = length > LONGEST_TEXT ? LONGEST_TEXT : length;
    uint64_t size = sizeof(struct wire_record) + wire_padded(length + 1);
    static size_t listed;
    listed += kind == RECORD_LISTED;
    if (listed <= MOST_LISTED && size + (is_message ? RESERVED_BYTES : 0) <= room) {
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
}

void agent_job_record(const struct agent_job *job, uint32_t kind, size_t position, int64_t value,
                      const char *text, size_t length)
{
    if (!agent_job_is_mine(job))
        return;
    pthread_mutex_lock(&record_lock);
    append(job, kind, position, value, text, length);
    pthread_mutex_unlock(&record_lock);
}

void agent_job_format(const struct agent_job *job, uint32_t kind, int64_t value, const char *format,
                      ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        abort();
    agent_job_record(job, kind, 0, value, text, (size_t)length);
    free(text);
}

/* No lock spans processes, since its holder could be killed. So only one copy writes. If the test
 * writes at that very moment and the message is lost, the mark still fails it. */
void agent_job_fail_from_copy(const struct agent_job *job, size_t position, const char *text)
{
    if (!__atomic_exchange_n(&job->header->copy_has_failed, true, __ATOMIC_SEQ_CST))
        append(job, RECORD_FAILURE, position, 0, text, strlen(text));
}

bool agent_job_take_failure_of_copy(const struct agent_job *job)
{
    return agent_job_is_mine(job) &&
           __atomic_exchange_n(&job->header->copy_has_failed, false, __ATOMIC_SEQ_CST);
}

const struct wire_record *agent_job_next_record(const struct agent_job *job, size_t *offset)
{
    return wire_next_record((const char *)job->header + wire_records_offset(job->header),
                            job->header->record_bytes, offset);
}
