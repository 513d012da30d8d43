/* The table of checks, and the small ones among them. Each works on one sample at a time. */
#include "opinfo/checks.h"

#include "opinfo/c_backend.h"
#include "opinfo/call.h"
#include "opinfo/compare.h"
#include "opinfo/findings.h"
#include "opinfo/large.h"
#include "opinfo/memory_checks.h"
#include "opinfo/registry.h"
#include "opinfo/value_text.h"

#include <string.h>

static bool is_module(const struct opinfo *op)
{
    return op->family == &opinfo_module;
}

static void check_reference(struct sample *sample)
{
    compare_with_reference("", plain_result(sample), NULL);
}

static void check_aliases(struct sample *sample)
{
    const char *rest = test.op.aliases;
    for (const char *alias; (alias = next_word(&rest));) {
        const char *change =
            difference(call_perform((struct plan){.alias = alias}), plain_result(sample));
        if (change)
            opinfo_fail("the alias %s differs: %s", alias, change);
    }
}

static void check_errors(struct sample *sample)
{
    const struct opinfo_value *result = plain_result(sample);
    if (result->kind != OPINFO_ERROR)
        opinfo_fail("got %s, expected a refusal", value_text(result));
    else if (sample->refusal && !strstr(result->text, sample->refusal))
        opinfo_fail("got the error \"%s\", expected one with \"%s\"", result->text,
                    sample->refusal);
}

/* A kernel may take a short cut for a few inputs, so one refusal shows that it lacks the dtype. */
static void check_dtypes(struct sample *sample)
{
    const char *name = format_of(test.dtype)->name;
    const struct opinfo_value *result = plain_result(sample);
    if (test.op.dtypes & test.dtype) {
        if (result->kind == OPINFO_ERROR)
            opinfo_fail("claims %s, but refuses it: %s", name, result->text);
        return;
    }
    for (const struct sample *other = test.samples; other; other = other->next)
        if (other->plain ? other->plain->kind == OPINFO_ERROR : !findings_skip_reason(other))
            return; /* Another sample was refused, or is still to be tried. */
    opinfo_fail("accepts %s without claiming it; add it to .dtypes or .untested_dtypes", name);
}

static void check_train(struct sample *sample)
{
    if (!opinfo_item(sample->arguments, -1, "training")) {
        struct opinfo_value *yes = opinfo_new(OPINFO_FLAG, NULL);
        yes->number = 1;
        opinfo_append(sample->arguments, "training", yes);
    }
    check_reference(sample);
}

static void check_reload(struct sample *sample)
{
    const struct opinfo_value *result = call_perform((struct plan){.variant = OPINFO_RELOAD});
    const char *change =
        result->kind == OPINFO_ERROR ? result->text : difference(result, plain_result(sample));
    if (change)
        opinfo_fail("after saving and loading: %s", change);
}

static struct opinfo_value *consumed;

static void check_consumer(struct sample *sample)
{
    consumed = value_copy(sample->arguments);
    test.check.consumer->check(&test.op, consumed);
    call_check_inputs("", consumed, NULL);
    consumed = NULL;
}

void opinfo_expect(const char *how, struct opinfo_value *result)
{
    if (!consumed || !result)
        give_up("opinfo_expect is for a consumer's .check, and needs a result");
    call_check_bounds("", "the output", result);
    compare_with_reference(text("%s, ", how), with_state(result, consumed),
                           plain_result(test.sample));
}

static bool sees_tensors(const struct opinfo *op)
{
    return !is_scalar_function(op);
}

static bool takes_strides(const struct opinfo *op)
{
    return sees_tensors(op) && !op->dense;
}

static bool has_out(const struct opinfo *op)
{
    return sees_tensors(op) && !is_module(op) &&
           (op->variants & OPINFO_OUT || op->backend == &c_backend);
}

static bool has_inplace(const struct opinfo *op)
{
    return sees_tensors(op) && op->variants & OPINFO_INPLACE;
}

static bool has_aliases(const struct opinfo *op)
{
    return op->aliases && op->aliases[0];
}

static bool has_errors(const struct opinfo *op)
{
    return sees_tensors(op) && (op->errors || op->make_errors || op_inherits_errors(op));
}

static bool has_reload(const struct opinfo *op)
{
    return op->variants & OPINFO_RELOAD;
}

static const struct check checks[] = {
    {"reference", NULL, check_reference},
    {"noncontiguous", takes_strides, check_noncontiguous},
    {"out", has_out, check_out},
    {"inplace", has_inplace, check_inplace},
    {"aliases", has_aliases, check_aliases},
    {"errors", has_errors, check_errors, ERROR_SAMPLES},
    {"dtypes", sees_tensors, check_dtypes, DTYPE_SAMPLES},
    {"train", is_module, check_train},
    {"reload", has_reload, check_reload},
    {"placement", sees_tensors, check_placement, ALL_SAMPLES, true},
    {"large", sees_tensors, check_large, LARGE_SAMPLES, true},
};

static bool has_consumer_named(const char *name)
{
    for (size_t i = 0; registry_consumer(i); i++)
        if (strcmp(registry_consumer(i)->name, name) == 0)
            return true;
    return false;
}

bool check_at(size_t index, struct check *check)
{
    if (index < LENGTH_OF(checks)) {
        *check = checks[index];
        /* A consumer may have had the name before the check did, and keeps its tests' ids. */
        if (check->extends_reference && has_consumer_named(check->name))
            check->name = check->takes == LARGE_SAMPLES ? "builtin.large" : "builtin.placement";
        return true;
    }
    const struct opinfo_consumer *consumer = registry_consumer(index - LENGTH_OF(checks));
    if (!consumer)
        return false;
    for (size_t i = 0; i < LENGTH_OF(checks); i++)
        if (!checks[i].extends_reference && strcmp(checks[i].name, consumer->name) == 0)
            give_up("%s:%d: %s is the name of a built-in check", consumer->file, consumer->line,
                    consumer->name);
    *check = (struct check){consumer->name, NULL, check_consumer,
                            consumer->ordinary_samples ? ORDINARY_SAMPLES : ALL_SAMPLES,
                            .consumer = consumer};
    return true;
}

bool check_named(const char *name, struct check *check)
{
    for (size_t i = 0; check_at(i, check); i++)
        if (strcmp(check->name, name) == 0)
            return true;
    return false;
}

bool op_has_test(const struct opinfo *op, enum opinfo_dtype dtype, const struct check *check)
{
    const struct opinfo_consumer *consumer = check->consumer;
    if (consumer)
        return op->dtypes & dtype && (!consumer->dtypes || consumer->dtypes & dtype) &&
               (!consumer->backend || consumer->backend == op->backend);
    bool is_refused = !(op->untested_dtypes & dtype) && check->takes == DTYPE_SAMPLES;
    return (op->dtypes & dtype || is_refused) && (!check->applies || check->applies(op));
}
