/* The check that is running: one operator, one dtype, and a sample at a time. */
#pragma once

#include "opinfo/value.h"

struct sample {
    const char *label;   /* As it was written. */
    const char *refusal; /* For an error sample: a part of the message, or NULL. */
    struct opinfo_value *arguments;
    struct opinfo_value *expected, *plain; /* Made when first needed. */
    struct sample *next;
};

struct opinfo_family {
    int operands; /* 1 or 2 if it is elementwise. */
    double ulps;
    /* Whether it knows the operation; NULL if it takes any. */
    bool (*knows)(const char *operation);
    void (*make_samples)(void);
    void (*make_errors)(void);
    bool (*has_errors)(const struct opinfo *op); /* NULL if that does not vary. */
    struct opinfo_value *(*reference)(const struct opinfo_value *arguments);
};

struct check {
    const char *name;
    bool (*applies)(const struct opinfo *op);
    void (*run)(struct sample *sample);
    enum {
        ALL_SAMPLES,
        ORDINARY_SAMPLES,
        DTYPE_SAMPLES, /* Ordinary ones that do not mix dtypes. */
        ERROR_SAMPLES
    } takes;
    const struct opinfo_consumer *consumer;
};

extern struct test {
    struct opinfo op; /* With defaults filled in. */
    enum opinfo_dtype dtype;
    struct check check;
    struct sample *samples, *last_sample;
    struct sample *sample;
} test;

/* Fills in the defaults, and gives up on a description that cannot be tested. */
struct opinfo op_completed(const struct opinfo *described);
struct opinfo_backend op_backend(const struct opinfo *op);
int op_operands(const struct opinfo *op);
bool op_has_domain(const struct opinfo *op);
bool op_has_test(const struct opinfo *op, enum opinfo_dtype dtype, const struct check *check);

/* Steps through the built-in checks and then the consumers. Fails after the last. */
bool check_at(size_t index, struct check *check);
bool check_named(const char *name, struct check *check);

/* The reference's result for the sample. For a module, a list of the output and the state. */
struct opinfo_value *sample_expected(struct sample *sample);

extern const struct opinfo_backend c_backend;
/* Whether the operator is a function of numbers, which never sees a tensor. */
bool is_scalar_function(const struct opinfo *op);
