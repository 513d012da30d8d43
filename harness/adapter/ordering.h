/* Which orders each framework can run its tests in, within one process. */
#pragma once

#include "model/program.h"

struct ordering {
    bool shares_process; /* Without this, none of the rest applies. */
    bool follows_job;    /* Otherwise it runs the declared order, or its own shuffle of a seed. */
    bool repeats;        /* It heeds a job's rounds. */
    bool imports_all_files; /* In a server. A new process has only those of its tests. */
    /* NULL, or fills `indices` with those of all listed tests, in the order that the seed gives.
     * That is only a forecast: a listing that was narrowed by a filter gives a wrong one. */
    void (*predict)(const struct program *program, uint32_t seed, size_t *indices);
};

/* After the listing, which may hand a program to another adapter. */
struct ordering ordering_of(const struct program *program);
