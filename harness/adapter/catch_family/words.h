/* Names and options as Catch2 and doctest spell them. The results are the caller's to free. */
#pragma once

#include <stdbool.h>

/* Undoes the \xNN that the reports write for a control character or a byte that is not UTF-8. */
char *catch_unescaped(const char *name);

/* The name that a filter spells out, in which a backslash escapes the next character. It is NULL
 * unless `entry`, the build system's name for the command, holds that name. */
char *catch_name_in_filter(const char *filter, const char *entry);

char *catch_trimmed(const char *text);

/* Whether `text`, up to the first of the characters `ends`, is one of `words`. That is a list with
 * a blank on both sides of each word. */
bool catch_is_one_of(const char *text, const char *ends, const char *words);
