#include "adapter/tap/parser.h"

#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    LONGEST_DIAGNOSTICS = 4096,
    LONGEST_NAME = 1024,
    FAILURES_NAMED = 20,
    HIGHEST_NUMBER = 1 << 28,
};

enum directive {
    DIRECTIVE_NONE,
    DIRECTIVE_SKIP,
    DIRECTIVE_TODO
};

void tap_parser_note_problem(struct tap_parser *parser, char *text)
{
    if (parser->problem)
        free(text);
    else
        parser->problem = text;
}

static const char *after_blanks(const char *text)
{
    return text + strspn(text, " \t");
}

static size_t trimmed_length(const char *text, size_t length)
{
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        length--;
    return length;
}

static bool ends_word(const char *text)
{
    return *text == '\0' || *text == ' ' || *text == '\t';
}

static size_t read_number(const char **text)
{
    size_t number = 0;
    for (; isdigit((unsigned char)**text); ++*text)
        number = SMALLER(number * 10 + (size_t)(**text - '0'), HIGHEST_NUMBER);
    return number;
}

/* `text` follows a "#". */
static enum directive read_directive(const char *text, const char **reason)
{
    text = after_blanks(text);
    bool is_skip = strncasecmp(text, "skip", strlen("skip")) == 0;
    bool is_todo = strncasecmp(text, "todo", strlen("todo")) == 0 &&
                   !isalnum((unsigned char)text[strlen("todo")]) && text[strlen("todo")] != '_';
    if (!is_skip && !is_todo)
        return DIRECTIVE_NONE;
    *reason = after_blanks(text + strcspn(text, " \t"));
    return is_skip ? DIRECTIVE_SKIP : DIRECTIVE_TODO;
}

/* Only the first "#" can excuse a failure. Some programs do not escape those in a name. */
static enum directive read_description(bool ok, const char *text, struct buffer *name,
                                       const char **reason)
{
    text = after_blanks(text);
    if (*text == '-' && ends_word(text + 1))
        text = after_blanks(text + 1);
    for (bool may_direct = true; *text; text++) {
        enum directive directive =
            *text == '#' && may_direct ? read_directive(text + 1, reason) : DIRECTIVE_NONE;
        if (directive != DIRECTIVE_NONE)
            return directive;
        may_direct &= ok || *text != '#';
        text += *text == '\\' && (text[1] == '#' || text[1] == '\\');
        if (name->length < LONGEST_NAME)
            buffer_add_char(name, *text);
    }
    return DIRECTIVE_NONE;
}

static void add_diagnostic(struct tap_parser *parser, const char *text)
{
    struct buffer *diagnostics = &parser->diagnostics;
    if (!parser->point_is_open || diagnostics->length >= LONGEST_DIAGNOSTICS)
        return;
    buffer_start_line(diagnostics);
    buffer_add(diagnostics, text, strnlen(text, LONGEST_DIAGNOSTICS));
}

static void close_point(struct tap_parser *parser)
{
    struct buffer *diagnostics = &parser->diagnostics;
    size_t length = trimmed_length(diagnostics->data, diagnostics->length);
    if (parser->point_is_open && length > 0)
        parser->points.items[parser->points.count - 1].message =
            text_repaired(diagnostics->data, length);
    buffer_release(diagnostics);
    parser->point_is_open = parser->in_yaml = false;
}

static void count_number(struct tap_parser *parser, size_t number)
{
    struct buffer *seen = &parser->numbers_seen;
    size_t byte = number / 8;
    unsigned char bit = (unsigned char)(1U << number % 8);
    if (byte >= seen->length) {
        size_t more = byte + 1 - seen->length;
        memset(buffer_reserve(seen, more), 0, more);
        buffer_set_length(seen, byte + 1);
    }
    unsigned char *bits = (unsigned char *)seen->data;
    if (number == 0)
        tap_parser_note_problem(parser, xstrdup("a test point has the number 0"));
    if (bits[byte] & bit)
        tap_parser_note_problem(parser, xformat("test point %zu came twice", number));
    if (parser->dialect == TAP_PROVE && number != parser->seen)
        tap_parser_note_problem(parser, xformat("test point %zu is out of order", number));
    bits[byte] |= bit;
    parser->highest_number = LARGER(parser->highest_number, number);
}

static enum status point_status(enum tap_dialect dialect, bool ok, enum directive directive)
{
    if (directive == DIRECTIVE_SKIP)
        return ok || dialect == TAP_STANDARD || dialect == TAP_GROUPS ? STATUS_SKIPPED
                                                                      : STATUS_FAILED;
    if (directive == DIRECTIVE_TODO && !ok)
        return STATUS_XFAILED;
    return ok && !(directive == DIRECTIVE_TODO && dialect == TAP_MESON) ? STATUS_PASSED
                                                                        : STATUS_FAILED;
}

static void read_point(struct tap_parser *parser, bool ok, const char *text)
{
    AUTO_BUFFER name = {0};
    const char *reason = "", *digits = after_blanks(text), *rest = digits;
    size_t number = read_number(&rest);
    bool is_numbered = rest > digits && (ends_word(rest) || *rest == '#');
    parser->seen++;
    number = is_numbered ? number : SMALLER(parser->seen, HIGHEST_NUMBER);
    enum directive directive = read_description(ok, is_numbered ? rest : digits, &name, &reason);
    enum status status = point_status(parser->dialect, ok, directive);
    close_point(parser);
    if (parser->dialect != TAP_MESON)
        count_number(parser, number);
    if (parser->plan_came_last)
        tap_parser_note_problem(parser, xstrdup("the plan stands between test points"));
    parser->total++;
    parser->failed += status == STATUS_FAILED;
    parser->skipped += status == STATUS_SKIPPED;
    if (parser->total == 1 && status == STATUS_SKIPPED)
        buffer_add_text(&parser->skip_reason, reason);
    if (parser->points.count >= TAP_MOST_POINTS &&
        (status != STATUS_FAILED || parser->failed > FAILURES_NAMED))
        return;
    if (name.length == 0 && parser->dialect == TAP_GROUPS) { /* cmocka's reason is the name. */
        buffer_add_text(&name, reason);
        reason = "";
    }
    size_t length = trimmed_length(name.data, name.length);
    ARRAY_PUSH(&parser->points, (struct point){.name = length > 0 ? text_repaired(name.data, length)
                                                                  : xformat("%zu", number),
                                               .status = status});
    parser->point_is_open = true;
    if (ok && directive == DIRECTIVE_TODO)
        add_diagnostic(parser, "passed, but is marked TODO");
    add_diagnostic(parser, reason);
}

static void check_plan(struct tap_parser *parser)
{
    if (parser->seen != parser->planned)
        tap_parser_note_problem(parser,
                                xformat("planned %zu test point%s but ran %zu", parser->planned,
                                        text_plural(parser->planned), parser->seen));
    if (parser->highest_number > parser->planned)
        tap_parser_note_problem(parser, xformat("test point %zu is outside the plan 1..%zu",
                                                parser->highest_number, parser->planned));
}

static void read_plan(struct tap_parser *parser, const char *digits)
{
    const char *rest = digits, *reason = "";
    size_t planned = read_number(&rest);
    if (rest == digits || (*after_blanks(rest) != '\0' && *after_blanks(rest) != '#'))
        return;
    close_point(parser);
    if (parser->has_plan && parser->dialect == TAP_GROUPS) {
        check_plan(parser);
        buffer_release(&parser->numbers_seen);
        parser->seen = parser->highest_number = 0;
    } else if (parser->has_plan) {
        parser->has_second_plan = true;
        tap_parser_note_problem(parser, xstrdup("it printed more than one plan"));
    }
    parser->has_plan = true;
    parser->plan_came_last = parser->seen > 0;
    parser->planned = planned;
    rest = after_blanks(rest);
    if (planned == 0 && *rest == '#')
        buffer_add_text(&parser->skip_reason, read_directive(rest + 1, &reason) == DIRECTIVE_SKIP
                                                  ? reason
                                                  : after_blanks(rest + 1));
}

/* An indented line belongs to a block of YAML, or to a subtest, which its parent's point sums
 * up. */
static void read_indented(struct tap_parser *parser, const char *line)
{
    const char *text = after_blanks(line);
    if (strcmp(text, "---") == 0 || strcmp(text, "...") == 0)
        parser->in_yaml = *text == '-';
    else if (parser->in_yaml)
        add_diagnostic(parser, line + SMALLER(text - line, 2));
    else
        close_point(parser);
}

static bool bails_out(struct tap_parser *parser, const char *line)
{
    static const char words[] = "Bail out!";
    bool has_reader = parser->dialect == TAP_MESON || parser->dialect == TAP_PROVE;
    if ((parser->in_yaml || has_reader) && ends_word(line))
        return false;
    line = after_blanks(line);
    if (strncasecmp(line, words, strlen(words)) != 0)
        return false;
    const char *reason = after_blanks(line + strlen(words));
    free(parser->problem);
    parser->problem = xformat("bailed out%s%s", *reason ? ": " : "", reason);
    parser->bailed_out = true;
    return true;
}

static void read_comment(struct tap_parser *parser, const char *text)
{
    bool sums_up_group = parser->dialect == TAP_GROUPS &&
                         (text_starts_with(text, " ok - ") || text_starts_with(text, " not ok - "));
    if (sums_up_group || text_starts_with(text, " Subtest"))
        close_point(parser);
    else if (parser->point_is_open &&
             parser->points.items[parser->points.count - 1].status == STATUS_FAILED)
        add_diagnostic(parser, text + (*text == ' '));
}

void tap_parser_read_line(struct tap_parser *parser, const char *line)
{
    AUTO_FREE char *trimmed = xstrndup(line, trimmed_length(line, strlen(line)));
    const char *rest;
    if (parser->bailed_out || !*trimmed || bails_out(parser, trimmed))
        return;
    if ((rest = text_after(trimmed, "ok")) && (ends_word(rest) || *rest == '#'))
        read_point(parser, true, rest);
    else if ((rest = text_after(trimmed, "not ok")) && !isalpha((unsigned char)*rest))
        read_point(parser, false, rest);
    else if ((rest = text_after(trimmed, "1..")))
        read_plan(parser, rest);
    else if (*trimmed == '#')
        read_comment(parser, trimmed + 1);
    else if (ends_word(trimmed))
        read_indented(parser, trimmed);
}

static void describe_failures(const struct tap_parser *parser, struct buffer *message)
{
    buffer_format(message, "%zu of %zu test point%s failed", parser->failed, parser->total,
                  text_plural(parser->total));
    for (size_t i = 0, named = 0; i < parser->points.count && named < FAILURES_NAMED; i++)
        if (parser->points.items[i].status == STATUS_FAILED)
            buffer_format(message, "%s%s", named++ == 0 ? ": " : ", ",
                          parser->points.items[i].name);
    buffer_add_text(message, parser->failed > FAILURES_NAMED ? ", ..." : "");
}

enum status tap_parser_finish(struct tap_parser *parser, struct buffer *message)
{
    close_point(parser);
    if (parser->has_plan && parser->dialect != TAP_MESON)
        check_plan(parser);
    else if (parser->dialect != TAP_MESON)
        tap_parser_note_problem(parser, xstrdup("it printed no TAP plan, such as 1..3"));
    if (parser->failed > 0)
        describe_failures(parser, message);
    if (parser->problem) {
        buffer_start_line(message);
        buffer_add_text(message, parser->problem);
    }
    if (parser->failed > 0 || parser->problem)
        return STATUS_FAILED;
    if (parser->skipped < parser->total)
        return STATUS_PASSED;
    bool has_one_reason = parser->total <= 1 && parser->skip_reason.length > 0;
    buffer_add_text(message, has_one_reason      ? parser->skip_reason.data
                             : parser->total > 0 ? "every test point was skipped"
                                                 : "it has no test points");
    return STATUS_SKIPPED;
}

void tap_parser_release(struct tap_parser *parser)
{
    point_list_release(&parser->points);
    buffer_release(&parser->numbers_seen);
    buffer_release(&parser->diagnostics);
    buffer_release(&parser->skip_reason);
    free(parser->problem);
}
