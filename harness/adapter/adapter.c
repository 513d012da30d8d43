#include "adapter/adapter.h"

extern const struct adapter criterion_adapter, gtest_adapter;

const struct adapter *const adapters[] = {&criterion_adapter, &gtest_adapter, NULL};

void request_add_program(struct string_list *arguments, const struct job *job)
{
    string_list_add(arguments, job->program->path);
    string_list_add_all(arguments, &job->settings->arguments);
}
