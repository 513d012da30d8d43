#pragma once

#include "adapter/adapter.h"

extern const struct adapter gtest_adapter;

void gtest_read_run(const struct job *job, const struct evidence *evidence,
                    struct completion *completions);

/* The order that --gtest_shuffle gives to the program's tests under this --gtest_random_seed. */
void gtest_predict_shuffle(const struct program *program, uint32_t seed, size_t *indices);
