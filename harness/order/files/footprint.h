/* Which files trials use, and how. It comes from the tracer's notes. */
#pragma once

#include "base/map.h"
#include "model/trace.h"

struct known_file {
    char *path;                /* Absolute, or it starts with JOB_OWN_FOLDER. */
    struct known_file *folder; /* NULL until the file has been written. */
    const struct test *leaver; /* NULL, or a test that has left it changed when it ran alone. */
    bool is_private;           /* Each job has one of its own. */
    bool is_passed_on;         /* A test reads it as another has left it. */
    bool is_contested;         /* Trials have collided here. */
    /* When a job first found nothing there, and when one first found something. */
    int64_t absent_ns, present_ns;
};

enum file_use {
    FILE_READ = 1 << 0, /* Also if it only looked whether the file is there. */
    FILE_LISTED = 1 << 1,
    FILE_WRITTEN = 1 << 2,
    FILE_MOVED = 1 << 3,         /* It was made or removed, which shows in its folder's listing. */
    FILE_WANTED = 1 << 4,        /* It would have been made, had it not been there. */
    FILE_WRITTEN_EARLY = 1 << 5, /* Before the last test of an experiment. */
    FILE_LEFT = 1 << 6,          /* It was written or wanted, and is there at the end. */
};

struct touch {
    struct known_file *file;
    unsigned uses;
};

/* Valid when zeroed. */
struct footprint {
    ARRAY_OF(struct touch); /* One for each file, sorted by their addresses. */
    bool is_known;
    bool skips_private; /* Set this beforehand. Those files have new names all the time. */
};

unsigned footprint_uses(const struct footprint *footprint, const struct known_file *file);

/* Whether the one would notice this use of a file by another. */
bool footprint_notices(const struct footprint *footprint, const struct touch *touch);
void footprint_add_all(struct footprint *footprint, const struct footprint *more);
void footprint_release(struct footprint *footprint);

bool file_is_written(const struct known_file *file);

/* Whether it was not there until a trial made it. No other file may be hidden, since a test that
 * takes care not to overwrite the user's file would then do so. */
bool file_is_new(const struct known_file *file);

/* Whether the use has changed the file for later trials. */
bool touch_lasts(const struct touch *touch);

/* All files so far. Its reader fills the footprint that a JOB_TESTS has as its `owner`. */
struct atlas {
    struct trace_reader reader;
    struct map by_path;
    struct {
        ARRAY_OF(struct known_file *);
    } written;                   /* Without private ones. */
    struct string_list untraced; /* Sentences about programs whose files may have been missed. */
};

void atlas_open(struct atlas *atlas);
void atlas_release(struct atlas *atlas);
