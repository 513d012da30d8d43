/* Gathers the traces of one program's processes: what its start used, what each test used beyond
 * that, and what was used once its tests were done. */
#pragma once

#include "changes/process_uses.h"

/* Valid when zeroed. */
struct gathered {
    struct use_list uses;
    char *doubt; /* NULL, or a phrase to follow "because". */
};

/* Valid when zeroed. */
struct recording {
    struct {
        ARRAY_OF(struct process_uses *);
    } servers;
    struct gathered start, ending;
    struct use_list listing_uses;
    struct use_set *start_set; /* Set by recording_end_start. */
    struct gathered *tests;    /* By each test's index in the listing. */
    size_t test_count;
};

void recording_read(struct recording *recording, struct knowledge *knowledge,
                    const struct trace *trace, struct map *written);

/* Call it once the program is listed. */
void recording_end_start(struct recording *recording, struct knowledge *knowledge,
                         const struct program *program);

void gathered_release(struct gathered *gathered);
void recording_release(struct recording *recording);
