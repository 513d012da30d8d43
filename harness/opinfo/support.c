#include "opinfo/support.h"

#include <criterion/criterion.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct block {
    struct block *next;
    max_align_t bytes[];
};

bool gives_up_in_silence;

static struct block *blocks;
static uint64_t random_state;

void fail_at(const char *file, unsigned line, const char *message)
{
    criterion_send_assert(
        &(struct criterion_assert_stats){.message = message, .file = file, .line = line});
    criterion_abort_test();
}

void give_up(const char *format, ...)
{
    static char message[4096];
    if (gives_up_in_silence)
        _exit(1);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (criterion_current_test)
        fail_at(criterion_current_test->data->file_, criterion_current_test->data->line_, message);
    fprintf(stderr, "opinfo: %s\n", message);
    exit(2);
}

void *checked(void *allocated)
{
    if (!allocated)
        give_up("out of memory");
    return allocated;
}

void *scratch(size_t count, size_t size)
{
    bool fits = size == 0 || count <= SIZE_MAX / 2 / size;
    struct block *block = checked(fits ? calloc(1, sizeof *block + count * size) : NULL);
    block->next = blocks;
    blocks = block;
    return block->bytes;
}

void scratch_release(void)
{
    while (blocks) {
        struct block *block = blocks;
        blocks = block->next;
        free(block);
    }
}

char *text_from_list(const char *format, va_list arguments)
{
    char *made;
    if (vasprintf(&made, format, arguments) < 0)
        give_up("out of memory");
    size_t size = strlen(made) + 1;
    char *kept = memcpy(scratch(size, 1), made, size);
    free(made);
    return kept;
}

char *text(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *made = text_from_list(format, arguments);
    va_end(arguments);
    return made;
}

char *next_word(const char **words)
{
    const char *start = *words + strspn(*words, " ");
    int length = (int)strcspn(start, " ");
    *words = start + length;
    return length ? text("%.*s", length, start) : NULL;
}

bool has_word(const char *words, const char *word)
{
    for (const char *next; (next = next_word(&words));)
        if (strcmp(next, word) == 0)
            return true;
    return false;
}

bool matches(const char *pattern, const char *string)
{
    const char *quoted = "";
    for (const char *bracket; (bracket = strchr(pattern, '[')); pattern = bracket + 1)
        quoted = text("%s%.*s[[]", quoted, (int)(bracket - pattern), pattern);
    return fnmatch(text("%s%s", quoted, pattern), string, FNM_EXTMATCH) == 0;
}

/* FNV-1a and SplitMix64, so that a seed gives the same samples with every C library. */
uint64_t hash_of(const void *bytes, size_t count)
{
    uint64_t hash = 0xcbf29ce484222325;
    for (size_t i = 0; i < count; i++)
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * 0x100000001b3;
    return hash;
}

uint64_t random_start(const char *name)
{
    return random_state = hash_of(name, strlen(name));
}

static uint64_t random_bits(void)
{
    uint64_t bits = random_state += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

int64_t random_below(int64_t limit)
{
    return limit > 0 ? (int64_t)(random_bits() % (uint64_t)limit) : 0;
}

double random_between(double low, double high)
{
    double share = (double)(random_bits() >> 11) * 0x1p-53;
    return low * (1 - share) + high * share;
}
