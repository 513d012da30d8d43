#pragma once

#include "adapter/adapter.h"

extern const struct adapter gtest_adapter;

void gtest_read_run(const struct job *job, const struct evidence *evidence,
                    struct completion *completions);
