#include "agent/criterion/table.h"

#include "agent/criterion/inheritance.h"
#include "agent/criterion/protocol.h"
#include "agent/room.h"

#include <criterion/parameterized.h>
#include <fnmatch.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    FEWEST_TO_SHARE = 4096
};

struct generated {
    struct criterion_test_params parameters;
    struct generated *next;
    char *copy;
};

static struct table tests;
static struct generated *all_generated;

const struct table *table(void)
{
    return &tests;
}

static void add_listed(struct listed_test listed)
{
    tests.items = checked(room_for(tests.items, tests.count + 1, &tests.capacity, sizeof listed));
    tests.items[tests.count++] = listed;
}

static void add_parameters(struct listed_test whole)
{
    inheritance_watch();
    struct criterion_test_params parameters = whole.test->data->param_();
    struct generated *generated = checked(malloc(sizeof *generated));
    *generated = (struct generated){parameters, all_generated, NULL};
    all_generated = generated;
    if (parameters.length == 0) {
        whole.skip_reason = "its generator gave no parameters";
        add_listed(whole);
        return;
    }
    if (!parameters.params)
        give_up(format_text("the parameter generator of %s returned NULL", whole.key));
    inheritance_pass_parameters(whole.key, parameters.params, parameters.length * parameters.size);
    /* Criterion copies them too, because the next generator may fill the same array. */
    generated->copy = checked(malloc(parameters.length * parameters.size + 1));
    memcpy(generated->copy, parameters.params, parameters.length * parameters.size);
    for (size_t i = 0; i < parameters.length; i++) {
        struct listed_test listed = whole;
        listed.key = format_text("%s[%zu]", whole.key, i);
        listed.parameter = generated->copy + i * parameters.size;
        add_listed(listed);
    }
    free(whole.key);
}

static bool is_wanted(const char *key, const char *only_key)
{
    const char *pattern = library()->options->pattern;
    size_t length = strlen(key);
    if (only_key && (strncmp(only_key, key, length) != 0 ||
                     (only_key[length] != '\0' && only_key[length] != '[')))
        return false;
    return !pattern || fnmatch(pattern, key, FNM_EXTMATCH) == 0;
}

static void add_test(struct criterion_suite_set *suite, struct criterion_test *test,
                     const char *only_key)
{
    struct listed_test listed = {
        .key = format_text("%s/%s", test->category, test->name), .suite = suite, .test = test};
    if (!is_wanted(listed.key, only_key)) {
        free(listed.key);
        return;
    }
    if (test->data->disabled || (suite->suite.data && suite->suite.data->disabled))
        listed.skip_reason = "disabled";
    if (!listed.skip_reason && library()->replaced && test->data->kind_ == CR_TEST_PARAMETERIZED &&
        test->data->param_)
        add_parameters(listed);
    else
        add_listed(listed);
}

static void add_suite(struct criterion_suite_set *suite, const char *only_key)
{
    struct criterion_test *test;
    FOREACH_SET(test, suite->tests)
    {
        add_test(suite, test, only_key);
    }
}

/* A fork copies the page tables of private memory but not of shared memory. Moving a large table
 * there keeps the cost of a test from growing with the suite. */
static void move_to_shared_memory(void)
{
    size_t size = tests.count * sizeof *tests.items;
    for (size_t i = 0; i < tests.count; i++)
        size += strlen(tests.items[i].key) + 1;
    struct listed_test *shared =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        return;
    char *text = (char *)(shared + tests.count);
    for (size_t i = 0; i < tests.count; i++) {
        shared[i] = tests.items[i];
        shared[i].key = text;
        text = stpcpy(text, tests.items[i].key) + 1;
        free(tests.items[i].key);
    }
    free(tests.items);
    tests.items = shared;
    mprotect(shared, size, PROT_READ);
    malloc_trim(0);
}

void table_build(struct criterion_test_set *set, const char *only_key)
{
    struct criterion_suite_set *suite;
    FOREACH_SET(suite, set->suites)
    {
        if (suite->tests)
            add_suite(suite, only_key);
    }
    inheritance_end_parameters();
    if (tests.count >= FEWEST_TO_SHARE && agent_is_serving())
        move_to_shared_memory();
}

const struct listed_test *table_find(const struct agent_test *wanted)
{
    for (size_t i = 0; i < tests.count; i++) {
        const struct listed_test *listed = &tests.items[(wanted->index + i) % tests.count];
        if (strcmp(listed->key, wanted->key) == 0)
            return listed;
    }
    return NULL;
}

int64_t table_timeout_us(const struct listed_test *listed)
{
    const double longest = 1e9, ceiling = library()->options->timeout;
    const struct criterion_test_extra_data *suite = listed->suite->suite.data;
    double seconds = listed->test->data->timeout;
    if (!(seconds > 0) && suite)
        seconds = suite->timeout;
    if (ceiling > 0 && seconds > ceiling) /* Criterion's --timeout only lowers a limit. */
        seconds = ceiling;
    return seconds > 0 ? (int64_t)((seconds < longest ? seconds : longest) * 1e6 + 0.5) : 0;
}

static void record_listed(const struct agent_job *job, const struct listed_test *listed)
{
    const struct criterion_test_extra_data *data = listed->test->data;
    /* If Criterion's own runner runs the tests, it enforces their limits itself. */
    int64_t timeout_us = library()->replaced ? table_timeout_us(listed) : 0;
    agent_job_record(job, RECORD_LISTED, 0, timeout_us, listed->key, strlen(listed->key));
    if (data->file_) {
        char *location = format_text("%s:%u", data->file_, data->line_);
        agent_job_record(job, RECORD_LOCATION, 0, 0, location, strlen(location));
        free(location);
    }
}

void table_list(const struct agent_job *job)
{
    if (!library()->replaced) {
        char *reason = format_text("it uses Criterion %s, which harness is not tested with",
                                   library()->version);
        agent_job_record(job, RECORD_NEEDS_OWN_RUNNER, 0, 0, reason, strlen(reason));
        free(reason);
    }
    for (size_t i = 0; i < tests.count; i++)
        record_listed(job, &tests.items[i]);
    agent_job_record(job, RECORD_LIST_END, 0, 0, NULL, 0);
}

void table_release_parameters(void)
{
    while (all_generated) {
        struct generated *generated = all_generated;
        all_generated = generated->next;
        if (generated->parameters.cleanup)
            generated->parameters.cleanup(&generated->parameters);
        free(generated->copy);
        free(generated);
    }
}
