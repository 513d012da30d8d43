/* The settings of each program and test. From lowest to highest: the defaults, the build system,
 * each matching rule of the configuration in order, the command line. */
#pragma once

#include "model/program.h"

struct rule {
    struct string_list globs;
    struct settings settings;
};

/* Valid when zeroed. */
struct rules {
    ARRAY_OF(struct rule);
    struct settings command_line;
    struct map combinations; /* Settings that tests share, by the rules that made them. */
};

void rules_apply_to_program(const struct rules *rules, struct program *program);

/* Gives each listed test its settings, which the rules own, and adds it to `tests`. If the build
 * system declares single tests, the others are left out. */
void rules_apply_to_tests(struct rules *rules, struct program *program, struct test_list *tests);

/* Frees the settings that were made for tests. No listed test may still have one. */
void rules_forget_tests(struct rules *rules);
void rules_release(struct rules *rules);
