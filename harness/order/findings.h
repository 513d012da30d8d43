/* The results of hunt and bisect, and their form as JSON. */
#pragma once

#include "base/error.h"
#include "model/program.h"
#include "model/summary.h"
#include "order/finding.h"

#include <jansson.h>

struct hunted_shard {
    struct shard shard; /* Its plan digest is that of the selected tests, or 0 if unknown. */
    bool complete;
};

/* Valid when zeroed. Tests are given by their ids. */
struct findings {
    struct finding_list list;
    unsigned groups;
    struct suite_error_list errors;
    bool complete;
    size_t trials;
    bool counts_pairs;
    uint64_t covered_pairs, total_pairs;
    struct shard shard;
    struct {
        ARRAY_OF(struct hunted_shard);
    } merged_shards;
    struct string_list unreached;   /* Phrases for what the time did not allow. */
    struct string_list unconfirmed; /* Tests whose verdicts varied, but for no known reason yet. */
    struct string_list notes;
    char *unfinished;            /* NULL, or the test whose bisection was stopped. */
    struct string_list suspects; /* The suspects that were left then. */
};

/* Takes over the finding, and gives it its group. The result is valid until the next call. */
struct finding *findings_add(struct findings *findings, struct finding finding);
const struct finding *findings_about(const struct findings *findings, const char *test);
void findings_add_note(struct findings *findings, const char *format, ...) PRINTF_LIKE(2, 3);

json_t *findings_to_json(const struct findings *findings);

/* Reads all but the errors. Release the findings in any case. */
MUST_CHECK bool findings_from_json(json_t *json, struct findings *findings, struct error *error);
void findings_release(struct findings *findings);
