#include "opinfo/findings.h"

#include "opinfo/filling.h"
#include "opinfo/registry.h"
#include "opinfo/value_text.h"

#include <criterion/criterion.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
    LONGEST_SHRUNK = 256
};

struct group {
    struct opinfo_known known; /* Zero for the failures that nobody expected. */
    struct finding smallest;
    long count;
    bool is_optional; /* The failure was expected of another check, and need not show in this. */
};

static struct {
    struct group *groups; /* The first is for unexpected failures. */
    size_t count;
    long tried, declined;
    bool is_declined;
    const char *decline_reason;
} found;

bool known_applies(const struct opinfo_known *given, const struct opinfo *op,
                   enum opinfo_dtype dtype, const char *check)
{
    struct opinfo_known known;
    struct opinfo_backend backend = op_backend(op);
    copy_sized(&known, sizeof known, given);
    return (!known.dtypes || known.dtypes & dtype) &&
           (!known.checks || has_word(known.checks, check)) &&
           (!known.platform || matches(known.platform, backend.platform ? backend.platform() : ""));
}

bool known_reaches(const struct opinfo_known *known, const struct opinfo *op,
                   enum opinfo_dtype dtype, const struct check *check)
{
    return known_applies(known, op, dtype, check->name) ||
           (check->extends_reference && known_applies(known, op, dtype, "reference"));
}

void findings_start(void)
{
    size_t listed = 0;
    while (test.op.known && test.op.known[listed])
        listed++;
    found = (__typeof__(found)){scratch(listed + 1, sizeof *found.groups), 1};
    for (size_t i = 0; i < listed; i++) {
        if (!known_reaches(test.op.known[i], &test.op, test.dtype, &test.check))
            continue;
        struct group *group = &found.groups[found.count++];
        copy_sized(&group->known, sizeof group->known, test.op.known[i]);
        group->is_optional =
            test.check.extends_reference &&
            !(group->known.checks && has_word(group->known.checks, test.check.name));
    }
}

static bool covers_sample(const struct opinfo_known *known, const struct sample *sample)
{
    return !known->sample || matches(known->sample, sample->label);
}

const char *findings_skip_reason(const struct sample *sample)
{
    for (size_t i = 1; i < found.count; i++)
        if (found.groups[i].known.skip && covers_sample(&found.groups[i].known, sample))
            return found.groups[i].known.reason;
    return NULL;
}

void opinfo_decline(const char *reason)
{
    found.is_declined = true;
    if (!found.decline_reason)
        found.decline_reason = text("%s", reason);
}

void findings_try(struct sample *sample)
{
    test.sample = sample;
    found.is_declined = false;
    const char *reason = findings_skip_reason(sample);
    if (reason)
        opinfo_decline(reason);
    else
        test.check.run(sample);
    found.tried++;
    found.declined += found.is_declined;
}

bool findings_passes(struct sample *sample)
{
    __typeof__(found) before = found;
    found.groups = memcpy(scratch(found.count, sizeof *found.groups), found.groups,
                          found.count * sizeof *found.groups);
    found.groups[0].count = 0;
    findings_try(sample);
    bool passes = found.groups[0].count == 0 && !found.is_declined;
    found = before;
    return passes;
}

static struct group *group_for(const long double *operands)
{
    for (size_t i = 1; i < found.count; i++) {
        const struct opinfo_known *known = &found.groups[i].known;
        if (!known->skip && covers_sample(known, test.sample) &&
            (!known->where || (operands && known->where((double)operands[0], (double)operands[1]))))
            return &found.groups[i];
    }
    return found.groups;
}

/* Ranks the operands of failures. Those with fewer digits, and nearer to 1, count as smaller. */
static long double complexity(long double number)
{
    if (!isfinite(number) || number == 0)
        return 100;
    int exponent, bits = 0;
    long double rest = frexpl(number, &exponent);
    for (; rest != truncl(rest); bits++)
        rest *= 2;
    return bits + 2 * fabsl(log2l(fabsl(number)));
}

static long double size_of(const struct finding *finding)
{
    long double elements =
        value_whole_elements(finding->sample->arguments, &finding->sample->periods);
    if (finding->is_trespass)
        return -2 - 1 / (1 + elements);
    if (finding->has_operands && finding->sample->periods.count == 0)
        return -1 / (1 + complexity(finding->operands[0]) + complexity(finding->operands[1]));
    return elements;
}

static struct finding *add(struct finding new)
{
    if (!test.sample)
        give_up("opinfo_fail and opinfo_expect are for a consumer's .check");
    struct group *group = group_for(new.has_operands ? new.operands : NULL);
    if (group->count++ > 0 && size_of(&new) >= size_of(&group->smallest))
        return NULL;
    group->smallest = new;
    return &group->smallest;
}

struct finding *findings_add(const long double *operands)
{
    struct finding new = {test.sample, "", operands != NULL};
    for (int i = 0; operands && i < 2; i++)
        new.operands[i] = operands[i];
    return add(new);
}

struct finding *findings_add_trespass(void)
{
    return add((struct finding){test.sample, "", .is_trespass = true});
}

void opinfo_fail(const char *format, ...)
{
    struct finding *finding = findings_add(NULL);
    va_list arguments;
    va_start(arguments, format);
    if (finding)
        finding->message = text_from_list(format, arguments);
    va_end(arguments);
}

/* Returns the same call with each tensor replaced by `length` copies of the failing operand. */
static struct sample *repeat_operands(const struct finding *finding, int64_t length)
{
    struct sample *sample = sample_like(finding->sample);
    for (int i = 0; i < op_operands(&test.op); i++) {
        struct opinfo_value **operand = &sample->arguments->items[i];
        if (!is_tensor(*operand))
            continue;
        *operand = opinfo_new_tensor(opinfo_dtype_of(&(*operand)->tensor), 1, &length);
        for (int64_t j = 0; j < length; j++)
            opinfo_set(&(*operand)->tensor, j, finding->operands[i]);
        filling_adopt(filling_named("all"), *operand);
    }
    return sample;
}

/* Halves its way to a size that fails where the one below passes, which shows the threshold. */
static struct finding shrunk_period(struct group *group)
{
    struct finding smallest = group->smallest;
    const struct sample *model = smallest.sample;
    for (int64_t passing = model->periods.items[0].piece, failing = model->periods.items[0].whole;
         failing - passing > 1;) {
        struct sample *sample = scratch(1, sizeof *sample);
        *sample = *model;
        int64_t size = sample->periods.items[0].whole = (passing + failing) / 2;
        group->count = 0;
        findings_try(sample);
        *(group->count > 0 ? &failing : &passing) = size;
        smallest = group->count > 0 ? group->smallest : smallest;
    }
    return smallest;
}

/* Finds the shortest input that still fails. Vector code is only reached from some length on. */
static struct finding shrunk(struct group *group)
{
    const struct finding first = group->smallest;
    if (first.sample->periods.count > 0)
        return shrunk_period(group);
    for (int64_t length = 1; first.has_operands && length <= LONGEST_SHRUNK; length *= 2) {
        group->count = 0;
        findings_try(repeat_operands(&first, length));
        if (group->count > 0 && group->smallest.has_operands)
            return group->smallest;
    }
    return first;
}

static const char *explain(struct group *group, uint64_t seed)
{
    long count = group->count;
    struct finding finding = shrunk(group);
    return text("%s\n  smallest failing input: %s\n  from the sample: %s\n"
                "  %ld failure%s in all, seed 0x%016" PRIx64,
                finding.message, sample_text(finding.sample->arguments, &finding.sample->periods),
                finding.sample->label, count, count == 1 ? "" : "s", seed);
}

static void fail_test(const char *name, const char *message)
{
    fail_at(test.op.file, test.op.line, text("%s: %s", name, message));
}

void findings_conclude(const char *name, uint64_t seed)
{
    if (found.groups[0].count > 0)
        fail_test(name, explain(&found.groups[0], seed));
    if (found.tried == 0)
        criterion_skip_test(test.check.takes == LARGE_SAMPLES
                                ? "no sample could be enlarged; write one in .large_samples"
                                : "no sample suits this check");
    if (found.declined == found.tried)
        criterion_skip_test("%s", found.decline_reason);
    for (size_t i = 1; i < found.count; i++)
        if (!found.groups[i].known.skip && !found.groups[i].is_optional &&
            found.groups[i].count == 0)
            fail_test(name, text("passes, but was expected to fail: %s; remove or narrow that "
                                 "OPINFO_XFAIL",
                                 found.groups[i].known.reason));
    const char *expected = "";
    for (size_t i = 1; i < found.count; i++)
        if (found.groups[i].count > 0)
            expected = text("%s%s%s: %s", expected, expected[0] ? "\n" : "",
                            found.groups[i].known.reason, explain(&found.groups[i], seed));
    if (expected[0]) /* harness reports a skip that starts with these words as xfailed. */
        criterion_skip_test("expected failure: %s", expected);
}
