/* How a program or a test is run. */
#pragma once

#include "base/string_list.h"

#include <stdint.h>

enum isolation {
    ISOLATE_FORK,
    ISOLATE_EXEC,
    ISOLATE_NONE
};

const char *isolation_name(enum isolation isolation);
MUST_CHECK bool isolation_parse(const char *name, enum isolation *isolation);

/* Which values of a struct settings were given, where zero is a value too. */
enum setting_flag {
    SETTING_ISOLATE = 1 << 0,
    SETTING_RETRIES = 1 << 1,
    SETTING_EXPECTED_FAILURE = 1 << 2,
};

/* Valid when zeroed, with nothing given. */
struct settings {
    unsigned given;
    struct string_list arguments;
    struct string_list environment; /* NAME=VALUE sets and NAME unsets, in order. */
    char *directory;
    int64_t timeout_us;
    enum isolation isolate;
    unsigned retries;
    char *expected_failure; /* The reason. */
    char *skip;             /* Why it is not run, or NULL. */
    unsigned slots;         /* More than there are means that the test runs alone. */
    struct string_list locks, labels;
    struct string_list shared_fixtures; /* Set up once, before the fork. */
};

/* Lays what `higher` gives over `settings`: lists are appended and other values replaced. */
void settings_apply(struct settings *settings, const struct settings *higher);

/* Whether a process started for one could serve the other. */
bool settings_start_alike(const struct settings *left, const struct settings *right);
void settings_release(struct settings *settings);
