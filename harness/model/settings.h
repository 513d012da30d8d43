/* How a program or a test is run. The settings themselves are the rows of settings.def. */
#pragma once

#include "base/clock.h"
#include "base/string_list.h"
#include "model/option.h"

enum {
    MAX_SLOTS = 1024
};

#define DEFAULT_TIMEOUT_US (300 * SECOND_US)

enum isolation {
    ISOLATE_FORK,
    ISOLATE_EXEC,
    ISOLATE_NONE
};

enum sharing {
    SHARE_AUTO,
    SHARE_ALWAYS,
    SHARE_NEVER
};

extern const char *const isolation_names[], *const sharing_names[];

/* Valid when zeroed, with nothing given. */
struct settings {
#define SETTING(c_type, field, ...) c_type field;
#include "model/settings.def"
#undef SETTING
    uint64_t given; /* A bit for each row whose value counts even if it is zero. */
};

extern const struct option_row setting_rows[];
extern const size_t setting_count;

/* Makes the setting at this offset count even if it is zero. */
void settings_mark_given(struct settings *settings, size_t offset);

/* Applies the settings that `higher` gives: lists are appended and other values replaced. */
void settings_apply(struct settings *settings, const struct settings *higher);

/* Whether a process started with one of these settings could run tests that have the other. */
bool settings_start_alike(const struct settings *left, const struct settings *right);

/* Adds a word for each setting and each item of a list, so that unlike settings differ. */
void settings_describe(const struct settings *settings, struct string_list *words);

/* A variable as a process with these settings would see it, or NULL. */
const char *settings_variable(const struct settings *settings, const char *name);

void settings_release(struct settings *settings);
