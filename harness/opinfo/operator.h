/* The families of operators, and the simple facts that follow from an operator's description. */
#pragma once

#include "opinfo/opinfo.h"

enum sample_set {
    USUAL_SET,
    ERROR_SET,
    FURTHER_SET, /* More shapes, for the built-in checks. Consumers are too slow for them. */
    LARGE_SET,
    SET_COUNT
};

/* Each row of a family's table starts with this. The rest of the row is the family's own. */
struct operation {
    const char *name; /* It may be a pattern. */
    const char *samples[SET_COUNT];
};

struct opinfo_family {
    int operands; /* 1 or 2 if the family is elementwise, and otherwise 0. */
    double ulps;
    const void *operations; /* The table of those that it knows, or NULL if it takes any. */
    size_t operation_count, operation_size;
    void (*make_samples)(enum sample_set set); /* NULL if the table has them all. */
    unsigned error_traits; /* Its error samples apply only to operators that have these traits. */
    struct opinfo_value *(*reference)(const struct opinfo_value *arguments);
};

#define OPERATIONS(table) \
    .operations = (table), .operation_count = LENGTH_OF(table), .operation_size = sizeof *(table)

/* Returns the operator's row in its family's table, or NULL if there is none. */
const struct operation *op_operation(const struct opinfo *op);

int op_operands(const struct opinfo *op);
bool op_has_domain(const struct opinfo *op);
bool op_inherits_errors(const struct opinfo *op);
struct opinfo_backend op_backend(const struct opinfo *op);
