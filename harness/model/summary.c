#include "model/summary.h"

#include "base/hash.h"

#include <stdlib.h>

uint64_t id_digest(const char *id)
{
    return hash_text(id, 0);
}

const char *suite_summary_program(const struct suite_summary *summary)
{
    return summary->program ? summary->program : summary->suite;
}

struct suite_summary suite_summary_copy(const struct suite_summary *summary)
{
    struct suite_summary copy = *summary;
    copy.suite = xstrdup(summary->suite);
    copy.framework = xstrdup(summary->framework);
    copy.program = xstrdup_optional(summary->program);
    copy.fallback = xstrdup_optional(summary->fallback);
    copy.output = xstrdup_optional(summary->output);
    return copy;
}

void suite_summary_release(struct suite_summary *summary)
{
    free(summary->suite);
    free(summary->framework);
    free(summary->program);
    free(summary->fallback);
    free(summary->output);
    *summary = (struct suite_summary){0};
}

void suite_summary_list_release(struct suite_summary_list *summaries)
{
    for (size_t i = 0; i < summaries->count; i++)
        suite_summary_release(&summaries->items[i]);
    free(summaries->items);
    *summaries = (struct suite_summary_list){0};
}

size_t tally_passed(const struct tally *tally)
{
    return tally->tests[STATUS_PASSED] + tally->tests[STATUS_FLAKY];
}

size_t tally_failed(const struct tally *tally)
{
    return tally->tests[STATUS_FAILED] + tally->tests[STATUS_CRASHED] +
           tally->tests[STATUS_TIMEOUT] + tally->errors;
}

size_t tally_skipped(const struct tally *tally)
{
    return tally->tests[STATUS_SKIPPED] + tally->tests[STATUS_XFAILED] +
           tally->tests[STATUS_NOT_RUN];
}

bool tally_is_red(const struct tally *tally, bool fail_flaky)
{
    return tally_failed(tally) > 0 || (fail_flaky && tally->tests[STATUS_FLAKY] > 0);
}

size_t tally_tests(const struct tally *tally)
{
    return tally_passed(tally) + tally_failed(tally) - tally->errors + tally_skipped(tally);
}
