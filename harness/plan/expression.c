#include "plan/expression.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

#define BLANKS " \t\n"

enum {
    DEEPEST = 200
};

struct reading {
    const char *rest;
    word_test *holds;
    const void *context;
    unsigned depth;
    bool is_faulty;
};

/* Of the next word or parenthesis. It is 0 at the end. */
static size_t next_length(struct reading *reading)
{
    const char *text = reading->rest += strspn(reading->rest, BLANKS);
    return *text == '(' || *text == ')' ? 1 : strcspn(text, BLANKS "()");
}

static bool take(struct reading *reading, const char *token)
{
    size_t length = next_length(reading);
    if (length != strlen(token) || strncmp(reading->rest, token, length) != 0)
        return false;
    reading->rest += length;
    return true;
}

static bool read_alternatives(struct reading *reading);

static bool read_group(struct reading *reading)
{
    reading->is_faulty |= ++reading->depth > DEEPEST;
    bool value = !reading->is_faulty && read_alternatives(reading);
    reading->depth--;
    reading->is_faulty |= !take(reading, ")");
    return value;
}

static bool read_operand(struct reading *reading)
{
    bool is_negated = false;
    while (take(reading, "not"))
        is_negated = !is_negated;
    if (take(reading, "("))
        return read_group(reading) != is_negated;
    reading->is_faulty |= take(reading, "and") || take(reading, "or") || take(reading, ")");
    size_t length = next_length(reading);
    AUTO_FREE char *word = xstrndup(reading->rest, length);
    reading->is_faulty |= length == 0;
    reading->rest += length;
    return (reading->holds && reading->holds(reading->context, word)) != is_negated;
}

static bool read_conjunction(struct reading *reading)
{
    bool value = read_operand(reading);
    while (take(reading, "and"))
        value &= read_operand(reading);
    return value;
}

static bool read_alternatives(struct reading *reading)
{
    bool value = read_conjunction(reading);
    while (take(reading, "or"))
        value |= read_conjunction(reading);
    return value;
}

static bool read_all(struct reading *reading)
{
    bool value = next_length(reading) == 0 || read_alternatives(reading);
    reading->is_faulty |= next_length(reading) > 0;
    return value;
}

bool expression_is_valid(const char *text)
{
    struct reading reading = {text};
    read_all(&reading);
    return !reading.is_faulty;
}

bool expression_holds(const char *text, word_test *holds, const void *context)
{
    return read_all(&(struct reading){text, holds, context});
}
