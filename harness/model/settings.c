#include "model/settings.h"

#include <stdlib.h>
#include <string.h>

static const char *const isolation_names[] = {"fork", "exec", "none"};

const char *isolation_name(enum isolation isolation)
{
    return isolation_names[isolation];
}

bool isolation_parse(const char *name, enum isolation *isolation)
{
    for (size_t i = 0; i < ARRAY_SIZE(isolation_names); i++) {
        if (strcmp(name, isolation_names[i]) == 0) {
            *isolation = (enum isolation)i;
            return true;
        }
    }
    return false;
}

static void replace_text(char **text, const char *replacement)
{
    free(*text);
    *text = xstrdup_optional(replacement);
}

void settings_apply(struct settings *settings, const struct settings *higher)
{
    settings->given |= higher->given;
    string_list_add_all(&settings->arguments, &higher->arguments);
    string_list_add_all(&settings->environment, &higher->environment);
    string_list_add_all(&settings->locks, &higher->locks);
    string_list_add_all(&settings->labels, &higher->labels);
    string_list_add_all(&settings->shared_fixtures, &higher->shared_fixtures);
    if (higher->directory)
        replace_text(&settings->directory, higher->directory);
    if (higher->skip)
        replace_text(&settings->skip, higher->skip);
    if (higher->timeout_us > 0)
        settings->timeout_us = higher->timeout_us;
    if (higher->slots > 0)
        settings->slots = higher->slots;
    if (higher->given & SETTING_ISOLATE)
        settings->isolate = higher->isolate;
    if (higher->given & SETTING_RETRIES)
        settings->retries = higher->retries;
    if (higher->given & SETTING_EXPECTED_FAILURE)
        replace_text(&settings->expected_failure, higher->expected_failure);
}

bool settings_start_alike(const struct settings *left, const struct settings *right)
{
    return string_list_equal(&left->arguments, &right->arguments) &&
           string_list_equal(&left->environment, &right->environment) &&
           strcmp(left->directory ? left->directory : "",
                  right->directory ? right->directory : "") == 0;
}

void settings_release(struct settings *settings)
{
    string_list_release(&settings->arguments);
    string_list_release(&settings->environment);
    string_list_release(&settings->locks);
    string_list_release(&settings->labels);
    string_list_release(&settings->shared_fixtures);
    free(settings->directory);
    free(settings->skip);
    free(settings->expected_failure);
    *settings = (struct settings){0};
}
