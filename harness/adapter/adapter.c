#include "adapter/adapter.h"

extern const struct adapter criterion_adapter;
extern const struct adapter gtest_adapter;
extern const struct adapter catch2_adapter;
extern const struct adapter doctest_adapter;
extern const struct adapter pytest_adapter;
extern const struct adapter tap_adapter;
extern const struct adapter plain_adapter;

const struct adapter *const adapters[] = {
    /* A plain program comes last, since any executable file could be one. */
    &criterion_adapter,
    &gtest_adapter,
    &catch2_adapter,
    &doctest_adapter,
    &pytest_adapter,
    &tap_adapter,
    &plain_adapter,
    /* The end. */
    NULL,
};

void request_add_program(struct string_list *arguments, const struct job *job)
{
    string_list_add(arguments, job->program->path);
    string_list_add_all(arguments, &job->settings->arguments);
}
