/* Runs one check on all its samples. */
#include "opinfo/checks.h"
#include "opinfo/description.h"
#include "opinfo/enlarge.h"
#include "opinfo/families/real.h"
#include "opinfo/filling.h"
#include "opinfo/findings.h"

static void add_family_samples(enum sample_set set)
{
    if (test.operation && test.operation->samples[set])
        opinfo_sample("%s", test.operation->samples[set]);
    if (test.op.family && test.op.family->make_samples)
        test.op.family->make_samples(set);
}

/* Samples draw on one stream of random numbers, so their order decides their values. */
static void make_samples(void)
{
    bool errors = test.check.takes == ERROR_SAMPLES;
    void (*own)(void) = errors ? test.op.make_errors : test.op.make_samples;
    const char *written = errors ? test.op.errors : test.op.samples;
    if (!errors || op_inherits_errors(&test.op))
        add_family_samples(errors ? ERROR_SET : USUAL_SET);
    if (written)
        opinfo_sample("%s", written);
    if (own)
        own();
    if (test.check.takes == ALL_SAMPLES && !test.check.consumer)
        add_family_samples(FURTHER_SET);
    if (!test.samples)
        give_up("%s: no %s were made", test.op.name, errors ? "error samples" : "samples");
}

/* A reference of the operator's own may be too slow for the family's large samples. */
static void make_large_samples(void)
{
    if (test.op.large_samples)
        opinfo_sample("%s", test.op.large_samples);
    else if (!test.op.reference || op_operands(&test.op))
        add_family_samples(LARGE_SET);
    if (test.samples)
        return;
    make_samples();
    enlarge_samples();
}

static bool mixes_dtypes(const struct sample *sample)
{
    for (int i = 0; i < op_operands(&test.op); i++) {
        const struct opinfo_value *operand = opinfo_item(sample->arguments, i, NULL);
        if (!is_tensor(operand) || opinfo_dtype_of(&operand->tensor) != test.dtype)
            return true;
    }
    return false;
}

static void drop_unsuitable_samples(void)
{
    if (test.check.takes != ORDINARY_SAMPLES && test.check.takes != DTYPE_SAMPLES)
        return;
    for (struct sample **link = &test.samples; *link;) {
        if (sample_is_ordinary(*link) &&
            !(test.check.takes == DTYPE_SAMPLES && mixes_dtypes(*link)))
            link = &(*link)->next;
        else
            *link = (*link)->next;
    }
}

void opinfo_check(const char *name, enum opinfo_dtype dtype, const char *check)
{
    const struct opinfo *op = opinfo_find(name);
    if (!op)
        give_up("no operator is named %s", name);
    test = (struct test){op_completed(op), dtype};
    test.operation = op_operation(&test.op);
    const char *id = text("%s/%s/%s", name, format_of(dtype)->name, check);
    if (!check_named(check, &test.check) || !op_has_test(&test.op, dtype, &test.check))
        give_up("there is no test %s", id);
    struct opinfo_backend backend = op_backend(&test.op);
    if (backend.start)
        backend.start();
    uint64_t seed = random_start(id);
    storage_start(test.op.alignment, test.op.overread);
    reals_are_rough = test.check.takes == LARGE_SAMPLES && !op_operands(&test.op);
    findings_start();
    if (test.check.takes == LARGE_SAMPLES)
        make_large_samples();
    else
        make_samples();
    drop_unsuitable_samples();
    for (struct sample *sample = test.samples; sample; sample = sample->next)
        findings_try(sample);
    findings_conclude(id, seed);
    test = (struct test){0};
    scratch_release();
}

struct opinfo_value *opinfo_family_reference(const struct opinfo_family *family,
                                             const char *operation,
                                             const struct opinfo_value *arguments)
{
    const struct test before = test;
    test.op.family = family;
    test.op.operation = operation;
    if (!test.dtype)
        give_up("opinfo_family_reference is for the function in .reference");
    if (!(test.operation = op_operation(&test.op)))
        give_up("%s: the family has no operation \"%s\"", test.op.name, operation);
    struct opinfo_value *result = family->reference(arguments);
    test = before;
    return result;
}
