/* Reads samples such as "[2,3], index(3)[4], dim=1; [0], scale={a=[1]:float64} ! a message". */
#include "opinfo/filling.h"

#include <ctype.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_DEPTH = 32
};

struct reader {
    const char *start, *at;
    int depth;
    struct periods periods; /* Of the sample so far. */
};

static _Noreturn void reject(const struct reader *reader, const char *wanted)
{
    give_up("%s: expected %s at column %d of the sample \"%.*s\"", test.op.name, wanted,
            (int)(reader->at - reader->start) + 1, (int)strcspn(reader->start, ";"), reader->start);
}

static char peek(struct reader *reader)
{
    while (isspace((unsigned char)*reader->at))
        reader->at++;
    return *reader->at;
}

static bool take(struct reader *reader, char mark)
{
    bool found = peek(reader) == mark;
    reader->at += found;
    return found;
}

static void need(struct reader *reader, char mark)
{
    if (!take(reader, mark))
        reject(reader, text("'%c'", mark));
}

static char *read_name(struct reader *reader)
{
    int length = 0;
    if (isalpha((unsigned char)peek(reader)))
        while (isalnum((unsigned char)reader->at[length]) || reader->at[length] == '_' ||
               reader->at[length] == '.')
            length++;
    reader->at += length;
    return text("%.*s", length, reader->at - length);
}

static int64_t read_integer(struct reader *reader)
{
    char *end;
    int64_t number = strtoll(reader->at, &end, 10);
    if (end == reader->at)
        reject(reader, "an integer");
    reader->at = end;
    return number;
}

static struct opinfo_value *read_number(struct reader *reader)
{
    char *end;
    locale_t plain = checked(newlocale(LC_ALL_MASK, "C", NULL));
    double number = strtod_l(reader->at, &end, plain);
    freelocale(plain);
    if (end == reader->at)
        reject(reader, "a value");
    bool whole = reader->at + strspn(reader->at, "+-0123456789") == end;
    struct opinfo_value *value = opinfo_new(whole ? OPINFO_INTEGER : OPINFO_REAL, NULL);
    value->number = number;
    reader->at = end;
    return value;
}

/* Returns the piece's size for one such as 70001%7. */
static int64_t read_size(struct reader *reader)
{
    struct periods *periods = &reader->periods;
    int64_t whole = read_integer(reader);
    if (!take(reader, '%'))
        return whole;
    if (test.check.takes != LARGE_SAMPLES)
        reject(reader, "no period outside .large_samples");
    int64_t piece = read_integer(reader), earlier = periods_whole_size(periods, piece);
    if (piece < 2 || piece >= whole)
        reject(reader, "a period of 2 or more that is less than the size");
    if (earlier != piece && earlier != whole)
        reject(reader, "another period for another size");
    if (earlier == piece && periods->count == MAX_PERIODS)
        reject(reader, "fewer periods");
    if (earlier == piece)
        periods->items[periods->count++] = (struct period){piece, whole};
    return piece;
}

static struct opinfo_value *read_tensor(struct reader *reader, const struct filling *filling)
{
    int64_t shape[MAX_DIMS] = {0}, bound = 0;
    int ndim = 0;
    if (take(reader, '(')) {
        bound = read_integer(reader);
        need(reader, ')');
    }
    need(reader, '[');
    while (peek(reader) != ']' && ndim < MAX_DIMS && (ndim == 0 || take(reader, ',')))
        shape[ndim++] = read_size(reader);
    need(reader, ']');
    enum opinfo_dtype dtype = filling->dtype ? filling->dtype : test.dtype;
    if (take(reader, ':') && !(dtype = dtype_named(read_name(reader))))
        reject(reader, "a dtype");
    struct opinfo_value *value = opinfo_new_tensor(dtype, ndim, shape);
    filling_apply(filling, value, bound);
    return value;
}

static struct opinfo_value *read_items(struct reader *reader, enum opinfo_kind kind, char closer);

static struct opinfo_value *read_text(struct reader *reader)
{
    int length = (int)strcspn(reader->at, "'");
    struct opinfo_value *value = opinfo_new(OPINFO_TEXT, text("%.*s", length, reader->at));
    reader->at += length;
    need(reader, '\'');
    return value;
}

static struct opinfo_value *read_value(struct reader *reader)
{
    if (take(reader, '('))
        return read_items(reader, OPINFO_LIST, ')');
    if (take(reader, '{'))
        return read_items(reader, OPINFO_DICTIONARY, '}');
    if (take(reader, '\''))
        return read_text(reader);
    const char *start = reader->at, *name = read_name(reader);
    const struct filling *filling = filling_named(name);
    if (filling && (name[0] || peek(reader) == '['))
        return read_tensor(reader, filling);
    if (has_word("true false none", name)) {
        struct opinfo_value *value = opinfo_new(name[0] == 'n' ? OPINFO_NONE : OPINFO_FLAG, NULL);
        value->number = name[0] == 't';
        return value;
    }
    reader->at = start;
    return read_number(reader);
}

static struct opinfo_value *read_items(struct reader *reader, enum opinfo_kind kind, char closer)
{
    struct opinfo_value *container = opinfo_new(kind, NULL);
    if (++reader->depth > MAX_DEPTH)
        reject(reader, "less nesting");
    while (peek(reader) != closer && (container->count == 0 || take(reader, ','))) {
        const char *start = reader->at, *key = read_name(reader);
        if (!key[0] || !take(reader, '=')) {
            reader->at = start;
            key = NULL;
        }
        if (!key && kind == OPINFO_DICTIONARY)
            reject(reader, "key=value");
        opinfo_append(container, key, read_value(reader));
    }
    if (closer)
        need(reader, closer);
    reader->depth--;
    return container;
}

static char *trimmed(const char *start, const char *end)
{
    while (end > start && isspace((unsigned char)end[-1]))
        end--;
    return text("%.*s", (int)(end - start), start);
}

static void read_sample(struct reader *reader)
{
    struct sample *sample = scratch(1, sizeof *sample);
    reader->start = reader->at;
    reader->periods.count = 0;
    sample->arguments = read_items(reader, OPINFO_LIST, '\0');
    sample->label = trimmed(reader->start, reader->at);
    if (take(reader, '!') && peek(reader)) {
        const char *end = strchrnul(reader->at, ';');
        sample->refusal = trimmed(reader->at, end);
        reader->at = end;
    }
    if (peek(reader) && !take(reader, ';'))
        reject(reader, "',' or ';'");
    sample->periods = reader->periods;
    sample->leeway = test.check.extends_reference && !op_operands(&test.op) ? WIDE_LEEWAY : 1;
    test_add_sample(sample);
}

struct opinfo_value *opinfo_sample(const char *format, ...)
{
    if (!test.dtype)
        give_up("opinfo_sample is for the functions in .make_samples and .make_errors");
    va_list arguments;
    va_start(arguments, format);
    struct reader reader = {.at = text_from_list(format, arguments)};
    va_end(arguments);
    while (peek(&reader))
        read_sample(&reader);
    return test.last_sample ? test.last_sample->arguments : NULL;
}
