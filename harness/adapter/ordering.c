#include "adapter/ordering.h"

#include "adapter/gtest.h"

#include <string.h>

static const struct {
    const char *adapter;
    struct ordering ordering;
} orderings[] = {
    {"gtest", {.shares_process = true, .repeats = true, .predict = gtest_predict_shuffle}},
    {"criterion", {.shares_process = true, .follows_job = true, .repeats = true}},
    {"pytest",
     {.shares_process = true, .follows_job = true, .repeats = true, .imports_all_files = true}},
    {"catch2", {.shares_process = true}},
    {"doctest", {.shares_process = true}},
};

struct ordering ordering_of(const struct program *program)
{
    /* Criterion's own runner has no fork point, and starts a process for each test. */
    for (size_t i = 0; program->adapter->fork_point && i < ARRAY_SIZE(orderings); i++)
        if (strcmp(program->adapter->name, orderings[i].adapter) == 0)
            return orderings[i].ordering;
    return (struct ordering){0};
}
