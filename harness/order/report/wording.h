/* What all reports say of a group of findings. */
#pragma once

#include "order/findings.h"

/* Findings that belong together. */
struct finding_group {
    ARRAY_OF(const struct finding *);
};

/* The members of a group, from position `first` of the list on. The caller frees the items. */
struct finding_group findings_group(const struct findings *findings, unsigned group, size_t first);

/* Names tests without `prefix`, which may be NULL. */
const char *wording_name(const char *prefix, const char *id);

/* What follows the test's name, such as " fails after ", and then the culprits. */
const char *wording_verdict(const struct finding *finding);
void wording_add_culprits(const char *prefix, const struct finding *finding, struct buffer *out);

/* Calls `add` for each line below the headline. The label is "" where it is that of the line
 * before. No list gets more than `most` lines, and one more that says so. */
void wording_each_line(const char *prefix, const struct finding_group *group, size_t most,
                       void (*add)(void *context, const char *label, const char *text),
                       void *context);

/* Such as "3 findings in 2 groups". */
void wording_add_count(const struct findings *findings, struct buffer *out);

/* Adds sentences about the pairs, about what was not reached, and the notes. */
void wording_add_remarks(const char *prefix, const struct findings *findings,
                         struct string_list *out);
