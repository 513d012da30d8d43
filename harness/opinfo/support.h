/* Memory, text and random numbers. Like all names without the opinfo_ prefix, these are made local
 * when the library is linked. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define LENGTH_OF(array) (sizeof(array) / sizeof *(array))
#define LARGER(a, b) ((a) > (b) ? (a) : (b))
#define SMALLER(a, b) ((a) < (b) ? (a) : (b))
#define FORMAT_AT(position) __attribute__((format(printf, position, (position) + 1)))

_Noreturn void fail_at(const char *file, unsigned line, const char *message);

/* Reports a mistake in a description. It fails the test, or ends the program outside a test. */
_Noreturn void give_up(const char *format, ...) FORMAT_AT(1);
extern bool gives_up_in_silence; /* In a child that only tries something. */

void *checked(void *allocated) __attribute__((returns_nonnull));

/* These three return memory that scratch_release frees. That of scratch is zeroed. */
void *scratch(size_t count, size_t size) __attribute__((returns_nonnull));
char *text(const char *format, ...) FORMAT_AT(1);
char *text_from_list(const char *format, va_list arguments);
void scratch_release(void);

/* Steps through words that are separated by spaces. Returns NULL after the last. */
char *next_word(const char **words);
bool has_word(const char *words, const char *word);
/* Matches one of bash's extended patterns, except that a bracket stands for itself. */
bool matches(const char *pattern, const char *string);

uint64_t hash_of(const void *bytes, size_t count);

/* Seeds the generator with a hash of the name, and returns that seed. */
uint64_t random_start(const char *name);
int64_t random_below(int64_t limit);
double random_between(double low, double high);
