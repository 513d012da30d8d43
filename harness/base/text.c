#include "base/text.h"

#include "base/clock.h"

#include <ctype.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistr.h>

/* The length of the valid character that starts here, or 0. NUL, U+FFFE and U+FFFF count as
 * invalid, because C strings and XML cannot hold them. */
static size_t character_length(const unsigned char *bytes, size_t available)
{
    ucs4_t code = *bytes;
    int length = code < 0x80 ? 1 : u8_mbtoucr(&code, bytes, available);
    return length < 0 || code == 0 || code == 0xfffe || code == 0xffff ? 0 : (size_t)length;
}

void text_repair(struct buffer *out, const char *bytes, size_t length)
{
    size_t copied = 0;
    for (size_t at = 0; at < length;) {
        size_t size = character_length((const unsigned char *)bytes + at, length - at);
        if (size > 0) {
            at += size;
            continue;
        }
        buffer_add(out, bytes + copied, at - copied);
        buffer_format(out, "\\x%02x", (unsigned char)bytes[at]);
        copied = ++at;
    }
    if (length > copied)
        buffer_add(out, bytes + copied, length - copied);
}

char *text_repaired(const char *bytes, size_t length)
{
    struct buffer out = {0};
    text_repair(&out, bytes, length);
    return buffer_detach(&out);
}

char *text_repaired_string(const char *text)
{
    return text_repaired(text, strlen(text));
}

static size_t colour_sequence_length(const char *text)
{
    if (text[0] != '\x1b' || text[1] != '[')
        return 0;
    size_t length = 2 + strspn(text + 2, "0123456789;");
    return text[length] == 'm' || text[length] == 'K' ? length + 1 : 0;
}

/* The length of the control character that starts here, or 0. Those of C1 take two bytes. */
static size_t control_length(const char *text, bool with_c1)
{
    const unsigned char *bytes = (const unsigned char *)text;
    if (bytes[0] < 0x20 || bytes[0] == 0x7f)
        return 1;
    return with_c1 && bytes[0] == 0xc2 && bytes[1] >= 0x80 && bytes[1] < 0xa0 ? 2 : 0;
}

static void add_without_controls(struct buffer *out, const char *text, bool with_c1)
{
    while (*text) {
        size_t plain = 0;
        while (!control_length(text + plain, with_c1) || text[plain] == '\n' || text[plain] == '\t')
            plain++;
        text_repair(out, text, plain);
        text += plain;
        if (!*text)
            break;
        size_t dropped = text_starts_with(text, "\r\n") ? 1 : colour_sequence_length(text);
        for (size_t left = dropped ? 0 : control_length(text, with_c1); left > 0; left--)
            buffer_format(out, "\\x%02x", (unsigned char)*text++);
        text += dropped;
    }
}

void text_add_printable(struct buffer *out, const char *text)
{
    add_without_controls(out, text, true);
}

void text_add_valid_in_xml(struct buffer *out, const char *text)
{
    add_without_controls(out, text, false);
}

void text_add_one_line(struct buffer *out, const char *text)
{
    AUTO_BUFFER printable = {0};
    text_add_printable(&printable, text);
    for (char *rest = printable.data, *line; (line = strsep(&rest, "\n"));) {
        buffer_add_text(out, line);
        buffer_add_text(out, rest ? "\\n" : "");
    }
}

static bool is_printable_line(const char *text, size_t length)
{
    for (size_t at = 0; at < length;) {
        size_t size = character_length((const unsigned char *)text + at, length - at);
        if (size == 0 || control_length(text + at, true))
            return false;
        at += size;
    }
    return true;
}

void text_add_shell_word(struct buffer *out, const char *word)
{
    static const char safe[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%";
    size_t length = strlen(word);
    if (out->length > 0)
        buffer_add_char(out, ' ');
    if (length > 0 && strspn(word, safe) == length) {
        buffer_add_text(out, word);
        return;
    }
    bool printable = is_printable_line(word, length);
    buffer_add_text(out, printable ? "'" : "$'");
    for (; *word; word++) {
        if (printable && *word == '\'')
            buffer_add_text(out, "'\\''");
        else if (printable && text_starts_with(word, "##")) /* A CI system's log would alter it. */
            buffer_add_text(out, "#''");
        else if (printable || strchr(safe, *word) || *word == ' ')
            buffer_add_char(out, *word);
        else
            buffer_format(out, "\\%03o", (unsigned char)*word);
    }
    buffer_add_char(out, '\'');
}

void text_add_shell_words(struct buffer *out, const struct string_list *words)
{
    for (size_t i = 0; i < words->count; i++)
        text_add_shell_word(out, words->items[i]);
}

void text_add_some(struct buffer *out, const struct string_list *names)
{
    const size_t shown = SMALLER(names->count, 10);
    for (size_t i = 0; i < shown; i++)
        buffer_format(out, "%s%s", i > 0 ? ", " : "", names->items[i]);
    if (names->count > shown)
        buffer_format(out, " and %zu more", names->count - shown);
}

void text_add_duration(struct buffer *out, int64_t microseconds)
{
    int64_t seconds = microseconds / SECOND_US;
    if (microseconds < MILLISECOND_US)
        buffer_format(out, "%" PRId64 " us", microseconds);
    else if (seconds == 0)
        buffer_format(out, "%" PRId64 " ms", microseconds / MILLISECOND_US);
    else if (seconds < 60)
        buffer_format(out, "%.3g s", (double)microseconds / SECOND_US);
    else
        buffer_format(out, "%" PRId64 " min %02" PRId64 " s", seconds / 60, seconds % 60);
}

void text_add_signal(struct buffer *out, int number)
{
    const char *name = sigabbrev_np(number);
    if (name)
        buffer_format(out, "SIG%s", name);
    else
        buffer_format(out, "signal %d", number);
}

const char *text_after(const char *text, const char *prefix)
{
    size_t length = strlen(prefix);
    return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

const char *text_after_mark(const char *text, const char *mark)
{
    const char *at = strstr(text, mark);
    return at ? at + strlen(mark) : NULL;
}

bool text_equals(const char *text, const char *other)
{
    return strcmp(text, other) == 0;
}

bool text_starts_with(const char *text, const char *prefix)
{
    return text_after(text, prefix) != NULL;
}

bool text_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text), suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

bool text_matches_glob(const char *text, const char *glob)
{
    /* harness runs in the C locale, where fnmatch sees bytes. This is one character of UTF-8. */
    static const char any_character[] = "[!\x80-\xbf]*([\x80-\xbf])";
    AUTO_BUFFER pattern = {0};
    for (const char *at = glob; *at; at++) {
        if (strchr("\\[(", *at))
            buffer_add_char(&pattern, '\\');
        buffer_add(&pattern, *at == '?' ? any_character : at,
                   *at == '?' ? strlen(any_character) : 1);
    }
    return fnmatch(buffer_text(&pattern), text, strchr(glob, '?') ? FNM_EXTMATCH : 0) == 0;
}

bool text_parse_count(const char *text, unsigned least, unsigned most, unsigned *count)
{
    char *end;
    unsigned long long number = strtoull(text, &end, 10);
    if (!isdigit((unsigned char)*text) || *end || number < least || number > most)
        return false;
    *count = (unsigned)number;
    return true;
}

static size_t edit_distance(const char *left, const char *right)
{
    size_t columns = strlen(right);
    AUTO_FREE size_t *row = xcalloc(columns + 1, sizeof *row);
    for (size_t j = 0; j <= columns; j++)
        row[j] = j;
    for (; *left; left++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= columns; j++) {
            size_t replaced = diagonal + (*left != right[j - 1]);
            diagonal = row[j];
            row[j] = SMALLER(replaced, SMALLER(row[j], row[j - 1]) + 1);
        }
    }
    return row[columns];
}

const char *text_nearest(const char *word, const struct string_list *candidates)
{
    const char *nearest = NULL;
    size_t best = LARGER(strlen(word) / 2, 2) + 1;
    for (size_t i = 0; i < candidates->count; i++) {
        const char *candidate = candidates->items[i];
        bool abbreviates = strlen(word) >= 3 && text_starts_with(candidate, word);
        size_t distance = abbreviates ? 1 : edit_distance(word, candidate);
        if (distance < best) {
            best = distance;
            nearest = candidate;
        }
    }
    return nearest;
}

const char *text_plural(size_t count)
{
    return count == 1 ? "" : "s";
}

bool text_matches_any_glob(const char *text, const char *const *globs)
{
    while (globs && *globs && !text_matches_glob(text, *globs))
        globs++;
    return globs && *globs;
}
