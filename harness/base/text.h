/* Turning arbitrary bytes into text that is safe to store, show and paste. */
#pragma once

#include "base/buffer.h"
#include "base/string_list.h"

#include <stdbool.h>
#include <stdint.h>

/* Adds valid UTF-8 without NUL: each offending byte becomes the four characters \xNN. */
void text_repair(struct buffer *out, const char *bytes, size_t length);
char *text_repaired(const char *bytes, size_t length);
char *text_repaired_string(const char *text);

/* Adds repaired text that cannot steer a terminal or break XML: colour sequences are dropped and
 * other control characters, except newline and tab, become \xNN. */
void text_add_printable(struct buffer *out, const char *text);

/* The same, but it keeps the controls from U+0080 to U+009F, which XML allows. */
void text_add_valid_in_xml(struct buffer *out, const char *text);

/* Adds printable text on one line: a newline becomes the two characters \n. */
void text_add_one_line(struct buffer *out, const char *text);

/* Adds one word of a shell command, after a space if the buffer holds something. */
void text_add_shell_word(struct buffer *out, const char *word);
void text_add_shell_words(struct buffer *out, const struct string_list *words);

/* Adds the first few of the names with commas between them, and how many more there are. */
void text_add_some(struct buffer *out, const struct string_list *names);

/* Adds a time as people read it, such as "412 us", "1.25 s" or "3 min 05 s". */
void text_add_duration(struct buffer *out, int64_t microseconds);

/* Adds "SIGSEGV", or "signal 40" where there is no name. */
void text_add_signal(struct buffer *out, int number);

bool text_equals(const char *text, const char *other);
bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);

/* The rest of `text` if it starts with `prefix`, else NULL. */
const char *text_after(const char *text, const char *prefix);

/* What follows the first `mark` in `text`, or NULL. */
const char *text_after_mark(const char *text, const char *mark);

/* `*` matches any run of characters and `?` any one. All else, brackets too, matches itself. */
bool text_matches_glob(const char *text, const char *glob);

/* The list ends with NULL. A list that is NULL matches nothing. */
bool text_matches_any_glob(const char *text, const char *const *globs);

/* Reads a whole number in decimal, and fails unless it is from `least` to `most`. */
MUST_CHECK bool text_parse_count(const char *text, unsigned least, unsigned most, unsigned *count);

/* The candidate that `word` most likely misspells, or NULL if none is near. */
const char *text_nearest(const char *word, const struct string_list *candidates);

/* "" for one and "s" for any other count. */
const char *text_plural(size_t count);
