#include "model/job.h"

#include <stdlib.h>

struct job *job_new(enum job_kind kind, struct program *program)
{
    struct job *job = xcalloc(1, sizeof *job);
    job->kind = kind;
    job->program = program;
    job->settings = &program->settings;
    job->rounds = 1;
    job->slots = kind == JOB_LIST || kind == JOB_TESTS;
    return job;
}

void job_free(struct job *job)
{
    for (size_t i = 0; job->attempts && i < job->tests.count; i++)
        attempt_release(&job->attempts[i]);
    free(job->attempts);
    free(job->sequence);
    free(job->tests.items);
    free(job->error);
    free(job->leftovers);
    free(job->output);
    buffer_release(&job->state_records);
    free(job);
}

enum noting job_noting(const struct job *job)
{
    return job->intervention ? job->intervention->noting : NOTING_NONE;
}
