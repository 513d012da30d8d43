/* The check that is running: one operator, one dtype, and a sample at a time. */
#pragma once

#include "opinfo/operator.h"
#include "opinfo/value.h"

enum {
    WIDE_LEEWAY = 4 /* `placement` and `large` change the order and number of a sum's terms. */
};

struct sample {
    const char *label;   /* The sample's text, as it was written. */
    const char *refusal; /* For an error sample: a part of the message, or NULL. */
    struct opinfo_value *arguments;
    /* The reference's and the plain call's results, made on demand. */
    struct opinfo_value *expected, *plain;
    struct sample *shaped_like; /* NULL, or one whose result has the same shape. */
    struct periods periods;
    double leeway;             /* It multiplies the tolerance. */
    bool excuses_plain_faults; /* An element passes if the plain call has it wrong too. */
    bool is_guessed;           /* Nobody has said that the operator takes it. */
    struct sample *next;
};

struct check {
    const char *name;
    bool (*applies)(const struct opinfo *op); /* NULL if it applies to every operator. */
    void (*run)(struct sample *sample);
    enum {
        ALL_SAMPLES,
        ORDINARY_SAMPLES,
        DTYPE_SAMPLES, /* Ordinary ones that do not mix dtypes. */
        ERROR_SAMPLES,
        LARGE_SAMPLES
    } takes;
    bool extends_reference; /* What is known of that check may show in this one too. */
    const struct opinfo_consumer *consumer;
};

extern struct test {
    struct opinfo op; /* With defaults filled in. */
    enum opinfo_dtype dtype;
    const struct operation *operation; /* The operator's row in its family's table, or NULL. */
    struct check check;
    struct sample *samples, *last_sample;
    struct sample *sample;
    struct arrangement output; /* How the call that is under way wants its output. */
    bool is_trial;             /* It only finds out whether a sample is valid. */
} test;

void test_add_sample(struct sample *sample);

/* Returns a copy whose arguments may be changed. It is not one of the test's samples. */
struct sample *sample_like(const struct sample *model);

/* Returns the tensors among the arguments, without a module's state. */
struct tensor_list inputs_of(const struct opinfo_value *arguments);

/* Returns the state among a module's arguments, or NULL if there is none. */
struct opinfo_value *state_of(const struct opinfo_value *arguments);

/* A module's result is its output together with the state that it leaves in its arguments. This
 * returns the two as a dictionary, and any other result as it is. */
struct opinfo_value *with_state(struct opinfo_value *output, const struct opinfo_value *arguments);

/* Returns the reference's result for the sample, in the form of with_state. */
struct opinfo_value *sample_expected(struct sample *sample);

/* For an elementwise operator, these give an operand, and the numbers behind a result's element. */
const struct opinfo_value *operand_of(const struct opinfo_value *arguments, int position);
void operands_at(const struct opinfo_value *arguments, const DLTensor *result, int64_t index,
                 long double *operands);
