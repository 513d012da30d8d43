/* A filling is a named way to choose the numbers in a sample's tensor, such as `positive`. */
#pragma once

#include "opinfo/test.h"

struct filling {
    const char *name;
    /* It either draws each number on its own, or fills a whole tensor. */
    long double (*draw)(enum opinfo_dtype dtype);
    void (*fill)(DLTensor *tensor, int64_t bound);
    enum opinfo_dtype dtype; /* 0 means the test's dtype. */
    bool special;            /* Its values do not suit finite differences. */
    int coupled_axes;        /* Along this many last axes, its values depend on one another. */
};

const struct filling *filling_named(const char *name); /* NULL if there is none. */
void filling_apply(const struct filling *filling, struct opinfo_value *value, int64_t bound);
/* Says that the tensor's elements, as they are now, are what this filling could have given. */
void filling_adopt(const struct filling *filling, struct opinfo_value *value);

/* Whether a sample stays valid if some of the tensor's slices along the axis replace others. */
bool may_repeat_along(const struct opinfo_value *value, int axis);

/* Whether a sample is small and has no special values. */
bool sample_is_ordinary(const struct sample *sample);
bool in_domain(long double number);

enum {
    MAX_EDGES = 128
};

/* Lists the dtype's special values and those where common formulas break, within the domain. */
size_t edge_values(enum opinfo_dtype dtype, long double *values);
